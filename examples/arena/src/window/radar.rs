//! A map of the field that shows all that this client has been sent, and so shows its view.

use bevy::{prelude::*, sprite::Anchor};
use bevy_vecs::prelude::*;

use super::{
    canvas::Canvas,
    stage::{BACKING, BRIGHT, Easel, FAINT, OwnShip, Pinned},
};
use crate::{
    field::{self, CELLS, HALF_SIZE},
    protocol::{Figure, Hull, Ship},
};

/// The side of the map, in pixels.
const SIZE: f32 = 150.0;

#[derive(Component)]
struct Radar;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, redraw);
}

fn spawn(mut commands: Commands, mut easel: Easel) {
    let picture = easel.picture(&mut cells(Vec2::ZERO));
    let map = (Radar, picture, Transform::from_xyz(-SIZE, 0.0, 0.0));
    commands.spawn((Pinned(Anchor::BOTTOM_RIGHT), children![map]));
}

fn redraw(
    radar: Single<&Mesh2d, With<Radar>>,
    camera: Single<&Transform, With<Camera>>,
    twins: Query<(&Twin, &Transform, Has<OwnShip>)>,
    world: Res<VecsWorld>,
    mut easel: Easel,
) {
    let mut canvas = cells(camera.translation.xy());
    for (twin, transform, is_own) in &twins {
        let entity = twin.entity();
        let Some(figure) = world
            .get::<Figure>(entity)
            .filter(|_| world.has::<Hull>(entity))
        else {
            continue;
        };
        let at = (transform.translation.xy() + HALF_SIZE) / (2.0 * HALF_SIZE) * SIZE;
        if is_own {
            canvas.rectangle(at - 4.0, at + 4.0, BRIGHT);
        }
        let size = if world.has::<Ship>(entity) { 2.5 } else { 1.0 };
        canvas.rectangle(at - size, at + size, figure.colour.into());
    }
    easel.repaint(&radar, &mut canvas);
}

/// The grid, with the cells around `ship` lit.
fn cells(ship: Vec2) -> Canvas {
    let side = SIZE / CELLS as f32;
    let mut canvas = Canvas::default();
    canvas.rectangle(Vec2::splat(-3.0), Vec2::splat(SIZE + 3.0), BACKING);
    let lit = field::cells_around(field::cell_at(ship));
    for (cell, alpha) in field::cells()
        .map(|it| (it, 0.02))
        .chain(lit.map(|it| (it, 0.06)))
    {
        let corner = cell.as_vec2() * side;
        canvas.rectangle(corner + 1.0, corner + side - 1.0, FAINT.with_alpha(alpha));
    }
    canvas
}
