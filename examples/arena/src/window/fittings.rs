//! The flame, beam, shield and name of each ship. They are children of its twin that only Bevy has.

use bevy::{prelude::*, sprite::Anchor};
use bevy_vecs::prelude::*;

use super::{
    canvas::{Canvas, FINE, NEON, Pen, circle},
    stage::{Easel, PixelSize, label},
};
use crate::protocol::{Beam, Figure, Pilot, Shielded, Ship, Thrusting};

const LASER: &Pen = &[(0.07, 1.0), (0.16, 0.25), (0.5, 0.0)];
const FIRE: Color = Color::srgb_u8(255, 140, 40);

#[derive(Component, Clone, Copy)]
enum Fitting {
    Flame,
    Beam,
    BeamEnd,
    Shield,
    Name,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (fit_out, adjust).chain());
}

fn fit_out(
    mut ships: Inbox<Figure, With<Ship>>,
    world: Res<VecsWorld>,
    mut easel: Easel,
    mut commands: Commands,
) {
    for ship in ships.read().filter(InboxEvent::is_enter) {
        // A slow frame can bring a ship's arrival and its end together.
        let Some(twin) = world.twin(ship.entity) else {
            continue;
        };
        let colour = Color::from(ship.value.colour);
        let mut fit = |fitting: Fitting, canvas: &mut Canvas| {
            commands.spawn((fitting, easel.picture(canvas), ChildOf(twin)));
        };
        let mut canvas = Canvas::default();
        canvas
            .glow(Vec2::NEG_X * 0.6, Vec2::new(1.3, 0.5), FIRE.with_alpha(0.7))
            .glow(Vec2::NEG_X * 0.3, Vec2::new(0.7, 0.22), Color::WHITE);
        fit(Fitting::Flame, &mut canvas);
        canvas.line(Vec2::ZERO, Vec2::X, LASER, colour).line(
            Vec2::ZERO,
            Vec2::X,
            FINE,
            Color::WHITE,
        );
        fit(Fitting::Beam, &mut canvas);
        canvas
            .glow(Vec2::ZERO, Vec2::splat(0.8), colour.with_alpha(0.7))
            .glow(Vec2::ZERO, Vec2::splat(0.3), Color::WHITE);
        fit(Fitting::BeamEnd, &mut canvas);
        let ring: Vec<_> = circle(1.55, 32).collect();
        fit(
            Fitting::Shield,
            canvas.outline(&ring, NEON, colour.with_alpha(0.4)),
        );

        if let Some(pilot) = world
            .parent(ship.entity)
            .and_then(|it| world.get::<Pilot>(it))
        {
            let name = label(&pilot.name, 14.0, colour, Anchor::TOP_CENTER);
            commands.spawn((Fitting::Name, name, ChildOf(twin)));
        }
    }
}

fn adjust(
    mut fittings: Query<(&Fitting, &ChildOf, &mut Transform, &mut Visibility)>,
    ships: Query<(&Twin, &Transform), Without<Fitting>>,
    world: Res<VecsWorld>,
    pixel: Res<PixelSize>,
    time: Res<Time>,
) {
    let flicker = 1.0 + 0.18 * (time.elapsed_secs() * 50.0).sin();
    let behind = |x: f32| Transform::from_xyz(x, 0.0, -1.0);
    let in_front = |x: f32| Transform::from_xyz(x, 0.0, 1.0);

    for (fitting, parent, mut transform, mut visibility) in &mut fittings {
        let Ok((twin, place)) = ships.get(parent.parent()) else {
            continue;
        };
        let ship = twin.entity();
        let beam = world.get::<Beam>(ship).map(|beam| beam.0);
        let placed =
            match fitting {
                Fitting::Flame => (world.has::<Thrusting>(ship))
                    .then(|| behind(-0.5).with_scale(Vec3::new(flicker, 1.0, 1.0))),
                Fitting::Beam => beam
                    .map(|length| behind(Ship::NOSE).with_scale(Vec3::new(length, flicker, 1.0))),
                Fitting::BeamEnd => beam
                    .map(|length| in_front(Ship::NOSE + length).with_scale(Vec3::splat(flicker))),
                Fitting::Shield => world.has::<Shielded>(ship).then(|| in_front(0.0)),
                // The name stays upright and under the ship, however that turns.
                Fitting::Name => Some(Transform {
                    translation: place.rotation.inverse() * Vec3::new(0.0, -1.7, 2.0),
                    rotation: place.rotation.inverse(),
                    scale: Vec3::splat(pixel.0),
                }),
            };
        visibility.set_if_neq(placed.map_or(Visibility::Hidden, |_| Visibility::Inherited));
        *transform = placed.unwrap_or_default();
    }
}
