use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use bevy_vecs::vecs::{
    DependsOn, ErrorKind, IsA, Prefab, SaveFormat, SaveOptions, SpawnedPrefab, World, has,
};
use serde::{Deserialize, Serialize};

use super::{game::*, support::*};

/// SNP-25
#[test]
fn a_type_that_would_be_lost_refuses_the_save() {
    struct Gold;
    #[derive(Default)]
    struct Window;
    struct Cache;
    let mut world = harbour();
    world.component::<Window>().singleton();
    world.component::<Cache>().dont_snapshot();
    let ship = world.spawn_with((Hull(1), Gold, Cache));
    let raft = world.spawn_with((Hull(2), Cache));
    world.set_global(Cache);

    for format in FORMATS {
        let error = world.save(format).unwrap_err();
        assert_says(error, &["`Gold`, `Window`.", "saveable", "dont_snapshot"]);
        assert_says(
            world.save_subtree([ship], format).unwrap_err(),
            &["`Gold`."],
        );
        assert!(
            world
                .save_subtree([raft], format)
                .unwrap()
                .unsaved()
                .is_empty()
        );
    }

    let options = SaveOptions::default().skip_unsaved();
    let subtree = world.save_subtree_with([ship], SaveFormat::Ron, options);
    assert_eq!(subtree.unwrap().unsaved(), ["Gold"]);
    let whole = world.save_with(SaveFormat::Ron, options).unwrap();
    assert_eq!(whole.unsaved(), ["Gold", "Window"]);
    let resumed = world.resume(whole.bytes()).unwrap();
    assert!(!resumed.is_exact());
    assert_says(resumed.differences().join("\n"), &["left out `Gold`"]);
}

/// SNP-25
#[test]
fn the_crates_own_types_are_saved_unasked() {
    let mut source = harbour();
    step(&mut source);
    let [first, second] = [(); 2].map(|()| source.spawn());
    source.set_target::<DependsOn>(second, first);
    let spawned = source.spawn_prefab(&Prefab::new().with_child("gun", Prefab::new()));
    source.set(first, spawned);

    for format in FORMATS {
        let mut world = harbour();
        assert!(
            world
                .resume(source.save(format).unwrap().bytes())
                .unwrap()
                .is_exact()
        );
        let [first, second] = [first, second].map(|e| world.entity_at(e.slot()).unwrap());
        assert_eq!(world.target::<DependsOn>(second), Some(first));
        let spawned = world.get::<SpawnedPrefab>(first).unwrap();
        assert_eq!(
            world.parent(spawned.get("gun").unwrap()),
            Some(spawned.root())
        );
    }
}

/// SNP-30
#[test]
fn a_saves_size_follows_what_is_alive() {
    for has_even_generations in [true, false] {
        let mut source = harbour();
        let mut gone: Vec<_> = (0..30_000).map(|_| source.spawn_with((Hull(0),))).collect();
        step(&mut source);
        if !has_even_generations {
            gone.iter().step_by(2).for_each(|&e| source.destroy(e));
            gone.extend((0..15_000).map(|_| source.spawn_with((Hull(0),))));
        }
        gone.iter().for_each(|&entity| source.destroy(entity));
        source.spawn_batch((0..100).map(|hull| (Hull(hull),)));
        let bytes = save(&source);
        assert!(bytes.len() < 5000, "{} bytes", bytes.len());

        let mut world = harbour();
        assert_eq!(
            world.resume(&bytes).unwrap().is_exact(),
            has_even_generations
        );
        let gone: BTreeSet<_> = gone.iter().map(|entity| entity.to_bits()).collect();
        for _ in 0..30_001 {
            let (next, original) = (world.spawn(), source.spawn());
            assert!(next.slot() == original.slot() && !gone.contains(&next.to_bits()));
            assert!(next.generation() == original.generation() || !has_even_generations);
        }
    }
}

/// SNP-18
#[test]
fn types_go_by_their_saved_names() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Renamed(i32);
    let mut source = harbour();
    source.spawn_with((Hull(7),));
    let ship = source.spawn_with((Hull(8),));

    for format in FORMATS {
        let mut world = World::new();
        world.component_at::<Renamed>(500).saveable("Hull");
        let saved = source.save_subtree([ship], format).unwrap();
        let loaded = world.load(saved.bytes()).unwrap();
        assert_eq!(loaded.entities().len(), 1);
        assert_eq!(world.get(loaded.roots()[0]), Some(&Renamed(8)));
    }
}

