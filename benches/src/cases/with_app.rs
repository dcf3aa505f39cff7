//! What the sides that time whole frames of an `App` have in common.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use bevy_vecs::{VecsPlugin, VecsWorld};

use crate::checksum::Checksum;
use crate::components::Position;
use crate::crowd;

/// 1/64 s, which a float holds exactly.
const FRAME: Duration = Duration::from_micros(15_625);

/// An app with a manual clock and a crowded world.
pub fn native() -> App {
    let mut app = App::new();
    crowd::fill_bevy(app.world_mut());
    app.add_plugins(TimePlugin)
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app
}

/// The same with the plugin, whose world is crowded too.
pub fn with_plugin() -> App {
    let mut app = native();
    app.add_plugins(VecsPlugin.panic_on_error());
    crowd::fill_vecs(&mut app.world_mut().resource_mut::<VecsWorld>());
    app
}

/// Completes the set-up, and runs the first frame. With two cores, one thread is the faster way
/// to run systems as short as these.
pub fn started(mut app: App) -> App {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app.finish();
    app.cleanup();
    app.update();
    app
}

pub fn project(position: &Position, transform: &mut Transform) {
    transform.translation.x = position.x;
    transform.translation.y = position.y;
}

pub fn transforms(app: &mut App) -> Checksum {
    let world = app.world_mut();
    let mut transforms = world.query::<&Transform>();
    let translations = transforms.iter(world).map(|t| t.translation.to_array());
    Checksum::of(translations.map(|xyz| xyz.map(f32::to_bits)))
}

/// Each child's translation with its parent's.
pub fn families(app: &mut App) -> Checksum {
    let world = app.world_mut();
    let bits = |transform: &Transform| transform.translation.to_array().map(f32::to_bits);
    let mut children = world.query::<(&Transform, &ChildOf)>();
    let pairs = children.iter(world);
    Checksum::of(pairs.map(|(child, of)| (bits(child), world.get(of.parent()).map(bits))))
}
