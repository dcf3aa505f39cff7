//! All that the server and its clients say to each other.
//!
//! The server's entities form this tree, so whatever a player owns leaves with the connection:
//!
//! ```text
//! connection        sent to its own client
//! └ player          sent to every client
//!   ├ ship          sent to the clients whose ships are near
//!   │ └ shape       not sent
//!   └ bolts, each with a shape
//! ```

use std::{
    cmp::Reverse,
    f32::consts::{PI, TAU},
};

use bevy::{app::App, math::Vec2};
use bevy_vecs::vecs::{Filter, Predicate, World, has, parent};
use bevy_vecs_net::{Call, NetAppExt, OwnConnection};
use serde::{Deserialize, Serialize};

/// Where the server listens, and where clients look for it, unless they are told otherwise.
pub const DEFAULT_ADDRESS: &str = "127.0.0.1:5757";

/// Lists the networked types. Both ends add it.
pub fn plugin(app: &mut App) {
    app.networked::<Pose>()
        .networked::<Figure>()
        .networked::<Hull>()
        .networked::<Ship>()
        .networked::<Thrusting>()
        .networked::<Shielded>()
        .networked::<Charge>()
        .networked::<Beam>()
        .networked::<Blast>()
        .networked::<Pilot>()
        .networked::<Score>()
        .networked_hierarchy()
        .networked_input::<Controls>()
        .networked_call::<Join>()
        .interpolate(Pose::between);
}

/// On a client, matches the ship that it flies.
pub fn own_ship() -> Predicate {
    has::<Ship>() & parent(own_player())
}

/// On a client, matches its player.
pub fn own_player() -> Predicate {
    parent(has::<OwnConnection>())
}

/// The players with their scores, best first. It works on either end.
pub fn score_table(world: &World) -> Vec<(Pilot, Score)> {
    let row = |player| {
        Some((
            world.get::<Pilot>(player)?.clone(),
            *world.get::<Score>(player)?,
        ))
    };
    let players = Filter::new(has::<Pilot>());
    let mut rows: Vec<_> = players.iter(world).filter_map(row).collect();
    rows.sort_by_key(|(_, score)| Reverse(score.points));
    rows
}

/// A client's request for a player of this name. It sees nothing until that is granted.
#[derive(Serialize, Deserialize)]
pub struct Join(pub String);

impl Call for Join {
    type Reply = ();
}

/// A client's input. Every value of the type is a fair one, so the server has nothing to check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    /// How hard to turn. Positive is to the left.
    pub turn: i8,
    /// Whether to accelerate.
    pub thrust: bool,
    /// The trigger of the cannon.
    pub cannon: bool,
    /// The trigger of the laser.
    pub laser: bool,
}

/// Where something is. The client has no physics, so it gets this in place of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// Its centre.
    pub position: Vec2,
    /// In radians, anticlockwise from the x axis.
    pub heading: f32,
}

impl Pose {
    /// The unit vector along the heading.
    pub fn forward(self) -> Vec2 {
        Vec2::from_angle(self.heading)
    }

    /// Blends two poses, turning the short way round.
    pub fn between(from: &Self, to: &Self, fraction: f32) -> Self {
        let turn = (to.heading - from.heading + PI).rem_euclid(TAU) - PI;
        Self {
            position: from.position.lerp(to.position, fraction),
            heading: from.heading + turn * fraction,
        }
    }
}

/// Red, green and blue, in sRGB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Colour(pub u8, pub u8, pub u8);

/// What something looks like. The client knows nothing of rocks or bolts, and draws what it is told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// Its form, around its [`Pose`].
    pub shape: Shape,
    /// The colour of its edge.
    pub colour: Colour,
}

/// The form of a [`Figure`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// A filled polygon. Every corner must be in sight of the origin.
    Solid(Vec<Vec2>),
    /// The edge of a polygon.
    Loop(Vec<Vec2>),
    /// A point of light with a tail of this length.
    Streak(f32),
}

/// The damage that a ship or a rock can still take.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hull(pub u8);

/// The child of a player that it flies.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ship;

impl Ship {
    /// The hull of a new ship.
    pub const HULL: Hull = Hull(60);
    /// From its centre to the tip where its weapons are.
    pub const NOSE: f32 = 1.1;
}

/// The ship's engine is lit.
#[derive(Default, Serialize, Deserialize)]
pub struct Thrusting;

/// The ship is new, and nothing can hurt it yet.
#[derive(Default, Serialize, Deserialize)]
pub struct Shielded;

/// The energy for a ship's laser.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge(pub u8);

impl Charge {
    /// The most that a ship holds.
    pub const FULL: Self = Self(150);
}

/// The ship's laser is on, and reaches this far beyond its nose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Beam(pub f32);

/// An explosion. It is an entity, so only the clients that are near hear of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Blast {
    /// The size of what blew up.
    pub radius: f32,
    /// The colour of the sparks.
    pub colour: Colour,
}

/// Who a player is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pilot {
    /// As given to [`Join`].
    pub name: String,
    /// The colour of its ship and its bolts, which no other player has.
    pub colour: Colour,
}

/// A player's row in the score table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// For rocks and ships.
    pub points: u32,
    /// The ships that it has destroyed.
    pub kills: u32,
    /// The ships that it has lost.
    pub deaths: u32,
}
