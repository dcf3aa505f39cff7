//! A small game that keeps state in every place that a resume has to restore.

use std::{fmt::Write, time::Duration};

use bevy_vecs::vecs::{
    Entity, IdPool, IsA, OwnedTarget, Predicate, Relationship, Scene, World, WorldOptions, has,
    phase,
};
use serde::{Deserialize, Serialize};

use super::support::*;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Dice(u64);

/// A digest of every event, in order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History(u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place(pub f32);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Turret;
impl Relationship for Turret {}

fn roll(world: &mut World, sides: u64) -> u64 {
    let next = |dice: &mut Dice| {
        dice.0 = dice.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (dice.0 >> 33) % sides
    };
    world.modify_global(next).unwrap()
}

fn note(world: &mut World, event: u64) {
    world.modify_global(|history: &mut History| {
        history.0 = (history.0 ^ event).wrapping_mul(0x100000001b3);
    });
}

pub fn options() -> WorldOptions {
    let pools = [
        IdPool::bounded(IdPool::COMPONENT, 1, 999),
        IdPool::unbounded(IdPool::ENTITY, 1000).reuse_wait_frames(3),
    ];
    WorldOptions::default().pools(pools).uid_namespace("game")
}

pub fn new_game() -> Box<World> {
    let mut world = World::with_options(options()).unwrap();
    world.module(types);
    start_level(&mut world);
    world
}

pub fn types(world: &mut World) {
    register(world);
    world.component::<Dice>().singleton().saveable("Dice");
    world.component::<History>().singleton().saveable("History");
    world.component::<Place>().saveable("Place");
    (world.relationship::<Turret>().add::<OwnedTarget>()).saveable("Turret");
    (world.component::<Hull>()).on_remove(|world: &mut World, _, hull: &Hull| {
        note(world, hull.0 as u64);
    });
}

pub fn start_level(world: &mut World) -> Scene {
    let level = world.scene("Level");
    level.enter(world, rules).unwrap();
    level
}

pub fn rules(world: &mut World) {
    let design = world.named("Design");
    world.set(design, Paint("grey".into()));
    let veteran = world.named("Veteran");
    let grid = world
        .query("Grid")
        .group_by(|p: &Place| Some(p.0 as i32 / 8));
    let grid = grid.build();
    let weakest = world.query("Weakest").with(!Predicate::from(veteran));
    let weakest = weakest.order_by(|a: &Hull, b: &Hull| a.0.cmp(&b.0)).build();

    // It runs before the writes that it hears of, so its inbox is not empty between frames.
    (world.system("Chronicle").phase(phase::OnLoad))
        .enter(
            |world: &mut World, e: Entity, (hull, aim): (&Hull, Option<&Aim>)| {
                note(
                    world,
                    e.to_bits() ^ (hull.0 as u64) << 1 ^ u64::from(aim.is_some()),
                );
            },
        )
        .update(|world: &mut World, _, hull: &Hull| note(world, 7 ^ hull.0 as u64))
        .exit(|world: &mut World, e: Entity, hull: &Hull| {
            note(world, e.to_bits() ^ hull.0 as u64);
        });
    let slow = world.interval_clock(Duration::from_millis(37)).unwrap();
    let launch = world.system("Launch").tick_source(slow);
    launch.run(move |world: &mut World| {
        let (hull, place) = (2 + roll(world, 9) as i32, roll(world, 40) as f32);
        let ship = world.spawn_with((Hull(hull), Place(place)));
        world.add_target::<IsA>(ship, design);
        let at = weakest.iter(world).last().unwrap_or(ship);
        world.set(ship, Aim { at });
        match roll(world, 6) {
            0 => world.add::<Turret>(ship),
            1 => world.add_key(ship, veteran),
            2 => world.remove::<Paint>(ship),
            3 => world.relate(ship, Tows(hull as u32), at),
            4 => world.add_target::<Sees>(at, ship),
            _ => drop(world.uid(ship)),
        }
    });
    (world.system("Drift")).each(|world: &mut World, e: Entity, place: &mut Place| {
        place.0 = (place.0 + 9.7 * world.delta_secs()) % 40.0;
        world.modified::<Place>(e);
    });
    world.system("Clash").rate(3).run(move |world: &mut World| {
        let cell = roll(world, 5) as i32;
        let crowd = grid.group(world, &cell).map(|group| group.iter(world));
        let crowd: Vec<_> = crowd.into_iter().flatten().collect();
        let victim = weakest.iter(world).next();
        for ship in crowd.into_iter().chain(victim) {
            world.modify(ship, |hull: &mut Hull| hull.0 -= 2);
        }
        let colour = format!(
            "shade {}",
            world.delta().as_millis() + u128::from(world.frame())
        );
        world.set(design, Paint(colour));
    });
    (world
        .system("Sink")
        .phase(phase::PostUpdate)
        .with(has::<Place>()))
    .update(|world: &mut World, e: Entity, hull: &Hull| {
        if hull.0 <= 0 {
            world.destroy(e);
            world.modify_global(|score: &mut Score| score.0 += 1);
        }
    });
}

/// All that can be read of the game, without going through a save.
pub fn state(world: &World) -> String {
    let mut state = format!(
        "frame {} {:?} {:?} {:?}\n",
        world.frame(),
        world.global::<Dice>(),
        world.global::<History>(),
        world.global::<Score>(),
    );
    let veteran = world.find("Veteran").unwrap_or_default();
    for e in world.entities().filter(|&e| !world.is_component(e)) {
        let labels = (world.name(e), world.known_uid(e), world.scene_of(e));
        let values = (
            world.get::<Hull>(e),
            world.get::<Place>(e),
            world.get::<Aim>(e),
            world.get::<Paint>(e).zip(Some(world.owns::<Paint>(e))),
            world.has_key(e, veteran),
        );
        let edges = (
            world.parent(e),
            world.target::<IsA>(e),
            world.target::<Turret>(e),
            world.target::<Tows>(e).zip(world.get::<Tows>(e)),
            world.sources::<Sees>(e).collect::<Vec<_>>(),
        );
        writeln!(state, "{e} {labels:?} {values:?} {edges:?}").unwrap();
    }
    state
}

pub fn play(world: &mut World, frames: usize) {
    for _ in 0..frames {
        step(world);
    }
}
