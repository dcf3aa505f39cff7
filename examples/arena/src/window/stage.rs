//! The camera, the sky behind the field, and what all pictures and text have in common.

use bevy::{camera::ScalingMode, ecs::system::SystemParam, prelude::*, sprite::Anchor};
use bevy_vecs::prelude::*;
use fastrand::Rng;

use super::canvas::{Canvas, FINE};
use crate::{
    field::{CELL_SIZE, CELLS, HALF_SIZE},
    protocol::{Colour, own_ship},
};

pub const BRIGHT: Color = Color::srgb_u8(225, 240, 255);
pub const FAINT: Color = Color::srgb_u8(125, 145, 190);
/// What the score table and the radar are drawn on.
pub const BACKING: Color = Color::srgba(0.0, 0.0, 0.0, 0.96);

/// The longer side of the picture, in metres. It leaves room for a large rock, so that nothing is seen
/// to enter or leave the view.
const SIGHT: f32 = 2.0 * (CELL_SIZE - 3.5);
/// Between the HUD and the edge of the window, in pixels.
const MARGIN: f32 = 22.0;

/// The depth of each kind of picture, from back to front.
pub mod layer {
    pub const SKY: f32 = -10.0;
    pub const GRID: f32 = -5.0;
    pub const FIGURES: f32 = 0.0;
    pub const SPARKS: f32 = 5.0;
    pub const HUD: f32 = 10.0;
}

/// On the twin of the ship that this client flies.
#[derive(Component, Default)]
pub struct OwnShip;

/// Pins an entity to a corner, the middle of an edge or the centre of the window. Its children are
/// measured in pixels.
#[derive(Component)]
#[require(Transform, Visibility)]
pub struct Pinned(pub Anchor);

/// The metres that one pixel covers.
#[derive(Resource, Default)]
pub struct PixelSize(pub f32);

/// The share of the camera's motion that a far thing seems to follow.
#[derive(Component)]
struct Parallax(f32);

/// The materials. Colours are in the meshes, so nearly everything shares the first.
#[derive(Resource)]
pub struct Inks {
    pub plain: Handle<ColorMaterial>,
    pub flash: Handle<ColorMaterial>,
}

/// Turns what is on a [`Canvas`] into components.
#[derive(SystemParam)]
pub struct Easel<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    inks: Res<'w, Inks>,
}

impl Easel<'_> {
    pub fn picture(&mut self, canvas: &mut Canvas) -> (Mesh2d, MeshMaterial2d<ColorMaterial>) {
        let mesh = self.meshes.add(canvas.finish());
        (Mesh2d(mesh), MeshMaterial2d(self.inks.plain.clone()))
    }

    pub fn repaint(&mut self, picture: &Mesh2d, canvas: &mut Canvas) {
        if let Some(mut mesh) = self.meshes.get_mut(picture) {
            *mesh = canvas.finish();
        }
    }
}

impl From<Colour> for Color {
    fn from(Colour(red, green, blue): Colour) -> Self {
        Self::srgb_u8(red, green, blue)
    }
}

pub fn plugin(app: &mut App) {
    let mut materials = app.world_mut().resource_mut::<Assets<ColorMaterial>>();
    let mut ink = |color| materials.add(ColorMaterial { color, ..default() });
    let inks = Inks {
        plain: ink(Color::WHITE),
        flash: ink(Color::linear_rgb(5.0, 3.0, 2.0)),
    };
    app.insert_resource(inks)
        .insert_resource(ClearColor(Color::srgb_u8(5, 7, 18)))
        .init_resource::<PixelSize>()
        .mirror_predicate::<OwnShip>(own_ship())
        .add_systems(Startup, (spawn_camera, spawn_sky, spawn_grid))
        .add_systems(Update, (follow_ship, (shift_sky, pin)).chain());
}

/// Text of a height in pixels.
pub fn label(text: &str, size: f32, colour: Color, anchor: Anchor) -> impl Bundle + use<> {
    (
        Text2d::new(text),
        TextFont::from_font_size(size),
        TextColor(colour),
        anchor,
    )
}

fn spawn_camera(mut commands: Commands) {
    let projection = OrthographicProjection {
        scaling_mode: ScalingMode::AutoMax {
            max_width: SIGHT,
            max_height: SIGHT,
        },
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((Camera2d, Projection::from(projection), Msaa::Off));
}

fn spawn_sky(mut commands: Commands, mut easel: Easel) {
    let mut rng = Rng::with_seed(5);
    let mut canvas = Canvas::default();
    for (parallax, clouds, stars, size) in [(0.85, 16, 700, 0.06), (0.6, 0, 320, 0.1)] {
        let reach = HALF_SIZE * (1.0 - parallax) + SIGHT / 2.0;
        let place = |rng: &mut Rng| (Vec2::new(rng.f32(), rng.f32()) * 2.0 - 1.0) * reach;
        for _ in 0..clouds {
            let colour = Color::hsla(200.0 + 100.0 * rng.f32(), 0.8, 0.4, 0.07);
            canvas.glow(
                place(&mut rng),
                Vec2::splat(10.0 + 12.0 * rng.f32()),
                colour,
            );
        }
        for _ in 0..stars {
            let colour = Color::hsla(
                190.0 + 70.0 * rng.f32(),
                0.8,
                0.85,
                0.1 + 0.8 * rng.f32().powi(2),
            );
            canvas.glow(place(&mut rng), Vec2::splat(size), colour);
        }
        let depth = Transform::from_xyz(0.0, 0.0, layer::SKY - parallax);
        commands.spawn((easel.picture(&mut canvas), depth, Parallax(parallax)));
    }
}

/// Draws the borders of the cells that the server sorts entities into.
fn spawn_grid(mut commands: Commands, mut easel: Easel) {
    let mut canvas = Canvas::default();
    for index in 1..CELLS {
        let from = Vec2::new(index as f32 * CELL_SIZE - HALF_SIZE, -HALF_SIZE);
        let to = from.with_y(HALF_SIZE);
        let colour = FAINT.with_alpha(0.05);
        canvas
            .line(from, to, FINE, colour)
            .line(from.yx(), to.yx(), FINE, colour);
    }
    let depth = Transform::from_xyz(0.0, 0.0, layer::GRID);
    commands.spawn((easel.picture(&mut canvas), depth));
}

fn follow_ship(
    ship: Single<&Transform, With<OwnShip>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<OwnShip>)>,
) {
    camera.translation = ship.translation.with_z(0.0);
}

fn shift_sky(
    camera: Single<&Transform, (With<Camera>, Without<Parallax>)>,
    mut skies: Query<(&mut Transform, &Parallax)>,
) {
    for (mut sky, parallax) in &mut skies {
        sky.translation = (camera.translation * parallax.0).with_z(sky.translation.z);
    }
}

fn pin(
    window: Single<&Window>,
    camera: Single<&Transform, (With<Camera>, Without<Pinned>)>,
    mut pinned: Query<(&mut Transform, &Pinned)>,
    mut pixel: ResMut<PixelSize>,
) {
    pixel.0 = SIGHT / window.size().max_element().max(1.0);
    for (mut transform, Pinned(anchor)) in &mut pinned {
        let offset = anchor.as_vec() * (window.size() - 2.0 * MARGIN) * pixel.0;
        transform.translation = camera.translation + offset.extend(layer::HUD);
        transform.scale = Vec2::splat(pixel.0).extend(1.0);
    }
}
