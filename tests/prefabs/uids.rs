//! Handles and UIDs.

use std::collections::HashSet;

use bevy_vecs::vecs::{Entity, ErrorKind, World, WorldOptions};

use crate::support::{Log, Tag};

fn in_namespace(namespace: &str) -> Box<World> {
    World::with_options(WorldOptions::default().uid_namespace(namespace)).unwrap()
}

fn new_uid(world: &mut World) -> String {
    let entity = world.spawn();
    world.uid(entity).unwrap().into()
}

/// PRE-20
#[test]
fn a_handles_bits_are_never_given_again() {
    let (mut world, mut bits, mut slots) = (World::new(), HashSet::new(), HashSet::new());
    for round in 0..200 {
        let scene = world.scene("");
        let inside = scene.enter(&mut world, World::spawn).unwrap();
        for entity in [scene.entity(), inside, world.spawn()] {
            assert!(bits.insert(entity.to_bits()));
            slots.insert(entity.slot());
        }
        scene.destroy(&mut world);
        match round % 2 {
            0 => world.clear_entities(),
            _ => world.clear_all().unwrap(),
        }
    }
    assert!(slots.len() < 100, "slots should have been reused");
}

/// PRE-21
#[test]
fn any_handle_can_be_asked_about() {
    let mut world = World::new();
    let entity = world.spawn();
    let (slot, generation) = (entity.slot(), entity.generation());
    let state = |world: &World| {
        (
            world.is_alive(entity),
            world.is_marked_for_destruction(entity),
        )
    };
    assert_eq!(state(&world), (true, false));
    let doom = |world: &mut World| {
        world.destroy(entity);
        state(world)
    };
    assert_eq!(world.defer(doom).unwrap(), (true, true));
    assert_eq!(state(&world), (false, false));

    let successor = world.get_or_spawn_at(slot, |_, _| {});
    assert!(successor.slot() == slot && successor.generation() != generation);
    let doom_successor = |world: &mut World| {
        world.destroy(successor);
        state(world)
    };
    assert_eq!(world.defer(doom_successor).unwrap(), (false, false));
}

/// PRE-22
#[test]
fn a_uid_is_held_from_the_request_to_the_destruction() {
    let mut world = World::new();
    let refusal =
        |world: &mut World, uid| world.try_spawn_with_uid(uid).unwrap_err().kind().clone();
    let taken = ErrorKind::UidTaken("hero".into());
    assert_eq!(refusal(&mut world, ""), ErrorKind::EmptyUid);
    let pending = |world: &mut World| (world.spawn_with_uid("hero"), refusal(world, "hero"));
    let (hero, refused) = world.defer(pending).unwrap();
    assert_eq!(
        [refused, refusal(&mut world, "hero")],
        [taken.clone(), taken]
    );

    world.destroy(hero);
    let heir = world.try_spawn_with_uid("hero").unwrap();
    assert_eq!(world.find_by_uid("hero"), Some(heir));
    assert_eq!(world.uid(hero), None);
}

/// PRE-23
#[test]
fn a_uid_is_made_when_first_read_and_ends_with_its_entity() {
    let uid = new_uid(&mut in_namespace("n"));
    let mut world = in_namespace("n");
    let entity = world.spawn();
    assert_eq!(
        (world.known_uid(entity), world.find_by_uid(&uid)),
        (None, None)
    );
    for _ in 0..2 {
        assert_eq!(world.uid(entity), Some(&*uid));
    }
    assert_eq!(world.find_by_uid(&uid), Some(entity));

    world.destroy(entity);
    let successor = world.get_or_spawn_at(entity.slot(), |_, _| {});
    assert_eq!(world.find_by_uid(&uid), None);
    assert_ne!(world.uid(successor).unwrap(), uid);
    assert_eq!(world.uid(entity), None);
}

/// PRE-23
#[test]
fn a_removal_hook_can_still_read_the_uid() {
    let (mut world, log) = (World::new(), Log::default());
    let seen = log.clone();
    world
        .component::<Tag>()
        .on_remove(move |world: &mut World, e: Entity| {
            let found = world.find_by_uid("hero");
            seen.push(format!("{:?} {found:?}", world.uid(e)));
        });
    let hero = world.spawn_with_uid("hero");
    world.add::<Tag>(hero);
    world.destroy(hero);
    assert_eq!(log.take(), ["Some(\"hero\") None"]);
}

/// PRE-23
#[test]
fn a_generated_uid_avoids_the_given_ones() {
    let uid = new_uid(&mut in_namespace("n"));
    let mut world = in_namespace("n");
    let holder = world.spawn_with_uid(&uid);
    assert_ne!(new_uid(&mut world), uid);
    assert_eq!(world.find_by_uid(&uid), Some(holder));
}

/// PRE-24
#[test]
fn worlds_share_uids_only_through_a_namespace() {
    assert_ne!(new_uid(&mut World::new()), new_uid(&mut World::new()));
    assert_ne!(
        new_uid(&mut in_namespace("a")),
        new_uid(&mut in_namespace("b"))
    );
    assert_eq!(
        new_uid(&mut in_namespace("a")),
        new_uid(&mut in_namespace("a"))
    );
}

/// PRE-24
#[test]
fn uids_are_not_names() {
    let mut world = World::new();
    let (named, identified) = (world.named("hero"), world.spawn_with_uid("hero"));
    assert_eq!(
        (world.find("hero"), world.find_by_uid("hero")),
        (Some(named), Some(identified))
    );
    assert_eq!(
        (world.name(identified), world.known_uid(named)),
        (None, None)
    );
}
