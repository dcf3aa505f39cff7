//! A game with no window that answers the remote protocol on 127.0.0.1:15702.
//!
//! ```sh
//! cargo run -p bevy_vecs_inspector --features remote --example serve
//! curl 127.0.0.1:15702 -d '{"jsonrpc": "2.0", "id": 1, "method": "vecs.query",
//!   "params": {"data": {"components": ["Hull"]}}}'
//! ```

use std::time::Duration;

use bevy_app::{App, ScheduleRunnerPlugin, TaskPoolPlugin};
use bevy_reflect::Reflect;
use bevy_remote::{RemotePlugin, http::RemoteHttpPlugin};
use bevy_vecs::{prelude::*, vecs::ReflectVecsComponent};
use bevy_vecs_inspector::VecsRemotePlugin;

#[derive(Clone, Default, Reflect)]
#[reflect(VecsComponent)]
struct Hull {
    points: u32,
}

fn game(world: &mut vecs::World) {
    let report = |hull: &Hull| println!("the hull is at {}", hull.points);
    world.system("Report").update(report);
    let ship = world.entity().name("ship").set(Hull { points: 10 }).id();
    println!("the ship is {ship}");
}

fn main() {
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(16));
    App::new()
        .add_plugins((TaskPoolPlugin::default(), runner, VecsPlugin))
        .add_plugins((RemotePlugin::default(), RemoteHttpPlugin::default()))
        .add_plugins(VecsRemotePlugin)
        .register_type::<Hull>()
        .add_vecs_module(game)
        .run();
}
