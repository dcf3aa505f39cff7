//! Writing to entities that exist.

use bevy_vecs::vecs::{Bundle, Entity, ErrorKind, Prefab, World};

use crate::support::{Follows, Health, Id, Log, Tag, events, health};

/// PRE-16
#[test]
fn a_bundle_overwrites_only_the_fields_it_gives() {
    let mut world = World::new();
    let leader = world.spawn();
    let bundle = Bundle::new()
        .patch(|h: &mut Health| h.max = 50)
        .add::<Id>()
        .relate(Follows(3), leader);
    let (veteran, recruit) = (world.spawn_with((health(7, 8), Id(9))), world.spawn());
    world.apply_bundle(veteran, &bundle);
    world.apply_bundle(recruit, &bundle);

    assert_eq!(
        (world.get(veteran), world.get(veteran)),
        (Some(&health(7, 50)), Some(&Id(9)))
    );
    assert_eq!(
        (world.get(recruit), world.get(recruit)),
        (Some(&health(1, 50)), Some(&Id(0)))
    );
    assert!(world.sources::<Follows>(leader).eq([veteran, recruit]));
}

/// PRE-16
#[test]
fn nothing_comes_between_a_bundles_components() {
    let (mut world, log) = (World::new(), Log::default());
    log.watch::<Id>(&mut world);
    log.watch::<Tag>(&mut world);
    world
        .component::<Health>()
        .on_add(|world: &mut World, e: Entity| world.add::<Tag>(e));
    let e = world.spawn();
    world.apply_bundle(e, &Bundle::new().add::<Health>().set(Id(1)));
    assert_eq!(
        log.take(),
        events([("add Id", e), ("set Id", e), ("add Tag", e)])
    );
}

/// PRE-14, PRE-16
#[test]
fn a_queued_bundle_edits_the_value_that_is_there_at_its_turn() {
    let mut world = World::new();
    let e = world.spawn();
    let writes = |world: &mut World| {
        world.set(e, health(7, 8));
        world.apply_bundle(e, &Bundle::new().patch(|h: &mut Health| h.max = 50));
        assert!(!world.has::<Health>(e));
    };
    world.defer(writes).unwrap();
    assert_eq!(world.get(e), Some(&health(7, 50)));
}

/// PRE-15, PRE-18
#[test]
fn spawned_entities_take_the_worlds_own_calls() {
    let prefab = Prefab::new()
        .set(health(7, 8))
        .with_child("a", Prefab::new());
    let mut world = World::new();
    let spawned = world.spawn_prefab_with_uid(&prefab, "hero");
    let (root, a) = (spawned.root(), spawned.get("a").unwrap());

    world.patch(root, |h: &mut Health| h.now = 1);
    assert_eq!(world.get(root), Some(&health(1, 8)));
    world.remove::<Health>(root);
    assert!(!world.has::<Health>(root));

    let b = world.spawn();
    world.edit(root).add_child(b);
    assert!(world.children(root).eq([a, b]));
    world.set_parent(b, a);
    assert_eq!((world.parent(b), world.child_count(root)), (Some(a), 1));

    assert!(world.destroy_by_uid("hero"));
    assert!([root, a, b].iter().all(|&e| !world.is_alive(e)));
}

/// PRE-19
#[test]
fn only_the_try_form_reports_a_dead_handle() {
    let mut world = World::new();
    let (e, bundle) = (world.spawn(), Bundle::new().add::<Tag>());
    world.destroy(e);
    world.apply_bundle(e, &bundle);
    world.flush().unwrap();
    assert_eq!(
        world.try_apply_bundle(e, &bundle).unwrap_err().kind(),
        &ErrorKind::Dead
    );
    assert!(!world.destroy_by_uid("nobody"));
}
