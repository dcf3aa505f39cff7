//! The score table, the gauges and the notices. The table is laid out again only when vecs announces a
//! change.

use bevy::{
    prelude::*,
    sprite::Anchor,
    text::{TextBounds, TextLayoutInfo},
};
use bevy_vecs::prelude::*;

use super::{
    canvas::Canvas,
    stage::{BACKING, BRIGHT, Easel, FAINT, OwnShip, Pinned, label},
};
use crate::{
    client::{ClientPlugin, Standing},
    protocol::{Charge, Hull, Pilot, Score, Ship, score_table},
};

const KEYS: &str = "ARROWS fly   SPACE cannon   X laser";
/// In pixels.
const GAUGE_SIZE: Vec2 = Vec2::new(170.0, 8.0);
/// Between the table and the edge of its backing, in pixels.
const PADDING: f32 = 8.0;

#[derive(Component)]
struct Table;

/// A unit square behind the table, which keeps what flies past from being mixed up with it.
#[derive(Component)]
struct Backing;

#[derive(Component)]
struct Notice;

#[derive(Component, Clone, Copy)]
enum Gauge {
    Hull,
    Laser,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(
        Update,
        (
            list_scores,
            fit_backing,
            fill_gauges,
            post_notice,
            wrap_notice,
        ),
    );
}

fn spawn(mut commands: Commands, mut easel: Easel) {
    let heading = row("PILOT", "SCORE", "KILLS", "LOST");
    let table = (Table, label(&heading, 15.0, FAINT, Anchor::TOP_RIGHT));
    let square = easel.picture(Canvas::default().rectangle(Vec2::NEG_ONE, Vec2::ZERO, BACKING));
    let backing = (Backing, square, Transform::from_xyz(PADDING, PADDING, -1.0));
    commands.spawn((Pinned(Anchor::TOP_RIGHT), children![backing, table]));
    let keys = label(KEYS, 14.0, FAINT, Anchor::TOP_LEFT);
    commands.spawn((Pinned(Anchor::TOP_LEFT), children![keys]));
    let notice = (
        Notice,
        label("", 20.0, BRIGHT, Anchor::CENTER),
        TextLayout::justify(Justify::Center),
        Transform::from_xyz(0.0, 120.0, 0.0),
    );
    commands.spawn((Pinned(Anchor::CENTER), children![notice]));

    let mut corner = commands.spawn(Pinned(Anchor::BOTTOM_LEFT));
    for (gauge, name, colour, y) in [
        (Gauge::Hull, "HULL", Color::srgb_u8(110, 255, 160), 24.0),
        (Gauge::Laser, "LASER", Color::srgb_u8(110, 220, 255), 0.0),
    ] {
        let mut bar =
            |colour| easel.picture(Canvas::default().rectangle(Vec2::ZERO, GAUGE_SIZE, colour));
        let name = label(name, 14.0, FAINT, Anchor::BOTTOM_LEFT);
        corner
            .with_child((name, Transform::from_xyz(0.0, y - 5.0, 0.0)))
            .with_child((
                bar(colour.with_alpha(0.04)),
                Transform::from_xyz(56.0, y, 0.0),
            ))
            .with_child((gauge, bar(colour), Transform::from_xyz(56.0, y, 1.0)));
    }
}

fn row<T: std::fmt::Display>(name: &str, points: T, kills: T, deaths: T) -> String {
    format!("{name:12} {points:>6} {kills:>6} {deaths:>5}")
}

fn list_scores(
    mut changes: Inbox<Several<(Pilot, Score)>>,
    table: Single<Entity, With<Table>>,
    world: Res<VecsWorld>,
    mut commands: Commands,
) {
    if changes.read().count() == 0 {
        return;
    }
    let mut table = commands.entity(*table);
    table.despawn_children();
    for (pilot, score) in score_table(&world) {
        let row = row(&pilot.name, score.points, score.kills, score.deaths);
        table.with_child((
            TextSpan(format!("\n{row}")),
            TextFont::from_font_size(15.0),
            TextColor(pilot.colour.into()),
        ));
    }
}

fn fit_backing(
    table: Single<&TextLayoutInfo, With<Table>>,
    mut backing: Single<&mut Transform, With<Backing>>,
) {
    // Text that has yet to be laid out has no scale factor.
    if table.scale_factor > 0.0 {
        backing.scale = (table.size / table.scale_factor + 2.0 * PADDING).extend(1.0);
    }
}

fn fill_gauges(
    ship: Option<Single<&Twin, With<OwnShip>>>,
    world: Res<VecsWorld>,
    mut gauges: Query<(&Gauge, &mut Transform)>,
) {
    let share = |part: u8, whole: u8| f32::from(part) / f32::from(whole);
    for (gauge, mut bar) in &mut gauges {
        let level = ship.as_ref().and_then(|ship| match gauge {
            Gauge::Hull => Some(share(world.get::<Hull>(ship.entity())?.0, Ship::HULL.0)),
            Gauge::Laser => Some(share(world.get::<Charge>(ship.entity())?.0, Charge::FULL.0)),
        });
        bar.scale.x = level.unwrap_or(0.0);
    }
}

fn post_notice(
    ship: Query<(), With<OwnShip>>,
    client: Res<ClientPlugin>,
    world: Res<VecsWorld>,
    mut notice: Single<&mut Text2d, With<Notice>>,
) {
    let text = match world.global::<Standing>() {
        None | Some(Standing::Connecting) => format!("Connecting to {}", client.url),
        Some(Standing::Playing) if ship.is_empty() => "A new ship is on its way".into(),
        Some(Standing::Playing) => String::new(),
        Some(Standing::Out(reason)) => {
            format!(
                "Not connected to {}\n{reason}\n\nENTER tries again",
                client.url
            )
        }
    };
    if notice.0 != text {
        notice.0 = text;
    }
}

/// The reason for a closing can be longer than a narrow window.
fn wrap_notice(window: Single<&Window>, mut bounds: Single<&mut TextBounds, With<Notice>>) {
    let width = Some(0.9 * window.width());
    if bounds.width != width {
        bounds.width = width;
    }
}
