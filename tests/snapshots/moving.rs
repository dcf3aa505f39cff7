use bevy_vecs::vecs::{ErrorKind, MoveSubtreeError, World};

use crate::support::*;

/// SNP-15
#[test]
fn destroys_with_hooks_and_restores() {
    let (mut source, mut world, log) = (harbour(), World::new(), Log::default());
    source.component::<Hull>().on_remove(log.note("remove"));
    let ship = source.spawn_with((Hull(1),));
    let boat = source.spawn_child(ship, (Hull(2),));
    source.add_key(boat, ship);

    let moved = source.move_subtree([ship], &mut world, &all()).unwrap();
    assert_eq!(
        log.take(),
        [format!("remove {ship}"), format!("remove {boat}")]
    );
    assert!(!source.is_alive(ship) && !source.is_alive(boat));
    assert_eq!(world.get(moved.copy_of(boat).unwrap()), Some(&Hull(2)));
    source.flush().unwrap();
}

/// SNP-15
#[test]
fn an_early_failure_touches_neither_world() {
    struct Socket;
    let (mut source, mut world) = (harbour(), World::new());
    world.component::<Cargo>().dont_snapshot();
    let roots = [
        source.spawn_with((Socket,)),
        source.spawn_with((Cargo(vec![]),)),
        source.spawn(),
    ];
    let carrier = source.spawn();
    source.add_key(carrier, roots[2]);
    let count = world.entity_count();

    for root in roots {
        let error = source.move_subtree([root], &mut world, &all()).unwrap_err();
        assert!(matches!(error, MoveSubtreeError::Refused { .. }));
        assert!(source.is_alive(root) && world.entity_count() == count);
    }
}

/// SNP-16
#[test]
fn a_failed_restore_goes_back_to_the_source_or_into_the_error() {
    let (mut source, mut world) = (harbour(), harbour());
    refuse::<Hull>(&mut world);
    let ship = source.spawn_with((Hull(1),));

    let error = source.move_subtree([ship], &mut world, &all()).unwrap_err();
    assert!(error.cause().to_string().contains("no room"));
    let MoveSubtreeError::RolledBack { restored, .. } = error else {
        panic!("{error}")
    };
    let back = restored.roots()[0];
    assert!(!source.is_alive(ship));
    assert_eq!(source.get(back), Some(&Hull(1)));

    refuse::<Hull>(&mut source);
    let error = source.move_subtree([back], &mut world, &all()).unwrap_err();
    let MoveSubtreeError::Stranded { snapshot, .. } = error else {
        panic!("{error}")
    };
    let mut third = World::new();
    let rescued = third.restore_subtree(&snapshot).unwrap().roots()[0];
    assert_eq!(third.get(rescued), Some(&Hull(1)));
}

/// SNP-17
#[test]
fn nothing_works_on_a_deferred_world() {
    let (mut deferred, mut idle) = (harbour(), harbour());
    let (here, there) = (deferred.spawn(), idle.spawn());
    let snapshot = snap(&idle, there);
    deferred.begin_defer();

    let kinds = [
        deferred
            .snapshot_subtree([here], &all())
            .unwrap_err()
            .kind()
            .clone(),
        deferred
            .restore_subtree(&snapshot)
            .unwrap_err()
            .kind()
            .clone(),
        deferred
            .move_subtree([here], &mut idle, &all())
            .unwrap_err()
            .cause()
            .kind()
            .clone(),
        idle.move_subtree([there], &mut deferred, &all())
            .unwrap_err()
            .cause()
            .kind()
            .clone(),
    ];
    assert_eq!(kinds, [const { ErrorKind::Deferred }; 4]);
    assert!(idle.is_alive(there));
}
