//! vecs systems move, burn and destroy three ships, while a Bevy system watches their `Transform`s.

use std::time::Duration;

use bevy_app::{App, Last};
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

// Any type is a vecs component. There is nothing to derive.
struct Position(Vec2);
struct Velocity(Vec2);
struct Health(i32);

/// Ships beyond this line take damage.
const FIRE_LINE: f32 = 5.0;

fn gameplay(world: &mut vecs::World) {
    world.system("Fly").each(fly);
    world.system("Burn").with(has::<Health>()).each(burn);
    // `update` is called only for the entities whose `Health` was set.
    world.system("Reap").phase(phase::PostUpdate).update(reap);

    for (name, velocity) in [
        ("Comet", Vec2::new(24.0, 0.0)),
        ("Drifter", Vec2::new(8.0, 4.0)),
        ("Homebody", Vec2::new(0.0, -4.0)),
    ] {
        let ship = world.spawn_with((Position(Vec2::ZERO), Velocity(velocity), Health(10)));
        world.set_name(ship, name);
    }
}

fn fly(world: &mut vecs::World, _: vecs::Entity, (position, velocity): (&mut Position, &Velocity)) {
    position.0 += velocity.0 * world.delta_secs();
}

fn burn(world: &mut vecs::World, ship: vecs::Entity, position: &Position) {
    if position.0.x > FIRE_LINE {
        world.modify(ship, |health: &mut Health| health.0 -= 5);
    }
}

fn reap(world: &mut vecs::World, ship: vecs::Entity, health: &Health) {
    if health.0 <= 0 {
        println!("{} burns up", world.name(ship).unwrap_or("a ship"));
        world.destroy(ship);
    }
}

/// An ordinary Bevy system. Each ship has a *twin*: a Bevy entity with its name and `Transform`.
fn report(twins: Query<(&Name, &Transform)>) {
    let ships = twins.iter().sort::<&Name>();
    let ships = ships.map(|(name, at)| format!("{name} {}", at.translation.truncate()));
    println!("Bevy sees {}", ships.collect::<Vec<_>>().join(", "));
}

fn main() {
    let mut app = App::new();
    app.add_plugins((TimePlugin, VecsPlugin))
        .add_vecs_module(gameplay)
        .project(|position: &Position, transform: &mut Transform| {
            transform.translation = position.0.extend(0.0);
        })
        .add_systems(Last, report);

    // A game would call `app.run()`. These frames are stepped by hand, so that they repeat exactly.
    let frame = Duration::from_millis(250);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
    for _ in 0..5 {
        app.update();
    }
}

// Output:
// Bevy sees Comet [0, 0], Drifter [0, 0], Homebody [0, 0]
// Bevy sees Comet [6, 0], Drifter [2, 1], Homebody [0, -1]
// Comet burns up
// Bevy sees Drifter [4, 2], Homebody [0, -2]
// Bevy sees Drifter [6, 3], Homebody [0, -3]
// Drifter burns up
// Bevy sees Homebody [0, -4]
