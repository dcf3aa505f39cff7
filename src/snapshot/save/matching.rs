//! Deciding which entities of a save the world has already.

mod additions;
mod by_description;
mod by_name;
mod set_up;

use std::rc::Rc;

use super::{document::Role, fixtures::Fixtures, parse::Save, types::Types};
use crate::{
    ecs::{Result, World, host::SaveHistory},
    storage::{Bitset, Entity},
};

pub(super) use self::set_up::describe_group;

/// What an entity of a save is in the world that reads it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Match {
    /// It is to be made.
    New,
    /// It is this fixture.
    Fixture(Entity),
    /// It is this entity that set-up made, which may have died since.
    SetUp(Entity),
    /// It is this entity, which is no part of saves.
    LeftOut(Entity),
    /// Only the program can make it, and the world lacks it.
    Missing,
}

impl Match {
    /// Whether the entity gets its whole state from the save.
    pub fn is_restored(self) -> bool {
        matches!(self, Self::New | Self::SetUp(_))
    }
}

/// A member of one of the world's set-up groups: the index of the group, and its own.
pub(super) type Member = (usize, usize);

/// An entity that set-up made in both worlds.
pub(super) struct Pair {
    pub member: Member,
    pub entry: usize,
    /// The index of its group in the save, if that has one.
    pub saved_group: Option<usize>,
}

/// How a save and a world fit together.
#[derive(Default)]
pub(super) struct Matches {
    /// For each entry of the save.
    pub entries: Vec<Match>,
    pub pairs: Vec<Pair>,
    /// The members that are dead after the resume. Their handles must not be given out again.
    pub destroyed: Vec<Entity>,
    /// The members whose place the save's own entities take.
    pub replaced: Vec<Member>,
    /// The slots of the entities that a resume leaves as they are: those that are no part of
    /// saves, and those that only this world's set-up makes.
    pub spared: Bitset,
    /// The fixtures that the save lacks.
    pub new_fixtures: Vec<Entity>,
    /// The two programs differ in their code or their saved types, and not merely in the scenes
    /// and queries that they have made so far.
    pub is_update: bool,
    pub differences: Vec<String>,
}

/// The world and the save that are to be matched.
#[derive(Clone, Copy)]
pub(super) struct Matcher<'a> {
    pub world: &'a World,
    pub types: &'a Rc<Types>,
    pub fixtures: &'a Fixtures,
    pub save: &'a Save<'a>,
    pub history: SaveHistory,
}

impl Matcher<'_> {
    /// Finds the fixtures. Every other entity is new.
    pub fn for_load(self) -> Matches {
        let mut matches = Matches::default();
        let entries = self.save.entries.iter();
        matches
            .entries
            .extend(entries.map(|entry| match entry.role() {
                Role::Entity | Role::Scene => Match::New,
                _ => Match::Missing,
            }));
        by_name::match_fixtures(self, &mut matches);
        matches
    }

    /// Also finds what set-up made, and what is no part of saves.
    ///
    /// Fails if the world lacks a scene that had code, or if the match is ambiguous.
    pub fn for_resume(self) -> Result<Matches> {
        let mut matches = self.for_load();
        by_name::compare_fixtures(self, &mut matches)?;
        matches.spared = self.world.left_out(self.fixtures);
        set_up::match_entities(self, &mut matches)?;
        Ok(matches)
    }

    /// The entry that this world itself wrote for a live entity, if there is one.
    pub fn own_entry(self, entity: Entity) -> Option<usize> {
        self.entry_since(self.history.made, entity)
    }

    /// The entities that a resume leaves in place: the fixtures, and those that it spares.
    pub fn staying(self, matches: &Matches) -> impl Iterator<Item = Entity> {
        let fixtures = self.fixtures.list.iter().map(|fixture| fixture.0);
        fixtures.chain(self.world.occupants(&matches.spared))
    }

    /// Whether the world made the save.
    pub fn is_own(self) -> bool {
        self.history.made.is_some()
    }

    /// The entry with the handle of an entity that has lived since this count of restarts.
    pub fn entry_since(self, restarts: Option<u64>, entity: Entity) -> Option<usize> {
        let is_older = self.world.has_lived_since(entity, restarts?);
        let (generation, index) = self.save.index.at(entity.slot())?;
        (is_older && generation == entity.generation()).then_some(index)
    }
}
