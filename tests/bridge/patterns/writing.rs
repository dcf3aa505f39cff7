//! Writing from inside systems.

use approx::assert_relative_eq;
use bevy_vecs::vecs::*;

use super::tick;
use crate::support::{Health, Log, NOTHING, X};

/// PAT-1
#[test]
fn a_sweep_spawns_what_the_next_system_finds_whole() {
    struct Cooldown(u32);
    struct Collider;
    fn spawn_bullet(world: &mut World) {
        // With a cooldown of its own, the bullet would fire if the sweep came to it.
        let bullet = world.spawn_with((X(1.0), Cooldown(0)));
        world.spawn_child(bullet, (Collider,));
    }
    let (mut world, log) = (World::new(), Log::default());
    let found = log.clone();
    let fire = |world: &mut World, _, cooldown: &mut Cooldown| {
        cooldown.0 = 9;
        spawn_bullet(world);
    };
    let collide = move |(_, at): (&Collider, Parent<&X>)| found.push(at.unwrap().0);
    world.system("Fire").each(fire);
    world.system("Collide").each(collide);
    let gun = world.spawn_with((Cooldown(0),));

    tick(&mut world);
    assert_eq!(log.take(), ["1"]);
    assert_eq!(world.get::<Cooldown>(gun).unwrap().0, 9);
}

/// PAT-2
#[test]
fn a_watcher_hears_of_announced_writes_only() {
    struct Tank {
        cooldown: u32,
        score: u32,
    }
    let (mut world, log) = (World::new(), Log::default());
    let board = log.clone();
    let show = move |tank: &Tank| board.push(format!("{} {}", tank.cooldown, tank.score));
    world.system("Cool").each(|t: &mut Tank| t.cooldown -= 1);
    world.system("Scoreboard").update(show);
    let (cooldown, score) = (100, 0);
    let tank = world.spawn_with((Tank { cooldown, score },));

    (0..60).for_each(|_| tick(&mut world));
    assert_eq!(log.take(), NOTHING);
    world.modify(tank, |tank: &mut Tank| tank.score += 1);
    tick(&mut world);
    assert_eq!(log.take(), ["39 1"]);
}

