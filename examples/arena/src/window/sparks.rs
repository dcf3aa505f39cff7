//! Explosions. The server sends one entity for each, and the client makes up the rest.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_vecs::prelude::*;
use fastrand::Rng;

use super::{
    canvas::{Canvas, NEON, circle},
    stage::{Easel, layer},
};
use crate::protocol::{Blast, Pose};

const FIRE: Color = Color::srgb_u8(255, 190, 110);

#[derive(Component)]
struct Explosion {
    blast: Blast,
    /// It decides the sparks, which are worked out afresh in each frame.
    seed: u64,
    seconds: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (burn, ignite).chain());
}

fn ignite(mut blasts: Inbox<Several<(Blast, Pose)>>, mut easel: Easel, mut commands: Commands) {
    for event in blasts.read().filter(InboxEvent::is_enter) {
        let (blast, pose) = event.value;
        let explosion = Explosion {
            blast,
            seed: event.entity.to_bits(),
            seconds: 0.0,
        };
        let place = Transform::from_translation(pose.position.extend(layer::SPARKS));
        commands.spawn((easel.picture(&mut explosion.draw()), explosion, place));
    }
}

fn burn(
    mut explosions: Query<(Entity, &mut Explosion, &Mesh2d)>,
    time: Res<Time>,
    mut easel: Easel,
    mut commands: Commands,
) {
    for (entity, mut explosion, picture) in &mut explosions {
        explosion.seconds += time.delta_secs();
        if explosion.age() < 1.0 {
            easel.repaint(picture, &mut explosion.draw());
        } else {
            commands.entity(entity).despawn();
        }
    }
}

impl Explosion {
    /// From 0 to 1. A larger explosion lasts longer.
    fn age(&self) -> f32 {
        self.seconds / (0.8 * self.blast.radius.sqrt()).min(1.0)
    }

    fn draw(&self) -> Canvas {
        let (radius, colour) = (self.blast.radius, Color::from(self.blast.colour));
        let left = 1.0 - self.age();
        let reach = (0.2 + 0.8 * (1.0 - left.powi(3))) * (radius + 2.5 * radius.sqrt());

        let mut canvas = Canvas::default();
        let ring: Vec<_> = circle(0.8 * reach, 32).collect();
        canvas
            .glow(
                Vec2::ZERO,
                Vec2::splat(0.8 * reach),
                FIRE.with_alpha(0.8 * left.powi(5)),
            )
            .outline(&ring, NEON, colour.with_alpha(0.6 * left.powi(4)));

        let mut rng = Rng::with_seed(self.seed);
        for _ in 0..(24.0 * radius.sqrt()) as u32 {
            let way = Vec2::from_angle(TAU * rng.f32());
            let head = way * reach * (0.3 + rng.f32());
            let colour = colour.mix(&FIRE, rng.f32()).with_alpha(left);
            canvas.blend([
                (head + way.perp() * 0.06, colour),
                (head * (1.0 - 0.4 * left), colour.with_alpha(0.0)),
                (head - way.perp() * 0.06, colour),
            ]);
        }
        canvas
    }
}
