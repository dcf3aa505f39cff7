//! Entities that are marked `DontSave`.

use bevy_vecs::vecs::{DontSave, Entity, IsA, SaveFormat, World, has};

use super::support::*;

struct Socket;

/// SNP-29
#[test]
fn a_resume_leaves_them_and_their_events_alone() {
    let (mut world, log) = (harbour(), Log::default());
    world
        .system("Greet")
        .with(has::<Socket>())
        .enter(log.note("enter"))
        .exit(log.note("exit"));
    step(&mut world);
    let [ship, wreck] = [1, 2].map(|hull| world.spawn_with((Hull(hull),)));
    let bytes = save(&world);

    world.destroy(wreck);
    let connection = world.entity().name("Peer").set(DontSave).set(Socket).id();
    let buffer = world.spawn_child(connection, (Hull(7),));
    let later = world.spawn();
    world.add_target::<Sees>(connection, ship);
    world.add_target::<Sees>(connection, later);
    assert_eq!(connection.slot(), wreck.slot());
    assert!(!text(&world).contains("Peer") && !text(&world).contains("(7)"));

    assert!(!world.resume(&bytes).unwrap().is_exact());
    step(&mut world);
    assert_eq!(log.take(), [format!("enter {connection}")]);
    assert_eq!(
        (world.find("Peer"), world.get(buffer)),
        (Some(connection), Some(&Hull(7)))
    );
    assert!(world.targets::<Sees>(connection).eq([ship]));
    assert_eq!(
        world
            .entities()
            .filter(|&e| world.get(e) == Some(&Hull(2)))
            .count(),
        1
    );
}

/// SNP-29
#[test]
fn saved_entities_go_on_referring_to_them_while_they_are_there() {
    let set_up = || {
        let mut world = harbour();
        let camera = world.spawn_with((DontSave, Hull(1)));
        step(&mut world);
        (world, camera)
    };
    let (mut world, camera) = set_up();
    let connection = world.spawn_with((DontSave, Socket));
    let ship = world.entity().name("Ship").set(Aim { at: camera }).id();
    world.relate(ship, Tows(1), connection);
    let bytes = save(&world);
    assert!(world.resume(&bytes).unwrap().is_exact());
    assert_eq!(world.target::<Tows>(ship), Some(connection));

    let (mut other, camera) = set_up();
    other.set(camera, Hull(2));
    other.spawn_with((DontSave, Socket));
    let resumed = other.resume(&bytes).unwrap();
    assert_says(resumed.differences().join("\n"), &["edges to", "dropped"]);
    let ship = other.find("Ship").unwrap();
    assert_eq!(
        (other.get(ship), other.get(camera)),
        (Some(&Aim { at: camera }), Some(&Hull(2)))
    );
    assert!(!other.has::<Tows>(ship));
}

/// SNP-29
#[test]
fn the_mark_covers_a_scenes_members_and_no_instance() {
    let mut world = harbour();
    step(&mut world);
    let bytes = save(&world);
    let (overlay, level) = (world.scene("Overlay"), world.scene("Level"));
    world.set(overlay.entity(), DontSave);
    let button = overlay
        .enter(&mut world, |w| w.spawn_with((Socket,)))
        .unwrap();
    let probe = level
        .enter(&mut world, |w| w.spawn_with((DontSave,)))
        .unwrap();
    let instance = world.entity().add_target::<IsA>(probe).id();
    assert_says(
        world.save_subtree([probe], SaveFormat::Ron).unwrap_err(),
        &["`DontSave`"],
    );

    world.resume(&bytes).unwrap();
    assert!(overlay.entities(&world).eq([button]) && !world.is_alive(instance));
    assert!(world.is_alive(probe) && world.scene_of(probe).is_none());
}

/// SNP-29
#[test]
fn a_tag_that_only_their_queries_name_is_no_part_of_set_up() {
    let mut world = harbour();
    let lobby = world.scene("Lobby");
    world.add::<DontSave>(lobby.entity());
    step(&mut world);
    let chest = world.spawn_with((Hull(5),));
    let watch = |world: &mut World, tag: Entity| {
        let define = |world: &mut World| world.query("").shared().with(tag).build();
        let query = lobby.enter(world, define).unwrap();
        step(world);
        query
    };

    let first_player = world.spawn_with((DontSave,));
    world.add_key(chest, first_player);
    let first_view = watch(&mut world, first_player);
    let bytes = save(&world);
    first_view.destroy(&mut world);
    world.remove_key(chest, first_player);
    world.destroy(first_player);

    let (second_player, later_cell) = (world.spawn_with((DontSave,)), world.spawn());
    let second_view = watch(&mut world, second_player);
    watch(&mut world, later_cell);
    world.resume(&bytes).unwrap();
    assert!(world.is_alive(chest) && world.is_alive(second_player));
    assert_eq!(second_view.count(&world), 0);
    assert!(!world.is_alive(later_cell));
}

/// SNP-29
#[test]
fn the_world_says_which_entities_a_resume_will_leave_alone() {
    let mut world = harbour();
    step(&mut world);
    let bytes = save(&world);
    let connection = world.spawn_with((DontSave,));
    let [overlay, level] = ["Overlay", "Level"].map(|name| world.scene(name));
    world.set_parent(overlay.entity(), connection);
    let menu = overlay.enter(&mut world, |w| w.scene("Menu")).unwrap();
    let [button, rock] = [menu, level].map(|scene| scene.enter(&mut world, World::spawn).unwrap());
    let [label, moss] = [button, rock].map(|parent| world.spawn_child(parent, (Hull(1),)));

    let entities = [connection, menu.entity(), button, label, rock, moss];
    let expected = [true, true, true, true, false, false];
    assert_eq!(entities.map(|e| world.is_under_dont_save(e)), expected);
    world.resume(&bytes).unwrap();
    assert_eq!(entities.map(|e| world.is_alive(e)), expected);
    assert_eq!(entities.map(|e| world.is_under_dont_save(e)), expected);
}

/// SNP-29
#[test]
fn they_live_through_a_resume_and_a_new_holder_of_a_handle_has_not() {
    let mut world = harbour();
    step(&mut world);
    let camera = world.spawn_with((DontSave,));
    let bytes = save(&world);
    let (rock, before) = (world.spawn(), world.restart_count());
    assert!(world.has_lived_since(rock, before));

    world.resume(&bytes).unwrap();
    assert!(!world.has_lived_since(rock, world.restart_count()));
    assert_eq!(world.spawn_with((DontSave,)), rock);
    assert!(world.has_lived_since(camera, before) && !world.has_lived_since(rock, before));
    assert!(world.has_lived_since(rock, world.restart_count()));
}
