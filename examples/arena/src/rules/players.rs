//! Joining, and keeping score. Leaving needs no code: a player is the child of its connection.

use bevy_vecs::vecs::{Entity, World, has, phase};
use bevy_vecs_net::Networked;

use super::{damage::Wrecked, rocks::Rock, ships::Respawning, timers, views::Everywhere};
use crate::protocol::{Colour, Join, Pilot, Score, Ship, score_table};

/// The most players in a game.
pub const MAX_PLAYERS: usize = COLOURS.len();
/// What destroying a ship earns.
pub const SHIP_POINTS: u32 = 200;

const MAX_NAME_LENGTH: usize = 12;
const RESPAWN_TICKS: u32 = 60;

const COLOURS: [Colour; 16] = [
    Colour(255, 170, 50),
    Colour(255, 95, 190),
    Colour(130, 255, 110),
    Colour(185, 135, 255),
    Colour(255, 90, 80),
    Colour(70, 230, 255),
    Colour(255, 240, 90),
    Colour(70, 255, 195),
    Colour(90, 150, 255),
    Colour(255, 255, 255),
    Colour(255, 185, 170),
    Colour(205, 255, 60),
    Colour(240, 80, 255),
    Colour(180, 225, 255),
    Colour(255, 120, 20),
    Colour(30, 200, 90),
];

pub(super) fn module(world: &mut World) {
    world
        .system("Score rocks")
        .phase(phase::PostUpdate)
        .enter(score_rock);
    world
        .system("Score ships")
        .phase(phase::PostUpdate)
        .with(has::<Ship>())
        .enter(score_ship);
}

/// Answers [`Join`], by giving the connection a player or saying why it can have none.
pub fn join(world: &mut World, connection: Entity, Join(name): Join) -> Result<(), String> {
    if world.children(connection).next().is_some() {
        return Err("this connection has a player already".into());
    }
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    if !(1..=MAX_NAME_LENGTH).contains(&name.len()) || !name.chars().all(is_allowed) {
        return Err(format!(
            "a name is 1 to {MAX_NAME_LENGTH} ASCII letters, digits, dashes or underscores"
        ));
    }
    let players = score_table(world);
    let is_free = |colour: &Colour| players.iter().all(|(pilot, _)| pilot.colour != *colour);
    let Some(colour) = COLOURS.into_iter().find(is_free) else {
        return Err(format!("the game is full, with {MAX_PLAYERS} players"));
    };
    let player = (
        Pilot { name, colour },
        Score::default(),
        Networked,
        Everywhere,
    );
    world.spawn_child(connection, player);
    Ok(())
}

fn score_rock(world: &mut World, _: Entity, (wreck, rock): (&Wrecked, &Rock)) {
    if let Some(player) = wreck.by {
        world.modify(player, |score: &mut Score| score.points += rock.points());
    }
}

fn score_ship(world: &mut World, ship: Entity, wreck: &Wrecked) {
    if let Some(winner) = wreck.by {
        world.modify(winner, |score: &mut Score| {
            score.points += SHIP_POINTS;
            score.kills += 1;
        });
    }
    if let Some(loser) = world.parent(ship) {
        world.modify(loser, |score: &mut Score| score.deaths += 1);
        timers::start::<Respawning>(world, loser, RESPAWN_TICKS);
    }
}
