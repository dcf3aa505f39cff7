//! The components of the model's world, and the operations on them.

use bevy_vecs::vecs::{ChildOf, Entity, IsA, Relationship, World, has, test};
use proptest::{prelude::*, sample::select};

use crate::support::{Ledger, Token};

/// Operations name entities by role. `Spawn` recasts one, so stale handles stay in play.
pub const ROLES: usize = 6;
pub type Cast = [Entity; ROLES];

#[derive(Clone)]
pub struct Health(pub Token);
#[derive(Clone)]
pub struct Mana(pub Token);
#[derive(Clone)]
pub struct Style(pub Token);

#[derive(Clone, Default)]
pub struct Red;
#[derive(Clone, Default)]
pub struct Blue;
#[derive(Clone, Default)]
pub struct Armed;
#[derive(Clone, Default)]
pub struct Ammo;

#[derive(Default)]
pub struct Likes;
#[derive(Default)]
pub struct Follows;
#[derive(Default)]
pub struct BoundTo;
#[derive(Default)]
pub struct Owns;
impl Relationship for Likes {}
impl Relationship for Follows {}
impl Relationship for BoundTo {}
impl Relationship for Owns {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    Red,
    Blue,
    Armed,
    Ammo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stat {
    Health,
    Mana,
    Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    ChildOf,
    Likes,
    Follows,
    BoundTo,
    Owns,
    IsA,
}

/// Evaluates `$body` with `$T` as the type that the variant is named after.
macro_rules! with_type {
    (Tag, $($rest:tt)*) => { with_type!(@ Tag [Red Blue Armed Ammo] $($rest)*) };
    (Stat, $($rest:tt)*) => { with_type!(@ Stat [Health Mana Style] $($rest)*) };
    (Link, $($rest:tt)*) => { with_type!(@ Link [ChildOf Likes Follows BoundTo Owns IsA] $($rest)*) };
    (@ $Kind:ident [$($Variant:ident)*] $value:expr, $T:ident => $body:expr) => {
        match $value {
            $($Kind::$Variant => {
                type $T = $Variant;
                $body
            })*
        }
    };
}

impl Tag {
    pub const ALL: &[Self] = &[Self::Red, Self::Blue, Self::Armed, Self::Ammo];

    pub fn is_on(self, world: &World, entity: Entity) -> bool {
        with_type!(Tag, self, T => world.has::<T>(entity))
    }
}

impl Stat {
    pub const ALL: &[Self] = &[Self::Health, Self::Mana, Self::Style];

    pub fn read(self, world: &World, entity: Entity) -> Option<i32> {
        with_type!(Stat, self, T => world.get::<T>(entity).map(|stat| stat.0.read()))
    }
}

impl Link {
    const MODELLED: &[Self] = &[Self::ChildOf, Self::Likes, Self::Follows, Self::BoundTo];
    pub const ALL: &[Self] = &[
        Self::ChildOf,
        Self::Likes,
        Self::Follows,
        Self::BoundTo,
        Self::Owns,
        Self::IsA,
    ];

    pub fn is_on(self, world: &World, source: Entity) -> bool {
        with_type!(Link, self, R => world.has::<R>(source))
    }

    pub fn targets(self, world: &World, source: Entity) -> Vec<Entity> {
        with_type!(Link, self, R => world.targets::<R>(source).collect())
    }

    pub fn sources(self, world: &World, target: Entity) -> Vec<Entity> {
        with_type!(Link, self, R => world.sources::<R>(target).collect())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Spawn(usize),
    Destroy(usize),
    Add(usize, Tag),
    Remove(usize, Tag),
    Set(usize, Stat, i32),
    Unset(usize, Stat),
    Link(usize, Link, usize),
    Unlink(usize, Link, usize),
    UnlinkAll(usize, Link),
    Modify(usize, Stat, i32),
    /// Rewrites every `Health` in a nested pass.
    Sweep(i32),
    /// Writes one value in place, and announces nothing.
    Poke(usize, Stat, i32),
    /// Adds to every value of a stat through `&mut`, and announces nothing.
    Shift(Stat, i32),
}

impl Op {
    /// The operations whose outcome the model predicts.
    pub fn modelled() -> impl Strategy<Value = Self> {
        Self::over(Link::MODELLED)
    }

