//! The camera, the stars behind the field, and what all text has in common.

use bevy::{
    camera::{ScalingMode, Viewport},
    sprite::Anchor,
};
use fastrand::Rng;

use super::prelude::*;
use crate::{components::Quake, rules::arena};

pub const BRIGHT: Color = Color::srgb_u8(225, 240, 255);
pub const FAINT: Color = Color::srgb_u8(135, 155, 195);
pub const ACCENT: Color = Color::srgb_u8(110, 240, 255);

/// Between text and the edge of the field.
const MARGIN: f32 = 24.0;
const STARS: usize = 180;
/// In pixels a second, for the nearest.
const STAR_DRIFT: Vec2 = Vec2::new(-6.0, -2.0);

/// How far the field is being thrown about, in pixels. Text stays still.
#[derive(Resource, Default)]
pub struct Shake(f32);

impl Shake {
    pub fn offset(&self, seconds: f32) -> Vec2 {
        Vec2::from_angle(seconds * 130.0) * self.0
    }
}

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(5, 7, 18)))
        .init_resource::<Shake>()
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, (fit_viewport, draw_stars, shake));
}

/// Text, `drop` pixels below a corner, the middle of an edge, or the centre of the field.
pub fn label(
    text: &str,
    size: f32,
    colour: Color,
    anchor: Anchor,
    drop: f32,
) -> impl Bundle + use<> {
    let place = anchor.as_vec() * (arena::SIZE - 2.0 * MARGIN) - Vec2::Y * drop;
    (
        Text2d::new(text),
        TextFont::from_font_size(size),
        TextColor(colour),
        anchor,
        Transform::from_translation(place.extend(1.0)),
    )
}

fn spawn_camera(mut commands: Commands) {
    let whole_field = OrthographicProjection {
        scaling_mode: ScalingMode::AutoMin {
            min_width: arena::SIZE.x,
            min_height: arena::SIZE.y,
        },
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((Camera2d, Projection::from(whole_field)));
}

/// Cuts the picture to the field, so that what wraps around an edge is not seen beyond it.
fn fit_viewport(window: Single<&Window>, mut camera: Single<&mut Camera>) {
    let room = window.physical_size();
    let scale = (room.as_vec2() / arena::SIZE).min_element();
    let size = (arena::SIZE * scale).as_uvec2().min(room);
    // A minimised window has no room at all.
    camera.viewport = (size.min_element() > 0).then(|| Viewport {
        physical_position: (room - size) / 2,
        physical_size: size,
        ..default()
    });
}

/// The seed is the same in each frame, and so are the stars.
fn draw_stars(mut gizmos: Gizmos, time: Res<Time>) {
    let mut rng = Rng::with_seed(1);
    for _ in 0..STARS {
        let nearness = rng.f32().powi(3);
        let start = Vec2::new(rng.f32(), rng.f32()) * arena::SIZE;
        let place = arena::wrap(start + STAR_DRIFT * nearness * time.elapsed_secs());
        let colour = Color::hsla(190.0 + 60.0 * rng.f32(), 0.8, 0.85, 0.03 + 0.4 * nearness);
        gizmos.ray_2d(place, Vec2::X * 2.0, colour);
    }
}

fn shake(mut quakes: Inbox<Quake>, mut shake: ResMut<Shake>, time: Res<Time>) {
    shake.0.smooth_nudge(&0.0, 9.0, time.delta_secs());
    for quake in quakes.read().filter(InboxEvent::is_enter) {
        shake.0 = shake.0.max(quake.value.0);
    }
}
