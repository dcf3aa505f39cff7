//! Two vecs components write one `Transform`, and a third builds the entity's picture.

use bevy_app::{App, Last};
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_math::{Vec2, Vec3};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

struct Position(Vec2);
struct Size(f32);

#[derive(Clone, PartialEq)]
struct Polygon {
    sides: u32,
}

/// These two stand in for `Assets<Mesh>` and `Mesh2d`.
#[derive(Resource, Default)]
struct Meshes(Vec<String>);
#[derive(Component)]
struct Picture(usize);

fn build_picture(polygon: &Polygon, bevy: &mut DeferredWorld) -> Picture {
    println!("building a mesh");
    let mut meshes = bevy.resource_mut::<Meshes>();
    meshes.0.push(format!("{}-gon", polygon.sides));
    Picture(meshes.0.len() - 1)
}

fn draw(twin: Single<(&Transform, Option<&Picture>)>, meshes: Res<Meshes>) {
    let (at, picture) = *twin;
    let mesh = picture.map_or("nothing", |picture| &meshes.0[picture.0]);
    println!("{mesh} at {}, size {}", at.translation, at.scale.x);
}

fn main() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin)
        .init_resource::<Meshes>()
        .project(|at: &Position, transform: &mut Transform| {
            transform.translation = at.0.extend(0.0)
        })
        .project(|size: &Size, transform: &mut Transform| transform.scale = Vec3::splat(size.0))
        .project_bundle(build_picture)
        .add_systems(Last, draw);

    let mut world = app.world_mut().resource_mut::<VecsWorld>();
    let rock = world.spawn_with((Position(Vec2::X), Size(2.0), Polygon { sides: 5 }));
    let mut frame = |write: &dyn Fn(&mut vecs::World)| {
        write(&mut app.world_mut().resource_mut::<VecsWorld>());
        app.update();
    };
    frame(&|_| {});
    frame(&|world| world.set(rock, Size(3.0)));
    // An equal value builds nothing.
    frame(&|world| world.set(rock, Polygon { sides: 5 }));
    frame(&|world| world.set(rock, Polygon { sides: 7 }));
    frame(&|world| world.remove::<Polygon>(rock));
}

// Output:
// building a mesh
// 5-gon at [1, 0, 0], size 2
// 5-gon at [1, 0, 0], size 3
// 5-gon at [1, 0, 0], size 3
// building a mesh
// 7-gon at [1, 0, 0], size 3
// nothing at [1, 0, 0], size 3