/// PAT-3
#[test]
fn a_patch_sets_some_fields_and_keeps_the_rest() {
    #[derive(Debug, Default, PartialEq)]
    struct Body(&'static str, u32, Option<bool>);
    let (mut world, log) = (World::new(), Log::default());
    let heard = log.clone();
    let watch = move |body: &Body| heard.push(body.0);
    world.query("Watch").update(watch).build();
    let tank = world.spawn_with((Body("dynamic", 7, Some(true)),));
    let bare = world.spawn();

    for entity in [tank, bare] {
        world.patch(entity, |Body(.., enabled): &mut Body| {
            *enabled = Some(false)
        });
    }
    assert_eq!(world.get(tank), Some(&Body("dynamic", 7, Some(false))));
    assert_eq!(world.get(bare), Some(&Body("", 0, Some(false))));
    assert_eq!(log.take(), ["dynamic"]);
}

/// PAT-4
#[test]
fn edits_show_at_once_and_commands_when_the_system_ends() {
    let mut world = World::new();
    let [tank, scout, wreck] = [(); 3].map(|()| world.spawn_with((Health(100),)));
    world.system("Hit").run(move |world| {
        let hit = |health: &mut Health| std::mem::replace(health, Health(health.0 - 10));
        assert_eq!(world.modify(tank, hit), Some(Health(100)));
        assert_eq!(world.modify(tank, hit), Some(Health(90)));
        world.set(scout, Health(1));
        world.add::<X>(scout);
        world.remove::<Health>(wreck);
        world.destroy(wreck);
        assert_eq!(world.get(scout), Some(&Health(100)));
        assert!(!world.has::<X>(scout) && world.has::<Health>(wreck) && world.is_alive(wreck));
    });

    tick(&mut world);
    assert_eq!(world.get(tank), Some(&Health(80)));
    assert_eq!(world.get(scout), Some(&Health(1)));
    assert!(world.has::<X>(scout) && !world.is_alive(wreck));
}

/// PAT-5
#[test]
fn a_follower_writes_the_type_that_it_reads_from_its_parent() {
    let mut world = World::new();
    let follow = |(own, parent): (&mut X, Parent<&X>)| {
        if let Some(parent) = *parent {
            own.0 = parent.0 + 1.0;
        }
    };
    world.system("Follow").cascade::<ChildOf>().each(follow);
    // Children take the lower slots, so only the cascade can put their parents first.
    let chain = [0.0, 0.0, 0.0, 10.0].map(|x| world.spawn_with((X(x),)));
    (0..3).for_each(|link| world.set_parent(chain[link], chain[link + 1]));
    let nowhere = world.spawn();
    world.set_parent(chain[3], nowhere);

    tick(&mut world);
    let places = chain.map(|link| world.get::<X>(link).unwrap().0);
    assert_relative_eq!(places[..], [13.0, 12.0, 11.0, 10.0][..]);
}

/// PAT-6, EXE-35
#[test]
fn a_helper_edits_the_component_that_its_caller_edits() {
    #[derive(Clone, Debug, PartialEq)]
    struct Launcher {
        shots: u32,
        flying: u32,
    }
    fn spawn_boomerang(world: &mut World, ship: Entity) {
        world.modify(ship, |launcher: &mut Launcher| launcher.flying += 1);
    }
    let mut world = World::new();
    let fire = |world: &mut World, ship, launcher: Cloned<Launcher>| {
        if launcher.shots > 0 {
            world.modify(ship, |launcher: &mut Launcher| launcher.shots -= 1);
            spawn_boomerang(world, ship);
        }
    };
    world.system("Fire").each(fire);
    let launcher = |shots, flying| Launcher { shots, flying };
    let ship = world.spawn_with((launcher(2, 0),));

    (0..3).for_each(|_| tick(&mut world));
    assert_eq!(world.get(ship), Some(&launcher(0, 2)));
}

/// PAT-7
#[test]
fn a_callback_searches_other_queries() {
    struct Alien;
    struct Score(u32);
    let mut world = World::new();
    let players = world.query("Players").with(has::<Health>()).build();
    let games = world.filter(has::<Score>());
    let attack = move |world: &mut World, _, _: &Alien| {
        players.for_each(world, |world: &mut World, player, health: &mut Health| {
            health.0 -= 1;
            world.destroy(player);
            games.for_each(world, |score: &mut Score| score.0 += health.0 as u32);
        });
    };
    world.system("Attack").each(attack);
    let (game, player) = (
        world.spawn_with((Score(0),)),
        world.spawn_with((Health(9),)),
    );
    world.spawn_batch([(Alien,), (Alien,)]);

    tick(&mut world);
    // The second alien still found the player, already hurt.
    assert_eq!(world.get::<Score>(game).unwrap().0, 8 + 7);
    assert!(!world.is_alive(player));
}

/// PAT-8
#[test]
fn systems_and_modules_share_state_through_globals() {
    struct Consumed(Vec<Entity>);
    struct Dice(u32);
    struct Strikes(Entity);
    fn roll(world: &mut World) -> f32 {
        let next = |dice: &mut Dice| std::mem::replace(dice, Dice(dice.0 * 75 % 65_537)).0;
        world.modify_global(next).unwrap() as f32
    }
    fn weather<const LAYER: u8>(world: &mut World) {
        world.system("Weather").run(|world| _ = roll(world));
    }
    fn split(world: &mut World, _: Entity, &Strikes(rock): &Strikes) {
        if !world.global::<Consumed>().unwrap().0.contains(&rock) {
            world.modify_global(|consumed: &mut Consumed| consumed.0.push(rock));
            let at = roll(world);
            world.spawn_with((X(at),));
        }
    }
    fn combat(world: &mut World) {
        let reset = |world: &mut World| world.set_global(Consumed(Vec::new()));
        world.system("Reset").run(reset);
        world.system("Split").each(split);
    }
    let play = |seed| {
        let mut world = World::new();
        world.set_global(Dice(seed));
        world.module(weather::<0>);
        world.module(weather::<1>);
        world.module(weather::<2>);
        world.module(combat);
        let rock = world.spawn();
        world.spawn_batch([(Strikes(rock),), (Strikes(rock),)]);
        tick(&mut world);
        Vec::from_iter(world.entities().filter_map(|e| world.get::<X>(e).copied()))
    };

    assert_eq!(play(1), [X((75 * 75 * 75 % 65_537) as f32)]);
    assert_eq!(play(2), play(2));
    assert_ne!(play(2), play(1));
}

/// PAT-9
#[test]
fn a_kept_handle_outlives_its_entity_harmlessly() {
    struct FiredBy(Entity);
    #[derive(Debug, PartialEq)]
    struct Score(u32);
    let mut world = World::new();
    let (player, tank) = (
        world.spawn_with((Score(0),)),
        world.spawn_with((Health(9),)),
    );
    world.spawn_with((FiredBy(player),));
    let hit = move |world: &mut World, _, shell: &FiredBy| {
        world.modify(tank, |health: &mut Health| health.0 -= 1);
        world.modify(shell.0, |score: &mut Score| score.0 += 1);
    };
    world.system("Hit").each(hit);
    world.destroy(player);
    let newcomer = world.spawn_with((Score(0),));

    tick(&mut world);
    assert_eq!(newcomer.slot(), player.slot());
    assert!(!world.is_alive(player) && world.get::<Score>(player).is_none());
    assert_eq!(world.get(tank), Some(&Health(8)));
    assert_eq!(world.get(newcomer), Some(&Score(0)));
}
