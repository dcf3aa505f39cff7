//! Reacting to what arrives, changes and leaves.

use bevy_vecs::vecs::*;

use super::tick;
use crate::support::{Health, Log, NOTHING, X};

/// PAT-10, SYS-11
#[test]
fn an_exit_is_handed_the_departed_value() {
    struct Mass(i32);
    struct Totals(Vec<i32>);
    fn count<const SIGN: i32>(world: &mut World, _: Entity, mass: &Mass) {
        world.modify_global(|Totals(so_far)| so_far.push(so_far.last().unwrap() + SIGN * mass.0));
    }
    for (skip, expected) in [(false, &[0, 3, 8, 15, 8, 5][..]), (true, &[0, 3, 8, 5])] {
        let mut world = World::new();
        world.set_global(Totals(vec![0]));
        let total = world.system("Total").skip_stale_enter(skip);
        total.enter(count::<1>).exit(count::<-1>);
        let old = world.spawn_with((Mass(3),));
        tick(&mut world);

        let [_, brief] = [5, 7].map(|mass| world.spawn_with((Mass(mass),)));
        world.destroy(brief);
        world.destroy(old);
        tick(&mut world);
        assert_eq!(world.global::<Totals>().unwrap().0, expected);
    }
}

/// PAT-11
#[test]
fn a_watcher_can_opt_into_a_call_on_entry() {
    let (mut world, log) = (World::new(), Log::default());
    for (name, watch) in [("eager", Watch::new().on_enter()), ("lazy", Watch::new())] {
        let bar = log.clone();
        let show = move |health: &Health| bar.push(format!("{name} {}", health.0));
        world.system(name).update_with(watch, show);
    }

    let tank = world.spawn_with((Health(40),));
    tick(&mut world);
    assert_eq!(log.take(), ["eager 40"]);
    world.set(tank, Health(30));
    tick(&mut world);
    assert_eq!(log.take(), ["eager 30", "lazy 30"]);
}

/// PAT-12
#[test]
fn one_member_of_an_exclusive_group_displaces_the_other() {
    struct Driving;
    struct Parked;
    let (mut world, log) = (World::new(), Log::default());
    let (left, came) = (log.says("stops"), log.says("parks"));
    world.set_exclusive::<(Driving, Parked)>();
    (world.component::<Driving>()).on_remove(move |_: &Driving| left());
    world.component::<Parked>().on_add(move |_: &Parked| came());

    let tank = world.spawn_with((Driving,));
    world.set(tank, Parked);
    assert_eq!(log.take(), ["stops", "parks"]);
    assert!(!world.has::<Driving>(tank));
}

/// PAT-16
#[test]
fn physics_hears_of_teleports_and_not_of_its_own_writes() {
    struct Speed(f32);
    fn integrate(world: &mut World, body: Entity, speed: &Speed) {
        if speed.0 != 0.0 {
            world.modify(body, |x: &mut X| x.0 += speed.0);
        }
    }
    let (mut world, log) = (World::new(), Log::default());
    let hears = |who: &'static str| {
        let log = log.clone();
        move |x: &X| log.push(format!("{who} {}", x.0))
    };
    let physics = world.system("Physics").ignore_own_writes();
    physics.update(hears("physics")).each(integrate);
    world.system("Render").update(hears("render"));
    let body = world.spawn_with((X(0.0), Speed(0.0)));

    tick(&mut world);
    assert_eq!(log.take(), NOTHING);
    world.set(body, X(5.0));
    tick(&mut world);
    assert_eq!(log.take(), ["physics 5", "render 5"]);
    world.set(body, Speed(1.0));
    (0..2).for_each(|_| tick(&mut world));
    assert_eq!(log.take(), ["render 6", "render 7"]);
}

/// PAT-20
#[test]
fn a_shared_module_loads_once_and_its_hook_sets_entities_up() {
    struct Lobby;
    struct Connection;
    struct View;
    fn network(world: &mut World) {
        world.spawn_with((Lobby,));
        let give_view = |world: &mut World, client| world.set(client, View);
        world.component::<Connection>().on_add(give_view);
    }
    let (mut world, log) = (World::new(), Log::default());
    let greet = log.says("has a view");
    world.module(|world: &mut World| {
        world.module(network);
        let accept = |world: &mut World| _ = world.spawn_with((Connection,));
        world.system("Accept").run(accept);
    });
    world.module(move |world: &mut World| {
        world.module(network);
        world.system("Greet").each(move |_: &View| greet());
    });

    tick(&mut world);
    assert_eq!(log.take(), ["has a view"]);
    assert_eq!(world.usage_count(Key::of::<Lobby>()), 1);
}
