//! The components that the files in `assets/asteroids` are written in.
//!
//! This is a module of the game in `examples/asteroids`. It lies outside that package because the
//! `check_prefab` example needs it too, and is published without the game.
//!
//! Lengths are pixels, angles are radians from the x axis, rates are per second, and a tick is one
//! fixed step: a sixtieth of a second.

use std::fmt::Debug;

use bevy_math::Vec2;
use bevy_reflect::{GetTypeRegistration, Reflect, TypePath};
use bevy_vecs::vecs::{self, ReflectVecsComponent, ReflectVecsRelationship, Relationship};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Something that needs to hear of each type in this module.
pub trait Registry {
    /// Takes in a component.
    fn component<T: Data>(&mut self);
    /// Takes in a relationship.
    fn relationship<R: Data + Relationship>(&mut self);
}

/// A type that prefab files and saved games can both hold.
pub trait Data:
    vecs::Component + Debug + GetTypeRegistration + TypePath + Serialize + DeserializeOwned
{
}

impl<T> Data for T where
    T: vecs::Component + Debug + GetTypeRegistration + TypePath + Serialize + DeserializeOwned
{
}

/// Lists every type.
pub fn register(registry: &mut (impl Registry + ?Sized)) {
    registry.component::<Launch>();
    registry.component::<Drag>();
    registry.component::<Lifetime>();
    registry.component::<Engine>();
    registry.component::<Homing>();
    registry.component::<Team>();
    registry.component::<Collider>();
    registry.component::<Hull>();
    registry.component::<Damage>();
    registry.component::<Shielded>();
    registry.component::<Remains>();
    registry.component::<Bounty>();
    registry.component::<Ship>();
    registry.component::<Mount>();
    registry.component::<Weapon>();
    registry.component::<Flame>();
    registry.component::<Bubble>();
    registry.component::<Stock>();
    registry.component::<Pickup>();
    registry.component::<Figure>();
    registry.component::<Quake>();
    registry.relationship::<Inventory>();
    registry.relationship::<FeedsOn>();
}

/// A prefab file, as the game and the other files refer to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is described in its file")]
pub enum Blueprint {
    Ship,
    Hunter,
    LargeRock,
    MediumRock,
    SmallRock,
    Bolt,
    PlasmaBolt,
    HunterBolt,
    Missile,
    MissileCrate,
    PlasmaCrate,
    ShieldCrate,
    #[default]
    Spark,
    Ember,
    Shard,
    Ripple,
    Shockwave,
}

/// The push that a new entity gets, on top of the velocity of whatever made it.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Launch {
    /// The least and the most.
    pub speed: (f32, f32),
    /// How far it may stray to either side of its heading.
    pub scatter: f32,
    /// The fastest that it may tumble.
    pub spin: f32,
}

/// The rate at which velocity decays.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Drag(pub f32);

/// Ends an entity quietly when its time is up.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Lifetime {
    /// How long it lasts.
    pub ticks: u32,
    /// The ticks so far.
    pub age: u32,
}

/// Lets a pilot fly the entity.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Engine {
    /// The acceleration.
    pub thrust: f32,
    /// The fastest rate of turn.
    pub turn: f32,
}

/// A pilot that chases the nearest enemy.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Homing {
    /// It stops thrusting when it is this near.
    pub standoff: f32,
}

/// Entities of one team pass through each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub enum Team {
    /// The ship and its shots.
    #[default]
    Player,
    /// Rocks, hunters and their shots.
    Hostile,
}

/// A circle that can be hit.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Collider {
    /// Two that are to meet must add up to no more than a cell of the grid, 120.
    pub radius: f32,
}

/// The damage that it takes to wreck the entity.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Hull(pub u32);

/// What the entity does to a hull in each tick that they touch.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Damage(pub u32);

/// The entity cannot be hurt for this many ticks.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Shielded(pub u32);

/// What a wreck leaves: smaller rocks, sparks, loot. Each entry says how many; 0.25 is a one in
/// four chance of one.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Remains(pub Vec<(Blueprint, f32)>);

/// The points for wrecking the entity. A wave lasts while anything has a bounty.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Bounty(pub u32);

/// The player's ship.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Ship;

/// Where a part sits on its parent.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Mount {
    /// With x forwards and y to port.
    pub offset: Vec2,
    /// From the parent's heading.
    pub angle: f32,
}

/// A part that shoots while its parent's pilot holds the trigger.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Weapon {
    /// What it shoots.
    pub shot: Blueprint,
    /// The ticks between two shots.
    pub reload: u32,
    /// Whether it is on the second trigger.
    pub is_secondary: bool,
}

/// A part that burns while its parent thrusts.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Flame;

/// A part that shows while its parent is [`Shielded`].
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Bubble;

/// What an inventory can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
pub enum Item {
    /// For the launcher.
    #[default]
    Missile,
    /// For the wing cannons.
    Plasma,
    /// Each takes one hit in place of the hull.
    Shield,
}

/// One kind of item in a hold.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Stock {
    /// The kind.
    pub item: Item,
    /// How many there are.
    pub count: u32,
    /// How many fit.
    pub capacity: u32,
}

/// Items for the first ship that touches the entity.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Pickup {
    /// The kind.
    pub item: Item,
    /// How many.
    pub count: u32,
}

/// From a ship to the hold that it owns, whose children are [`Stock`]s.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsRelationship)]
pub struct Inventory;

impl Relationship for Inventory {}

/// From a weapon to the [`Stock`] that each shot takes one of. Without it, shots are free.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsRelationship)]
pub struct FeedsOn;

impl Relationship for FeedsOn {}

/// How the entity is drawn.
#[derive(Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Figure {
    /// Its lines.
    pub shapes: Vec<Shape>,
    /// Red, green and blue.
    pub colour: (u8, u8, u8),
}

/// A line drawing, with x forwards.
#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
pub enum Shape {
    /// An open line through these points.
    Line(Vec<Vec2>),
    /// A closed one.
    Loop(Vec<Vec2>),
    /// A circle of this radius.
    Circle(f32),
    /// A circle that grows to this radius over the entity's [`Lifetime`].
    Ripple(f32),
    /// A jagged outline, which differs from one entity to the next.
    Rock {
        /// Roughly.
        radius: f32,
        /// Off the middle, for a crater.
        centre: Vec2,
    },
}

/// Shakes the camera by this much when the entity appears.
#[derive(Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Quake(pub f32);
