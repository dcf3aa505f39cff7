//! The score, lives, wave and hold. Each is fed by an inbox, so its text is laid out again only
//! when vecs announces a change.

use bevy::sprite::Anchor;

use super::{
    prelude::*,
    stage::{ACCENT, BRIGHT, FAINT, label},
};
use crate::{
    components::{Item, Stock},
    rules::{
        session::{Lives, Score},
        waves::{Incoming, Wave},
    },
};

/// Says which value a text shows.
#[derive(Component, PartialEq)]
enum Readout {
    Score,
    Lives,
    Wave,
    Incoming,
    Stock(Item),
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_readouts)
        .add_systems(Update, update_readouts);
}

fn spawn_readouts(mut commands: Commands) {
    let mut readout = |readout: Readout, size, colour, anchor, drop| {
        commands.spawn((readout, label("", size, colour, anchor, drop)));
    };
    readout(Readout::Score, 34.0, BRIGHT, Anchor::TOP_LEFT, -6.0);
    readout(Readout::Lives, 18.0, ACCENT, Anchor::TOP_LEFT, 38.0);
    readout(Readout::Wave, 18.0, FAINT, Anchor::TOP_RIGHT, 0.0);
    readout(Readout::Incoming, 48.0, BRIGHT, Anchor::TOP_CENTER, 90.0);
    for (item, colour, drop) in [
        (Item::Missile, Color::srgb_u8(255, 170, 60), -48.0),
        (Item::Plasma, Color::srgb_u8(220, 130, 255), -24.0),
        (Item::Shield, Color::srgb_u8(110, 255, 160), 0.0),
    ] {
        readout(
            Readout::Stock(item),
            18.0,
            colour,
            Anchor::BOTTOM_LEFT,
            drop,
        );
    }
}

fn update_readouts(
    mut scores: Inbox<Score>,
    mut lives: Inbox<Lives>,
    mut waves: Inbox<Wave>,
    mut incoming: Inbox<Wave, With<Incoming>>,
    mut stocks: Inbox<Stock>,
    mut texts: Query<(&Readout, &mut Text2d)>,
) {
    let mut show = |readout, kind, text: String| {
        if let Some((_, mut shown)) = texts.iter_mut().find(|entry| *entry.0 == readout) {
            shown.0 = match kind {
                InboxEventKind::Exit => String::new(),
                _ => text,
            };
        }
    };
    for InboxEvent { kind, value, .. } in scores.read() {
        show(Readout::Score, kind, format!("{:06}", value.0));
    }
    for InboxEvent { kind, value, .. } in lives.read() {
        show(Readout::Lives, kind, format!("SHIPS {}", value.0));
    }
    for InboxEvent { kind, value, .. } in waves.read() {
        show(Readout::Wave, kind, format!("WAVE {}", value.0));
    }
    for InboxEvent { kind, value, .. } in incoming.read() {
        show(Readout::Incoming, kind, format!("WAVE {}", value.0));
    }
    for InboxEvent { kind, value, .. } in stocks.read() {
        show(Readout::Stock(value.item), kind, gauge(&value));
    }
}

fn gauge(stock: &Stock) -> String {
    const MAX_BARS: u32 = 12;
    let name = match stock.item {
        Item::Missile => "MISSILES",
        Item::Plasma => "PLASMA",
        Item::Shield => "SHIELDS",
    };
    let per_bar = stock.capacity.div_ceil(MAX_BARS).max(1);
    let width = stock.capacity.div_ceil(per_bar) as usize;
    let bars = "|".repeat(width.min(stock.count.div_ceil(per_bar) as usize));
    format!("{name:8} {:3} {bars:.<width$}", stock.count)
}
