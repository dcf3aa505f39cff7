//! Draws each vecs [`Figure`] on its twin, as glowing lines.

use std::f32::consts::TAU;

use bevy::ecs::query::QueryData;
use fastrand::Rng;

use super::{pipeline::Overlay, prelude::*, stage::Shake};
use crate::{
    components::{Bubble, Figure, Flame, Hull, Lifetime, Mount, Shape, Shielded},
    rules::{arena, flight::Thrusting, motion::Pose},
    screens::Play,
};

/// Anything with a lifetime fades out over this share of it.
const FADE: f32 = 0.4;
const FLASH_SECONDS: f32 = 0.2;
const FLASH_COLOUR: Color = Color::srgb_u8(255, 120, 70);

#[derive(Component, Clone, Default, PartialEq)]
#[require(Transform)]
struct Picture(Figure);

/// From 0 to 1 over a [`Lifetime`].
#[derive(Component, Clone, Default, PartialEq)]
struct Age(f32);

#[derive(Component, Default)]
struct Unlit;

/// The time of the last blow to the hull.
#[derive(Component)]
struct Struck(f32);

#[derive(QueryData)]
struct Drawable {
    twin: &'static Twin,
    picture: &'static Picture,
    transform: &'static GlobalTransform,
    age: Option<&'static Age>,
    struck: Option<&'static Struck>,
}

/// The wide, faint line around each thin one.
#[derive(GizmoConfigGroup, Default, Reflect)]
struct Glow;

pub fn plugin(app: &mut App) {
    let cold_flame = has::<Flame>() & !vecs::parent(has::<Thrusting>());
    let idle_bubble = has::<Bubble>() & !vecs::parent(has::<Shielded>());
    app.project(|figure: &Figure, picture: &mut Picture| picture.0.clone_from(figure))
        .project(|it: &Pose, to: &mut Transform| *to = transform(it.position, it.heading))
        .project(|it: &Mount, to: &mut Transform| *to = transform(it.offset, it.angle))
        .project(|it: &Lifetime, age: &mut Age| age.0 = it.age as f32 / it.ticks.max(1) as f32)
        .mirror_hierarchy::<vecs::ChildOf>()
        .mirror_predicate::<Unlit>(cold_flame | idle_bubble)
        .add_inbox_events::<Hull, ()>()
        .add_observer(flinch)
        .insert_gizmo_config(Glow, line_of_width(7.0))
        .insert_gizmo_config(DefaultGizmoConfigGroup, line_of_width(2.0))
        .add_systems(PostUpdate, draw.after(TransformSystems::Propagate));
}

fn transform(position: Vec2, angle: f32) -> Transform {
    Transform::from_translation(position.extend(0.0)).with_rotation(Quat::from_rotation_z(angle))
}

fn line_of_width(width: f32) -> GizmoConfig {
    let mut config = GizmoConfig::default();
    config.line.width = width;
    config
}

fn flinch(blow: On<Updated<Hull>>, time: Res<Time<Real>>, mut commands: Commands) {
    commands
        .entity(blow.twin)
        .insert(Struck(time.elapsed_secs()));
}

fn draw(
    pictures: Query<Drawable, Without<Unlit>>,
    (play, overlay): (Option<Res<State<Play>>>, Res<State<Overlay>>),
    (shake, time): (Res<Shake>, Res<Time<Real>>),
    (mut lines, mut glow): (Gizmos, Gizmos<Glow>),
    mut points: Local<Vec<Vec2>>,
) {
    // Gizmos are drawn over text, so they make way for it.
    let is_in_front = play.is_some_and(|it| *it == Play::Running) && *overlay == Overlay::Hidden;
    let brightness = if is_in_front { 1.0 } else { 0.12 };
    let shake = shake.offset(time.elapsed_secs());

    for it in &pictures {
        let Picture(figure) = it.picture;
        let age = it.age.map_or(0.0, |age| age.0);
        let alpha = brightness * ((1.0 - age) / FADE).clamp(0.0, 1.0);
        let (red, green, blue) = figure.colour;
        let calm = it
            .struck
            .map_or(1.0, |at| (time.elapsed_secs() - at.0) / FLASH_SECONDS);
        let colour = FLASH_COLOUR.mix(&Color::srgb_u8(red, green, blue), calm.min(1.0));
        for shape in &figure.shapes {
            points.clear();
            trace(shape, it.twin.entity(), age, &mut points);
            for point in &mut *points {
                *point = it.transform.transform_point(point.extend(0.0)).truncate();
            }
            for shift in shifts(&points) {
                let strip = || points.iter().map(|point| point + shift + shake);
                glow.linestrip_2d(strip(), colour.with_alpha(alpha * 0.06));
                lines.linestrip_2d(strip(), colour.with_alpha(alpha));
            }
        }
    }
}

/// Lists the points of one line strip.
fn trace(shape: &Shape, entity: vecs::Entity, age: f32, points: &mut Vec<Vec2>) {
    let spokes = |n: u8| (0..n).map(move |i| Vec2::from_angle(TAU * f32::from(i) / f32::from(n)));
    match shape {
        Shape::Line(corners) => return points.extend(corners),
        Shape::Loop(corners) => points.extend(corners),
        Shape::Circle(radius) => points.extend(spokes(28).map(|spoke| spoke * radius)),
        Shape::Ripple(radius) => points.extend(spokes(40).map(|spoke| spoke * radius * age.sqrt())),
        Shape::Rock { radius, centre } => {
            let mut rng = Rng::with_seed(entity.to_bits() ^ u64::from(radius.to_bits()));
            let corners = spokes((6.0 + radius / 6.0) as u8);
            points.extend(corners.map(|it| centre + it * radius * (0.72 + 0.38 * rng.f32())));
        }
    }
    let first = points.first().copied();
    points.extend(first);
}

/// Where to draw a strip: in place, and again beyond each edge of the field that it crosses.
fn shifts(points: &[Vec2]) -> impl Iterator<Item = Vec2> + use<> {
    let outermost =
        |so_far: Vec2, &it: &Vec2| Vec2::select(it.abs().cmpgt(so_far.abs()), it, so_far);
    let reach = points.iter().fold(Vec2::ZERO, outermost);
    let across = -(reach / arena::SIZE).round() * arena::SIZE;
    let sides = |shift: f32| {
        [Some(0.0), (shift != 0.0).then_some(shift)]
            .into_iter()
            .flatten()
    };
    sides(across.x).flat_map(move |x| sides(across.y).map(move |y| Vec2::new(x, y)))
}
