//! Scenes: what belongs to one, and what it sees.

use std::time::Duration;

use bevy_vecs::vecs::{
    Entity, ErrorKind, OnDeleteTarget, OwnedTarget, Prefab, Relationship, Scene, System, World,
    has, phase,
};

use crate::support::{Follows, Id, Log, Tag};

#[derive(Default)]
struct Owns;

impl Relationship for Owns {}

pub fn frame(world: &mut World) {
    world
        .progress(Duration::ZERO, Duration::from_millis(16))
        .unwrap();
}

pub fn within<R>(world: &mut World, scene: Scene, body: impl FnOnce(&mut World) -> R) -> R {
    scene.enter(world, body).unwrap()
}

pub fn spawn_in(world: &mut World, scene: Scene, id: u32) -> Entity {
    within(world, scene, |world| world.spawn_with((Id(id),)))
}

/// A system that logs its name in each frame.
pub fn ticker(world: &mut World, log: &Log, name: &'static str) -> System {
    let log = log.clone();
    world
        .system(name)
        .run(move |_: &mut World| log.push(name))
        .build()
}

/// A system that logs the exits of `Id`.
pub fn mourner(world: &mut World, log: &Log, name: &'static str) -> System {
    let log = log.clone();
    let exit = move |id: &Id| log.push(format!("{name} saw {} go", id.0));
    world.system(name).with(has::<Id>()).exit(exit).build()
}

/// PRE-26
#[test]
fn what_a_scene_or_its_system_makes_belongs_to_it() {
    let mut world = World::new();
    let level = world.scene("Level");
    let (room, system) = within(&mut world, level, |world| {
        let spawn = |world: &mut World| {
            world.spawn_with((Tag,));
        };
        (
            world.scene("Room"),
            world.system("Spawn").run(spawn).build(),
        )
    });
    let spawn = |world: &mut World| {
        world.spawn_with((Id(0),));
    };
    world.system("Outside").run(spawn).build();
    let (tagged, numbered) = (world.filter(has::<Tag>()), world.filter(has::<Id>()));
    frame(&mut world);

    let made = tagged.iter(&world).next().unwrap();
    assert!(
        level
            .entities(&world)
            .eq([room.entity(), system.entity(), made])
    );
    assert_eq!(world.scene_of(numbered.iter(&world).next().unwrap()), None);
    assert_eq!(
        (world.scene_of(level.entity()), world.current_scene()),
        (None, None)
    );
}

/// PRE-26
#[test]
fn components_and_hooks_outlive_the_scene_that_declared_them() {
    let (mut world, log) = (World::new(), Log::default());
    let level = world.scene("Level");
    within(&mut world, level, |world| log.watch::<Id>(world));
    world.spawn_with((Id(1),));
    level.destroy(&mut world);
    world.spawn_with((Id(2),));
    assert_eq!(log.take().len(), 4);
    world.flush().unwrap();
}

/// PRE-26
#[test]
fn children_and_owned_targets_go_with_their_parent() {
    for deferred in [false, true] {
        let mut world = World::new();
        world.relationship::<Owns>().add::<OwnedTarget>();
        let level = world.scene("Level");
        let (parent, owner) = (
            spawn_in(&mut world, level, 1),
            spawn_in(&mut world, level, 2),
        );
        let make = |world: &mut World| {
            let tree = Prefab::new().with_child("leaf", Prefab::new());
            let adopted = world.spawn();
            world.set_target::<Owns>(owner, adopted);
            [
                world.spawn_child(parent, (Tag,)),
                world.spawn_child_prefab(parent, &tree).get("leaf").unwrap(),
                world.ensure_target::<Owns>(parent),
                adopted,
            ]
        };
        let made = match deferred {
            true => world.defer(make).unwrap(),
            false => make(&mut world),
        };
        let scoped = world.scope(parent, World::spawn).unwrap();
        world.flush().unwrap();
        assert_eq!(made.map(|e| world.scene_of(e)), [Some(level); 4]);
        assert_eq!(
            (world.scene_of(scoped), world.parent(scoped)),
            (Some(level), Some(parent))
        );
    }
}

/// PRE-26
#[test]
fn a_panic_does_not_leave_the_world_in_the_scene() {
    let mut world = World::new();
    let level = world.scene("Level");
    let enter = std::panic::AssertUnwindSafe(|| level.enter(&mut world, |_| panic!("on purpose")));
    assert!(std::panic::catch_unwind(enter).is_err());
    assert_eq!(world.current_scene(), None);
}

