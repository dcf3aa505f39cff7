use std::{collections::BTreeMap, fs};

use bevy_vecs::vecs::{ErrorKind, IsA, SaveFormat, World};
use serde::{Deserialize, Serialize};

use super::{game::*, support::*};

/// SNP-18
#[test]
fn types_that_are_not_registered_are_listed() {
    struct Sprite;
    #[derive(Default)]
    struct Window;
    let mut world = harbour();
    world.component::<Window>().singleton();
    let ship = world.spawn_with((Hull(1), Sprite));
    let raft = world.spawn_with((Hull(2),));

    let whole = world.save(SaveFormat::Binary).unwrap();
    assert_eq!(whole.unsaved(), ["Sprite", "Window"]);
    let unsaved = |root| world.save_subtree([root], SaveFormat::Ron).unwrap();
    assert_eq!(unsaved(ship).unsaved(), ["Sprite"]);
    assert!(unsaved(raft).unsaved().is_empty());
}

/// SNP-18
#[test]
fn types_that_ask_to_be_left_out_are_not_listed() {
    struct Sprite;
    struct Cache;
    let mut world = harbour();
    world.component::<Cache>().dont_snapshot();
    world.spawn_with((Hull(1), Sprite, Cache));
    world.set_global(Cache);

    let saved = world.save(SaveFormat::Binary).unwrap();
    assert_eq!(saved.unsaved(), ["Sprite"]);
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
    assert!(ron.starts_with(b"(\n    version: 1,"));
    assert!(json.starts_with(b"{\n  \"version\": 1,"));
    assert!(binary.starts_with(b"\x89VECSAV\n\x01\0\0\0"));

    binary[8] = 7;
    let newer: [&[u8]; 4] = [
        &binary,
        b"(version: 7, entities: [])",
        b"(version: 7, chunks: {1: New(2)})",
        br#"{"entities": 3, "version": 7}"#,
    ];
    for bytes in newer {
        assert_says(refusal(&mut world, bytes), &["version 7", "version 1"]);
        let kind = ErrorKind::NewerSave {
            found: 7,
            supported: 1,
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
    assert_says(error, &["read back", &lost.to_string(), "`Place`"]);

    world.set(lost, Chart([((1, 2), 3)].into()));
    assert_says(world.save(SaveFormat::Json).unwrap_err(), &["key"]);
    for format in [SaveFormat::Ron, SaveFormat::Binary] {
        let saved = world.save(format).unwrap();
        world.resume(saved.bytes()).unwrap();
        assert_eq!(world.get::<Place>(lost).unwrap().0, f32::INFINITY);
        assert_eq!(world.get::<Chart>(lost).unwrap().0[&(1, 2)], 3);
    }
}

/// SNP-18
#[test]
fn a_save_that_could_not_be_loaded_is_not_made() {
    #[derive(Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);
    let chain = |links| (0..links).fold(Chain(None), |next, _| Chain(Some(Box::new(next))));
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
