//! Prefabs spawned through Bevy's `Commands`.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_vecs::{
    prelude::*,
    vecs::{Prefab, SnapshotOptions, SpawnedPrefab},
};

use crate::support::Follows;

#[derive(Component, Clone, Debug, PartialEq)]
struct Fuel(u32);

#[derive(Component)]
struct Player;

fn app() -> App {
    let mut app = App::new();
    app.add_plugins(VecsPlugin.panic_on_error())
        .mirror::<Fuel>(Flow::ToBevy);
    app
}

fn ship() -> Prefab {
    let wing = Prefab::new().with_child("tank", Prefab::new().set(Fuel(3)));
    Prefab::new()
        .name("Ship")
        .set(Fuel(9))
        .with_children([wing])
}

/// BRG-31
#[test]
fn the_roots_twin_is_given_at_once_and_the_whole_tree_follows() {
    let mut app = app();
    app.add_systems(Update, |mut commands: Commands| {
        commands.spawn_prefab(ship()).insert(Player);
    });
    app.update();

    let bevy = app.world_mut();
    let mut players = bevy.query_filtered::<(&Twin, &Name, &Fuel, &PrefabSlots), With<Player>>();
    let (twin, name, fuel, slots) = players.single(bevy).unwrap();
    assert_eq!((name.as_str(), fuel), ("Ship", &Fuel(9)));
    assert_eq!(bevy.get(slots.get("tank").unwrap()), Some(&Fuel(3)));
    assert_eq!((slots.iter().len(), slots.get("keel")), (1, None));

    let world = bevy.resource::<VecsWorld>();
    let spawned = world.get::<SpawnedPrefab>(twin.entity()).unwrap();
    assert!(spawned.entities().iter().all(|&e| world.twin(e).is_some()));
    assert_eq!(world.twin_count(), 3);
}

/// BRG-31
#[test]
fn an_observer_of_the_slots_sees_whole_twins() {
    let mut app = app();
    let refuel = |ready: On<Add<PrefabSlots>>,
                  slots: Query<&PrefabSlots>,
                  fuel: Query<&Fuel>,
                  mut commands: Commands| {
        let tank = slots.get(ready.entity).unwrap().get("tank").unwrap();
        assert_eq!(fuel.get(tank), Ok(&Fuel(3)));
        commands.entity(tank).insert(Player);
    };
    app.world_mut()
        .commands()
        .spawn_prefab(ship())
        .observe(refuel);
    app.world_mut().flush();
    app.update();
    let bevy = app.world_mut();
    assert_eq!(bevy.query::<&Player>().iter(bevy).count(), 1);
}

/// BRG-31
#[test]
fn despawning_the_roots_twin_leaves_nothing_on_either_side() {
    for frames_before in [0, 1] {
        let mut app = app();
        let twin = app.world_mut().commands().spawn_prefab(ship()).id();
        app.world_mut().flush();
        (0..frames_before).for_each(|_| app.update());
        app.world_mut().despawn(twin);
        app.update();

        let bevy = app.world_mut();
        assert_eq!(bevy.query::<&Twin>().iter(bevy).count(), 0);
        let world = bevy.resource::<VecsWorld>();
        assert_eq!(
            (
                world.twin_count(),
                world.usage_count(vecs::Key::of::<Fuel>())
            ),
            (0, 0)
        );
    }
}

/// BRG-31
#[test]
fn a_prefab_that_cannot_spawn_still_takes_the_commands_after_it() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin);
    let bevy = app.world_mut();
    let broken = ship().add_target::<Follows>("nowhere");
    let twin = bevy.commands().spawn_prefab(broken).insert(Player).id();
    bevy.flush();
    let error = bevy.resource_mut::<VecsWorld>().flush().unwrap_err();
    assert!(error.to_string().contains("slot `nowhere`"), "{error}");
    app.update();
    assert!(app.world().get_entity(twin).is_err());
}

/// PRE-9
#[test]
fn a_copy_of_a_root_has_slots_of_its_own_and_an_heir_has_none() {
    let mut world = vecs::World::new();
    let root = world.spawn_prefab_from(Prefab::new().with_child("a", Prefab::new()));
    let snapshot = world
        .snapshot_subtree([root], &SnapshotOptions::default())
        .unwrap();
    let copy = world.restore_subtree(&snapshot).unwrap().roots()[0];
    let heir = world.entity().add_target::<vecs::IsA>(root).id();
    world.flush().unwrap();
    let slots = world.get::<SpawnedPrefab>(copy).unwrap();
    assert_eq!(
        (slots.root(), slots.get("a")),
        (copy, world.children(copy).next())
    );
    assert!(!world.has::<SpawnedPrefab>(heir));
}
