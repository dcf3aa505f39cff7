//! The rules, each in a small staged situation.

use std::time::Duration;

use asteroids::{
    blueprints::Blueprints,
    components::{Blueprint, Bounty, Hull, Item, Pickup, Shielded, Ship, Stock},
    rules::{
        self, arena,
        dice::Dice,
        flight::Controls,
        inventory,
        motion::Pose,
        session::{self, GameOver, Lives, Score},
        waves::{Incoming, Wave},
    },
};
use bevy_math::Vec2;
use bevy_vecs::vecs::{Component, Entity, Filter, SaveFormat, World, has};

/// The rules need no app.
fn world() -> Box<World> {
    let mut world = World::new();
    world.set_global(Dice(1));
    world.set_global(Blueprints::read().unwrap());
    world.module(rules::all);
    world
}

fn run(world: &mut World, ticks: u32) {
    for _ in 0..ticks {
        world
            .progress(Duration::ZERO, Duration::from_secs(1) / 60)
            .unwrap();
    }
}

fn place(world: &mut World, blueprint: Blueprint, x: f32, y: f32) -> Entity {
    blueprint.spawn(world, Pose::at(Vec2::new(x, y)), Vec2::ZERO)
}

fn all<T: Component>(world: &World) -> Vec<Entity> {
    Filter::new(has::<T>()).iter(world).collect()
}

fn the<T: Component>(world: &World) -> &T {
    world.get(all::<T>(world)[0]).unwrap()
}

fn count(world: &World, ship: Entity, item: Item) -> u32 {
    let stock = inventory::stock_of(world, ship, item).unwrap();
    world.get::<Stock>(stock).unwrap().count
}

#[test]
fn two_bolts_in_one_tick_split_a_rock_once_even_across_an_edge() {
    let mut world = world();
    session::begin(&mut world);
    let edge = arena::SIZE.x / 2.0;
    let rock = place(&mut world, Blueprint::MediumRock, edge - 8.0, 200.0);
    for _ in 0..2 {
        place(&mut world, Blueprint::Bolt, 8.0 - edge, 190.0);
    }
    run(&mut world, 1);

    assert!(!world.is_alive(rock));
    assert_eq!(all::<Bounty>(&world).len(), 2);
    assert_eq!(the::<Score>(&world).0, 50);
}

#[test]
fn a_missile_uses_up_stock_and_finds_a_rock_behind_the_ship() {
    let mut world = world();
    let ship = place(&mut world, Blueprint::Ship, 0.0, 0.0);
    let rock = place(&mut world, Blueprint::LargeRock, 150.0, -250.0);
    world.modify(ship, |controls: &mut Controls| controls.secondary = true);
    run(&mut world, 1);
    world.set(ship, Controls::default());
    run(&mut world, 120);

    assert!(!world.is_alive(rock));
    assert_eq!(count(&world, ship, Item::Missile), 3);
}

#[test]
fn a_crate_fills_the_hold_that_feeds_the_wing_cannons() {
    let mut world = world();
    let ship = place(&mut world, Blueprint::Ship, 0.0, 0.0);
    for _ in 0..3 {
        place(&mut world, Blueprint::PlasmaCrate, 0.0, 0.0);
    }
    run(&mut world, 1);
    assert!(all::<Pickup>(&world).is_empty());
    assert_eq!(count(&world, ship, Item::Plasma), 120, "the capacity");

    world.modify(ship, |controls: &mut Controls| controls.primary = true);
    run(&mut world, 1);
    assert_eq!(count(&world, ship, Item::Plasma), 118);
    assert_eq!(all::<Hull>(&world).len(), 4, "the ship and three bolts");
}

#[test]
fn a_shield_takes_one_hit_and_the_next_costs_the_ship_and_its_hold() {
    let mut world = world();
    session::begin(&mut world);
    run(&mut world, 1);
    let ship = all::<Ship>(&world)[0];
    for survives in [true, false] {
        world.remove::<Shielded>(ship);
        place(&mut world, Blueprint::HunterBolt, 0.0, 0.0);
        run(&mut world, 1);
        assert_eq!(world.has::<Shielded>(ship), survives);
        assert_eq!(world.is_alive(ship), survives);
    }
    assert!(all::<Stock>(&world).is_empty());
    assert_eq!(the::<Lives>(&world).0, 2);

    run(&mut world, 100);
    assert_eq!(all::<Ship>(&world).len(), 1);
}

#[test]
fn the_game_is_over_when_the_last_ship_is_lost() {
    let mut world = world();
    session::begin(&mut world);
    run(&mut world, 1);
    world.set(all::<Lives>(&world)[0], Lives(1));
    world.set(all::<Ship>(&world)[0], Hull(0));
    run(&mut world, 101);

    assert_eq!(all::<GameOver>(&world).len(), 1);
    assert!(all::<Ship>(&world).is_empty());
}

#[test]
fn a_clear_field_brings_a_larger_wave_and_points_bring_a_ship() {
    let mut world = world();
    session::begin(&mut world);
    run(&mut world, 101);
    assert_eq!(all::<Bounty>(&world).len(), 4);

    world.set(all::<Score>(&world)[0], Score(10_000));
    for rock in all::<Bounty>(&world) {
        world.destroy(rock);
    }
    run(&mut world, 1);
    assert_eq!((the::<Wave>(&world).0, the::<Lives>(&world).0), (2, 4));
    assert_eq!(all::<Incoming>(&world).len(), 1);
    run(&mut world, 100);
    assert_eq!(all::<Bounty>(&world).len(), 6, "five rocks and a hunter");
}

#[test]
fn a_save_leaves_out_nothing_of_the_game() {
    let mut world = world();
    session::begin(&mut world);
    place(&mut world, Blueprint::Hunter, 300.0, 0.0);
    place(&mut world, Blueprint::MissileCrate, -300.0, 0.0);
    run(&mut world, 90);

    let saved = world.save(SaveFormat::Binary).unwrap();
    assert!(saved.unsaved().is_empty(), "{:?}", saved.unsaved());
    assert_eq!(saved.omitted_edges(), 0);
}
