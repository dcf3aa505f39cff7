//! In an app, a ship flies through a coin's sensor, and its twin's `Transform` follows it.

use std::time::Duration;

use bevy_app::App;
use bevy_math::Vec2;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;
use bevy_vecs_physics::*;

const PIXELS_PER_METRE: f32 = 32.0;

fn game(world: &mut vecs::World) {
    let ship = world.spawn_with((Body::DYNAMIC, Impulse(Vec2::new(4.0, 0.0))));
    world.spawn_child(ship, (BoxShape::new(0.5, 0.5), Detectable));
    let coin = world.spawn_with((Body::STATIC, Position(Vec2::new(3.0, 0.0))));
    world.spawn_child(
        coin,
        (CircleShape::new(0.25), Sensor, SensorEvents::default()),
    );

    world.system("Collect").phase(phase::OnValidate).update(
        |world: &mut vecs::World, shape: vecs::Entity, events: &SensorEvents| {
            if let Some(coin) = world.parent(shape).filter(|_| !events.begin.is_empty()) {
                println!("collected after {:.1} s", world.now().as_secs_f32());
                world.destroy(coin);
            }
        },
    );
}

fn main() {
    let space = Physics {
        gravity: Vec2::ZERO,
        ..Physics::default()
    };
    let mut app = App::new();
    app.add_plugins((TimePlugin, VecsPlugin.fixed_step()))
        .add_plugins(PhysicsPlugin::new(space).project_poses(PIXELS_PER_METRE))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            10,
        )))
        .add_vecs_module(game);
    for _ in 0..=100 {
        app.update();
    }

    for transform in app.world_mut().query::<&Transform>().iter(app.world()) {
        println!("the ship is drawn at x = {:.0}", transform.translation.x);
    }
}

// Output:
// collected after 0.6 s
// the ship is drawn at x = 126