/// PRE-27
#[test]
fn a_scenes_systems_take_their_turn_in_the_one_pipeline() {
    let (mut world, log) = (World::new(), Log::default());
    let level = world.scene("Level");
    ticker(&mut world, &log, "first");
    within(&mut world, level, |world| {
        ticker(world, &log, "second");
        let early = ticker(world, &log, "early");
        world.set_target::<bevy_vecs::vecs::DependsOn>(
            early.entity(),
            world.find(phase::OnLoad.name()).unwrap(),
        );
    });
    ticker(&mut world, &log, "third");
    frame(&mut world);
    assert_eq!(log.take(), ["early", "first", "second", "third"]);
}

/// PRE-27
#[test]
fn a_pause_reaches_inner_scenes_and_later_systems() {
    let (mut world, log) = (World::new(), Log::default());
    let level = world.scene("Level");
    let room = within(&mut world, level, |world| world.scene("Room"));
    ticker(&mut world, &log, "root");
    within(&mut world, room, |world| ticker(world, &log, "room"));
    level.pause(&mut world);
    within(&mut world, level, |world| ticker(world, &log, "late"));
    frame(&mut world);
    assert_eq!(log.take(), ["root"]);
    assert!(room.is_paused(&world));

    room.pause(&mut world);
    level.unpause(&mut world);
    frame(&mut world);
    assert_eq!(log.take(), ["root", "late"]);
    room.unpause(&mut world);
    frame(&mut world);
    assert_eq!(log.take(), ["root", "room", "late"]);
}

/// PRE-27
#[test]
fn a_pause_and_a_systems_own_switch_do_not_undo_each_other() {
    let (mut world, log) = (World::new(), Log::default());
    let level = world.scene("Level");
    let [before, during, woken] = ["before", "during", "woken"]
        .map(|name| within(&mut world, level, |world| ticker(world, &log, name)));
    before.disable(&mut world);
    woken.disable(&mut world);
    level.pause(&mut world);
    during.disable(&mut world);
    woken.enable(&mut world);
    frame(&mut world);
    assert_eq!(log.take(), [""; 0]);
    level.unpause(&mut world);
    frame(&mut world);
    assert_eq!(log.take(), ["woken"]);
}

/// PRE-27
#[test]
fn a_paused_scenes_systems_miss_its_events() {
    let (mut world, log) = (World::new(), Log::default());
    let level = world.scene("Level");
    within(&mut world, level, |world| mourner(world, &log, "level"));
    let [a, b] = [1, 2].map(|id| spawn_in(&mut world, level, id));
    level.pause(&mut world);
    world.destroy(a);
    level.unpause(&mut world);
    world.destroy(b);
    frame(&mut world);
    assert_eq!(log.take(), ["level saw 2 go"]);
}

/// PRE-28
#[test]
fn a_scenes_query_sees_its_own_entities_unless_it_is_shared() {
    let mut world = World::new();
    let level = world.scene("Level");
    let room = within(&mut world, level, |world| world.scene("Room"));
    let early = [spawn_in(&mut world, level, 1), world.spawn_with((Id(2),))];
    let (own, shared) = within(&mut world, level, |world| {
        let own = world.query("Own").with(has::<Id>()).build();
        (
            own,
            world.query("Shared").with(has::<Id>()).shared().build(),
        )
    });
    let root = world.query("Root").with(has::<Id>()).build();
    let late = spawn_in(&mut world, level, 3);
    spawn_in(&mut world, room, 4);
    world.spawn_with((Id(5),));

    assert!(own.iter(&world).eq([early[0], late]));
    assert!(!own.matches(&world, early[1]));
    assert_eq!([shared, root].map(|query| query.count(&world)), [5, 5]);
}

/// PRE-28
#[test]
fn an_adopted_target_changes_queries_with_its_scene() {
    let mut world = World::new();
    world.relationship::<Owns>().add::<OwnedTarget>();
    let scenes = [world.scene("From"), world.scene("To")];
    let queries = scenes.map(|s| within(&mut world, s, |w| w.query("").with(has::<Id>()).build()));
    let (target, owner) = (
        spawn_in(&mut world, scenes[0], 1),
        spawn_in(&mut world, scenes[1], 2),
    );
    world.try_set_target::<Owns>(owner, target).unwrap();
    assert_eq!(queries.map(|query| query.count(&world)), [0, 2]);
}