    pub fn any() -> impl Strategy<Value = Self> {
        prop_oneof![
            20 => Self::over(Link::ALL),
            2 => (0..ROLES, 0..ROLES).prop_map(|(e, to)| Self::Link(e, Link::IsA, to)),
            2 => (0..ROLES, select(Stat::ALL), 0..6).prop_map(|(e, s, v)| Self::Modify(e, s, v)),
            1 => (2..6).prop_map(Self::Sweep),
        ]
    }

    fn over(links: &'static [Link]) -> impl Strategy<Value = Self> {
        let edge = || (0..ROLES, select(links), 0..ROLES);
        prop_oneof![
            4 => (0..ROLES).prop_map(Self::Spawn),
            1 => (0..ROLES).prop_map(Self::Destroy),
            5 => (0..ROLES, select(Tag::ALL)).prop_map(|(e, tag)| Self::Add(e, tag)),
            2 => (0..ROLES, select(Tag::ALL)).prop_map(|(e, tag)| Self::Remove(e, tag)),
            8 => (0..ROLES, select(Stat::ALL), 0..6).prop_map(|(e, s, v)| Self::Set(e, s, v)),
            2 => (0..ROLES, select(Stat::ALL)).prop_map(|(e, stat)| Self::Unset(e, stat)),
            2 => (0..ROLES, select(Stat::ALL), 0..6).prop_map(|(e, s, v)| Self::Poke(e, s, v)),
            1 => (select(Stat::ALL), 1..6).prop_map(|(stat, by)| Self::Shift(stat, by)),
            9 => edge().prop_map(|(e, link, to)| Self::Link(e, link, to)),
            2 => edge().prop_map(|(e, link, to)| Self::Unlink(e, link, to)),
            1 => edge().prop_map(|(e, link, _)| Self::UnlinkAll(e, link)),
        ]
    }

    pub fn perform(self, world: &mut World, cast: &Cast, ledger: &Ledger) {
        match self {
            Self::Spawn(_) => {}
            Self::Destroy(e) => world.destroy(cast[e]),
            Self::Add(e, tag) => with_type!(Tag, tag, T => world.add::<T>(cast[e])),
            Self::Remove(e, tag) => with_type!(Tag, tag, T => world.remove::<T>(cast[e])),
            Self::Set(e, stat, value) => {
                with_type!(Stat, stat, T => world.set(cast[e], T { 0: ledger.token(value) }))
            }
            Self::Unset(e, stat) => with_type!(Stat, stat, T => world.remove::<T>(cast[e])),
            Self::Link(e, link, to) => {
                with_type!(Link, link, R => world.add_target::<R>(cast[e], cast[to]))
            }
            Self::Unlink(e, link, to) => {
                with_type!(Link, link, R => world.remove_target::<R>(cast[e], cast[to]))
            }
            Self::UnlinkAll(e, link) => with_type!(Link, link, R => world.remove::<R>(cast[e])),
            // The rest are refused where a running hook holds the value.
            Self::Poke(e, stat, value) => with_type!(Stat, stat, T => {
                let entity = cast[e];
                let only_it = world.filter(test([], move |_, other| other == entity));
                let _ = only_it.try_for_each(world, |stat: &mut T| stat.0.value = value);
            }),
            Self::Shift(stat, by) => with_type!(Stat, stat, T => {
                let shift = |stat: &mut T| stat.0.value = (stat.0.value + by) % 6;
                let _ = world.filter(has::<T>()).try_for_each(world, shift);
            }),
            Self::Modify(e, stat, value) => with_type!(Stat, stat, T => {
                let _ = world.try_modify(cast[e], |stat: &mut T| stat.0.value = value);
            }),
            Self::Sweep(value) => {
                let rewrite = |world: &mut World, e: Entity, health: &mut Health| {
                    health.0 = ledger.token(value);
                    world.modified::<Health>(e);
                };
                let _ = world.filter(has::<Health>()).try_for_each(world, rewrite);
            }
        }
    }
}