/// SNP-18
#[test]
fn a_name_must_be_one_types_own() {
    let mut world = harbour();
    world.component::<u8>().saveable("");
    assert_says(world.flush().unwrap_err(), &["1 to 255 bytes", "u8"]);
    world.component::<u8>().saveable("Hull");
    let error = world.save(SaveFormat::Ron).unwrap_err();
    assert_says(error, &["`Hull` and `u8` are both saved as `Hull`"]);
}

/// SNP-18
#[test]
fn a_subtree_leaves_out_its_outward_edges_and_owns_what_it_inherited() {
    let mut world = harbour();
    let (port, red) = (world.spawn_with((Paint("red".into()),)), world.spawn());
    let ship = world.spawn_child(port, ());
    world.add_target::<IsA>(ship, port);
    world.add_key(ship, red);
    world.relate(ship, Tows(1), port);

    let saved = world.save_subtree([ship], SaveFormat::Ron).unwrap();
    assert_eq!(saved.omitted_edges(), 4);
    let copy = world.load(saved.bytes()).unwrap().roots()[0];
    assert_eq!(world.components(copy).len(), 1);
    assert!(world.owns::<Paint>(copy));
    assert_says(world.resume(saved.bytes()).unwrap_err(), &["a subtree"]);
}

/// SNP-19
#[test]
fn a_save_starts_with_its_version_and_a_newer_one_is_refused() {
    let mut world = harbour();
    let [ron, json, mut binary] = FORMATS.map(|f| world.save(f).unwrap().into_bytes());
    assert!(ron.starts_with(b"(\n    version: 2,"));
    assert!(json.starts_with(b"{\n  \"version\": 2,"));
    assert!(binary.starts_with(b"\x89VECSAV\n\x02\0\0\0"));

    binary[8] = 7;
    let newer: [&[u8]; 4] = [
        &binary,
        b"(version: 7, entities: [])",
        b"(version: 7, chunks: {1: New(2)})",
        br#"{"entities": 3, "version": 7}"#,
    ];
    for bytes in newer {
        assert_says(refusal(&mut world, bytes), &["version 7", "version 2"]);
        let kind = ErrorKind::NewerSave {
            found: 7,
            supported: 2,
        };
        assert_eq!(world.load(bytes).unwrap_err().kind(), &kind);
    }
}

/// SNP-19
#[test]
fn equal_worlds_give_equal_bytes() {
    let (mut one, mut other) = (new_game(), new_game());
    play(&mut one, 60);
    play(&mut other, 60);
    for format in FORMATS {
        let [a, b] = [&one, &other].map(|world| world.save(format).unwrap());
        assert!(a.bytes() == b.bytes() && a.unsaved().is_empty());
    }
    step(&mut other);
    assert_ne!(text(&one), text(&other));

    // Neither the order of registering and writing nor a random UID namespace shows.
    let (mut one, mut other) = (harbour(), World::new());
    other.component::<Paint>();
    other.component::<Score>();
    register(&mut other);
    one.spawn_with((Hull(1), Paint("red".into())));
    other.spawn_with((Paint("red".into()), Hull(1)));
    assert_eq!(text(&one), text(&other));
}

/// SNP-18
#[test]
fn json_refuses_what_it_could_not_read_back() {
    #[derive(Serialize, Deserialize)]
    struct Chart(BTreeMap<(i8, i8), u8>);
    let mut world = World::new();
    world.component::<Place>().saveable("Place");
    world.component::<Chart>().saveable("Chart");
    let lost = world.spawn_with((Place(f32::INFINITY),));
    let error = world.save(SaveFormat::Json).unwrap_err();
    assert_says(error, &["come back", &lost.to_string(), "Place"]);

    let chart = world.spawn_with((Chart([((1, 2), 3)].into()),));
    assert_says(
        world.save_subtree([chart], SaveFormat::Json).unwrap_err(),
        &["key"],
    );
    for format in [SaveFormat::Ron, SaveFormat::Binary] {
        let saved = world.save(format).unwrap();
        world.resume(saved.bytes()).unwrap();
        assert_eq!(world.get::<Place>(lost).unwrap().0, f32::INFINITY);
        assert_eq!(world.get::<Chart>(chart).unwrap().0[&(1, 2)], 3);
    }
}

