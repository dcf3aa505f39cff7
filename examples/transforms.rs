//! Owning is not drawing: only the relationship that is mirrored carries transforms along.

use bevy_app::{App, Last};
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

struct X(f32);

/// Unlike a child, a source of this relationship outlives its target.
#[derive(Default)]
struct MountedOn;
impl vecs::Relationship for MountedOn {}

fn tank(world: &mut vecs::World) {
    let hull = world.entity().name("hull").set(X(10.0)).id();
    let turret = world.entity().name("turret").set(X(1.0)).id();
    world.set_target::<MountedOn>(turret, hull);
    world.entity().name("shell").set(X(50.0)).child_of(hull);

    world.system("Drive").run(move |world| match world.frame() {
        1 => {}
        2 => world.set(hull, X(20.0)),
        _ => world.destroy(hull),
    });
}

fn report(twins: Query<(&Name, &GlobalTransform)>) {
    let twins = twins.iter().sort::<&Name>();
    let places = twins.map(|(name, at)| format!("{name} {}", at.translation().x));
    println!("{}", places.collect::<Vec<_>>().join(", "));
}

fn main() {
    let mut app = App::new();
    app.add_plugins((TransformPlugin, VecsPlugin))
        .add_vecs_module(tank)
        .project(|x: &X, transform: &mut Transform| transform.translation.x = x.0)
        .mirror_hierarchy::<MountedOn>()
        .add_systems(Last, report);
    for _ in 0..3 {
        app.update();
    }
}

// Output:
// hull 10, shell 50, turret 11
// hull 20, shell 50, turret 21
// turret 1