/// PRE-29
#[test]
fn a_handle_reaches_its_entity_from_any_scene() {
    let mut world = World::new();
    let (here, there) = (world.scene("Here"), world.scene("There"));
    let (far, doomed) = (spawn_in(&mut world, there, 1), world.spawn());
    let write = move |world: &mut World| {
        world.set(far, Id(2));
        world.destroy(doomed);
    };
    within(&mut world, here, |world| {
        world.system("Reach").run(write).build()
    });
    frame(&mut world);
    assert_eq!(
        (world.get(far), world.scene_of(far)),
        (Some(&Id(2)), Some(there))
    );
    assert!(!world.is_alive(doomed));
}

/// PRE-30
#[test]
fn each_scene_has_its_own_uids() {
    let mut world = World::new();
    let scenes = [world.scene("A"), world.scene("B")];
    let tree = Prefab::new().with_child("leaf", Prefab::new());
    let [a, b] = scenes.map(|s| within(&mut world, s, |w| w.spawn_prefab_with_uid(&tree, "hero")));
    world.flush().unwrap();
    assert_eq!(world.scene_of(b.get("leaf").unwrap()), Some(scenes[1]));
    assert!(world.find_by_uid("hero").is_none() && !world.destroy_by_uid("hero"));
    assert_eq!(
        within(&mut world, scenes[1], |w| w.find_by_uid("hero")),
        Some(b.root())
    );

    assert!(within(&mut world, scenes[0], |w| w.destroy_by_uid("hero")));
    assert_eq!([a, b].map(|s| world.is_alive(s.root())), [false, true]);
}

/// PRE-31
#[test]
fn an_edge_that_destroys_cannot_join_two_scenes() {
    let mut world = World::new();
    world
        .relationship::<Owns>()
        .on_delete_target(OnDeleteTarget::Delete);
    let (a, b) = (world.scene("A"), world.scene("B"));
    let (in_a, in_b, in_root) = (
        spawn_in(&mut world, a, 1),
        spawn_in(&mut world, b, 2),
        world.spawn(),
    );
    for (source, target) in [(in_a, in_b), (in_a, in_root), (in_root, in_a)] {
        let refusals = [
            world.try_set_parent(source, target),
            world.try_set_target::<Owns>(source, target),
        ];
        for refusal in refusals {
            assert_eq!(refusal.unwrap_err().kind(), &ErrorKind::AcrossScenes);
        }
        assert_eq!(world.parent(source), None);
    }
    world.try_set_target::<Follows>(in_a, in_b).unwrap();
    b.destroy(&mut world);
    assert!(world.is_alive(in_a) && !world.has::<Follows>(in_a));
}

/// PRE-31
#[test]
fn a_policy_that_comes_after_the_edge_does_not_cross_either() {
    let mut world = World::new();
    let level = world.scene("Level");
    let (target, source) = (spawn_in(&mut world, level, 1), world.spawn());
    world.set_target::<Follows>(source, target);
    world
        .relationship::<Follows>()
        .on_delete_target(OnDeleteTarget::Delete);
    assert_eq!(
        world.flush().unwrap_err().first().kind(),
        &ErrorKind::AcrossScenes
    );
    level.destroy(&mut world);
    assert!(world.is_alive(source));
}

/// PRE-26
#[test]
fn a_root_system_can_spawn_into_the_scene_of_each_member() {
    let mut world = World::new();
    let level = world.scene("Level");
    let inner = within(&mut world, level, |world| world.spawn_with((Tag,)));
    let outer = world.spawn_with((Tag,));
    let shoot = |world: &mut World, gun: Entity| {
        let shot = world.in_scene_of(gun, World::spawn)?;
        assert_eq!(world.current_scene(), None);
        world.try_set_target::<Owns>(gun, shot)
    };
    world.system("Shoot").with(has::<Tag>()).each(shoot);
    frame(&mut world);

    let scene_of_shot = |gun| world.scene_of(world.target::<Owns>(gun).unwrap());
    assert_eq!([inner, outer].map(scene_of_shot), [Some(level), None]);

    let seen = within(&mut world, level, |world| {
        world.in_scene_of(outer, |world| world.current_scene())
    });
    assert_eq!(seen.unwrap(), None);

    level.destroy(&mut world);
    let refused = world.in_scene_of(inner, |_| panic!("the entity is dead"));
    assert!(matches!(refused.unwrap_err().kind(), ErrorKind::Dead));
}