/// SNP-18
#[test]
fn a_save_that_could_not_be_loaded_is_not_made() {
    #[derive(Serialize, Deserialize)]
    struct Chain {
        next: Option<Box<Chain>>,
    }
    let chain = |links| {
        (0..links).fold(Chain { next: None }, |next, _| Chain {
            next: Some(Box::new(next)),
        })
    };
    #[derive(Serialize, Deserialize)]
    struct Nest(Vec<Nest>);
    let nest = |levels| (0..levels).fold(Nest(vec![]), |inner, _| Nest(vec![inner]));
    let mut world = World::new();
    world.component::<Chain>().saveable("Chain");
    world.component::<Nest>().saveable("Nest");
    let holder = world.spawn();

    let mut refused = 0;
    for depth in (0..300).step_by(3) {
        world.set(holder, Nest(vec![]));
        world.set(holder, chain(depth));
        for nested in [false, true] {
            if nested {
                world.set(holder, chain(0));
                world.set(holder, nest(depth));
            }
            for format in FORMATS {
                match world.save_subtree([holder], format) {
                    Ok(saved) => drop(world.load(saved.bytes()).unwrap()),
                    Err(_) => refused += 1,
                }
                assert!(depth > 12 || refused == 0);
            }
        }
    }
    assert!(refused > 0);
    world.destroy(holder);

    let deepest = (0..65).fold(world.spawn(), |template, _| {
        world.entity().add_target::<IsA>(template).id()
    });
    let error = world.save(SaveFormat::Binary).unwrap_err();
    assert_eq!(error.entity(), Some(deepest), "{error}");
}

/// SNP-17
#[test]
fn nothing_is_saved_or_read_while_deferred() {
    let mut world = harbour();
    let bytes = save(&world);
    world.begin_defer();
    let errors = [
        world.save(SaveFormat::Ron).unwrap_err(),
        world.load(&bytes).unwrap_err(),
        world.resume(&bytes).unwrap_err(),
    ];
    assert!(errors.iter().all(|e| e.kind() == &ErrorKind::Deferred));
}

/// SNP-22
#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let [slot, old] = ["slot.ron", "old.ron"].map(|name| folder.path().join(name));
    let saved = harbour().save(SaveFormat::Ron).unwrap();
    fs::write(&slot, "the old save").unwrap();
    // The second name shows whether the old file is ever written to.
    fs::hard_link(&slot, &old).unwrap();

    saved.write_to(&slot).unwrap();
    assert_eq!(fs::read(&slot).unwrap(), saved.bytes());
    assert_eq!(fs::read(&old).unwrap(), b"the old save");

    let taken = folder.path().join("taken");
    fs::create_dir(&taken).unwrap();
    saved.write_to(&taken).unwrap_err();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

/// SNP-22
#[cfg(unix)]
#[test]
fn a_link_is_followed_even_if_its_target_is_yet_to_be_written() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let [link, middle, target, looped] =
        ["link", "cloud/middle", "cloud/slot", "loop"].map(|name| folder.path().join(name));
    fs::create_dir(folder.path().join("cloud")).unwrap();
    symlink("cloud/middle", &link).unwrap();
    symlink("slot", &middle).unwrap();
    symlink("loop", &looped).unwrap();

    let saved = harbour().save(SaveFormat::Ron).unwrap();
    saved.write_to(&link).unwrap();
    assert!(link.is_symlink() && middle.is_symlink());
    assert_eq!(fs::read(target).unwrap(), saved.bytes());
    assert_says(saved.write_to(&looped).unwrap_err(), &["loop"]);
}

/// SNP-18
#[test]
fn values_can_nest_as_deeply_as_the_manual_says() {
    #[derive(Serialize, Deserialize)]
    struct Nest {
        inner: Vec<Nest>,
    }
    let mut world = World::new();
    world.component::<Nest>().saveable("Nest");
    let holder = world.spawn();
    for (format, levels) in FORMATS.into_iter().zip([30, 120, 250]) {
        // A struct and its list are a level each.
        let nest = (1..levels / 2).fold(Nest { inner: vec![] }, |n, _| Nest { inner: vec![n] });
        world.set(holder, nest);
        world.resume(world.save(format).unwrap().bytes()).unwrap();
    }
}

/// SNP-25
#[test]
fn a_handle_that_is_held_as_a_component_is_not_dropped_without_a_word() {
    let mut world = harbour();
    let (level, hulls) = (
        world.scene("Level"),
        world.query("Hulls").with(has::<Hull>()).build(),
    );
    step(&mut world);
    assert!(
        world
            .resume(&save(&world))
            .unwrap()
            .differences()
            .is_empty()
    );
    world.spawn_with((Hull(1), level));
    world.spawn_with((Hull(2), hulls));
    let resumed = world.resume(&save(&world)).unwrap();
    assert_says(
        resumed.differences().join(" "),
        &["lacks `Scene`", "lacks `Query`"],
    );
}
