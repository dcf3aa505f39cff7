//! Gives the twin of each [`Figure`] a mesh, at its [`Pose`].

use bevy::{ecs::world::DeferredWorld, prelude::*};
use bevy_vecs::prelude::*;

use super::{
    canvas::{Canvas, NEON},
    stage::{Inks, layer},
};
use crate::protocol::{Figure, Hull, Pose, Shape};

const FLASH_SECONDS: f32 = 0.07;

/// The time until which a figure is lit by a blow.
#[derive(Component)]
struct Flashing(f32);

type Ink = MeshMaterial2d<ColorMaterial>;

pub fn plugin(app: &mut App) {
    app.project_bundle(picture)
        .project(|pose: &Pose, transform: &mut Transform| {
            transform.translation = pose.position.extend(layer::FIGURES);
            transform.rotation = Quat::from_rotation_z(pose.heading);
        })
        .add_inbox_events::<Hull, ()>()
        .add_observer(flash)
        .add_systems(Update, end_flashes);
}

fn picture(figure: &Figure, bevy: &mut DeferredWorld) -> (Mesh2d, Ink) {
    let colour = Color::from(figure.colour);
    let mut canvas = Canvas::default();
    match &figure.shape {
        Shape::Solid(corners) => {
            facets(&mut canvas, corners, colour).outline(corners, NEON, colour)
        }
        Shape::Loop(corners) => canvas.outline(corners, NEON, colour),
        Shape::Streak(length) => canvas
            .glow(
                Vec2::NEG_X * 0.3,
                Vec2::new(0.9, 0.45),
                colour.with_alpha(0.35),
            )
            .blend([
                (Vec2::Y * 0.11, colour),
                (Vec2::NEG_X * length, colour.with_alpha(0.0)),
                (Vec2::NEG_Y * 0.11, colour),
            ])
            .glow(Vec2::ZERO, Vec2::new(0.3, 0.16), Color::WHITE),
    };
    let mesh = bevy.resource_mut::<Assets<Mesh>>().add(canvas.finish());
    let ink = bevy.resource::<Inks>().plain.clone();
    (Mesh2d(mesh), MeshMaterial2d(ink))
}

/// Fills a polygon as a cut stone: a flat top, and a sloping face along each edge.
fn facets<'a>(canvas: &'a mut Canvas, corners: &[Vec2], colour: Color) -> &'a mut Canvas {
    const TOP: f32 = 0.5;
    let shade = |light: f32| Color::from((colour.to_linear() * light).with_alpha(1.0));
    for (&a, &b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let facing = (b - a).normalize_or_zero().dot(Vec2::new(-0.6, -0.8)) / 2.0 + 0.5;
        canvas
            .fill(
                [a, b, b * TOP, a * TOP],
                shade(0.025 + 0.2 * facing * facing),
            )
            .fill([a * TOP, b * TOP, Vec2::ZERO], shade(0.09));
    }
    canvas
}

fn flash(blow: On<Updated<Hull>>, time: Res<Time>, inks: Res<Inks>, mut commands: Commands) {
    let until = Flashing(time.elapsed_secs() + FLASH_SECONDS);
    commands
        .entity(blow.twin)
        .try_insert((until, MeshMaterial2d(inks.flash.clone())));
}

fn end_flashes(
    mut flashing: Query<(Entity, &Flashing, &mut Ink)>,
    time: Res<Time>,
    inks: Res<Inks>,
    mut commands: Commands,
) {
    for (twin, until, mut ink) in &mut flashing {
        if time.elapsed_secs() > until.0 {
            ink.0 = inks.plain.clone();
            commands.entity(twin).remove::<Flashing>();
        }
    }
}
