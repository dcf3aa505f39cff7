//! The eight built-in phases, in the order they run.
//!
//! A phase is an entity that is tagged [`Phase`] and [depends on](DependsOn) the one before it.
#![forbid(unsafe_code)]

pub use BuiltinPhase::*;

use crate::{
    ecs::{
        DependsOn, ErrorKind, Key, Result, World,
        world::{
            builtins::DEPENDS_ON,
            write::{Op, WriteMode},
        },
    },
    storage::Entity,
};

/// Tags an entity as a phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Phase;

/// One of the phases that every world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BuiltinPhase {
    /// For bringing in data from outside, such as input.
    OnLoad,
    /// For turning that data into the game's terms.
    PostLoad,
    /// For preparing the frame.
    PreUpdate,
    /// For the game's logic. Systems run here unless they say otherwise.
    OnUpdate,
    /// For checking the result, as in collision detection.
    OnValidate,
    /// For acting on what the checks found.
    PostUpdate,
    /// For preparing data for the outside.
    PreStore,
    /// For handing data to the outside, as in drawing.
    OnStore,
}

impl BuiltinPhase {
    /// All of them, in the order they run.
    pub const ALL: [Self; 8] = [
        OnLoad, PostLoad, PreUpdate, OnUpdate, OnValidate, PostUpdate, PreStore, OnStore,
    ];

    /// The name of the phase's entity, such as `vecs::OnLoad`.
    pub const fn name(self) -> &'static str {
        match self {
            OnLoad => "vecs::OnLoad",
            PostLoad => "vecs::PostLoad",
            PreUpdate => "vecs::PreUpdate",
            OnUpdate => "vecs::OnUpdate",
            OnValidate => "vecs::OnValidate",
            PostUpdate => "vecs::PostUpdate",
            PreStore => "vecs::PreStore",
            OnStore => "vecs::OnStore",
        }
    }
}

/// Names a phase: a [`BuiltinPhase`], a name or an entity.
pub trait IntoPhase: sealed::Sealed {}

impl<P: sealed::Sealed> IntoPhase for P {}

mod sealed {
    use super::{BuiltinPhase, Entity};

    #[expect(missing_debug_implementations, reason = "users cannot name it")]
    pub enum Named<'a> {
        ByName(&'a str),
        ByEntity(Entity),
    }

    pub trait Sealed {
        fn named(&self) -> Named<'_>;
    }

    impl Sealed for BuiltinPhase {
        fn named(&self) -> Named<'_> {
            Named::ByName(self.name())
        }
    }

    impl Sealed for &str {
        fn named(&self) -> Named<'_> {
            Named::ByName(self)
        }
    }

    impl Sealed for Entity {
        fn named(&self) -> Named<'_> {
            Named::ByEntity(*self)
        }
    }
}

use sealed::Named;

impl World {
    /// The phase's entity, made if the name is new and tagged [`Phase`] if it is not yet.
    ///
    /// A new phase depends on nothing, which puts it level with [`OnLoad`]. Use
    /// [`insert_phase_after`](Self::insert_phase_after) or [`add_phase`](Self::add_phase) to place it.
    #[track_caller]
    pub fn phase(&mut self, phase: impl IntoPhase) -> Entity {
        let entity = match phase.named() {
            Named::ByName(name) => self.in_scene(None, |world| world.named(name)),
            Named::ByEntity(entity) => entity,
        };
        self.add::<Phase>(entity);
        entity
    }

    /// The phase's entity, if it exists and is tagged [`Phase`].
    pub fn find_phase(&self, phase: impl IntoPhase) -> Option<Entity> {
        let entity = self.phase_entity(&phase).ok();
        entity.filter(|&entity| self.has::<Phase>(entity))
    }

    /// Every phase in the order they run: by depth, then by slot.
    pub fn phases(&self) -> Vec<Entity> {
        let column = self.lookup(Key::of::<Phase>());
        let mut slots: Vec<_> = column.iter().flat_map(|&c| self.values.owners(c)).collect();
        slots.sort_by_cached_key(|&slot| self.edges(DEPENDS_ON).depth(slot));
        slots
            .into_iter()
            .map(|slot| self.entities.handle(slot))
            .collect()
    }

    /// Puts `phase`, which is made if its name is new, right after `anchor`. The phases that
    /// followed the anchor follow it instead; the anchor's systems stay.
    #[track_caller]
    pub fn insert_phase_after(&mut self, phase: impl IntoPhase, anchor: impl IntoPhase) -> Entity {
        let inserted = self.try_insert_phase_after(phase, anchor);
        self.keep(inserted).unwrap_or(Entity::DEAD)
    }

    /// [`insert_phase_after`](Self::insert_phase_after), failing unless both are phases.
    #[track_caller]
    pub fn try_insert_phase_after(
        &mut self,
        phase: impl IntoPhase,
        anchor: impl IntoPhase,
    ) -> Result<Entity> {
        let anchor = self.phase_entity(&anchor)?;
        if !self.is_deferred() {
            self.require_phase(anchor)?;
        }
        let phase = self
            .phase_entity(&phase)
            .unwrap_or_else(|_| self.phase(phase));
        let splice = move |world: &mut Self| world.splice_phase(phase, anchor);
        self.submit(phase, Op::Run(Box::new(splice)))?;
        Ok(phase)
    }

    /// Makes a phase that runs after the last one so far. An existing phase stays where it is.
    #[track_caller]
    pub fn add_phase(&mut self, name: &str) -> Entity {
        if let Some(existing) = self.find_phase(name) {
            return existing;
        }
        let phase = self.phase(name);
        let append = move |world: &mut Self| match world.phases().into_iter().rfind(|&p| p != phase)
        {
            Some(last) if !world.has::<DependsOn>(phase) => world.link_phase(phase, last),
            _ => Ok(()),
        };
        let appended = self.submit(phase, Op::Run(Box::new(append)));
        self.keep(appended);
        phase
    }

    fn splice_phase(&mut self, phase: Entity, anchor: Entity) -> Result {
        self.require_phase(phase)?;
        self.require_phase(anchor)?;
        let followers = self.sources_in(DEPENDS_ON, anchor);
        let followers: Vec<_> = followers
            .filter(|&e| e != phase && self.has::<Phase>(e))
            .collect();
        self.link_phase(phase, anchor)?;
        followers
            .into_iter()
            .try_for_each(|follower| self.link_phase(follower, phase))
    }

    fn link_phase(&mut self, phase: Entity, before: Entity) -> Result {
        self.apply_link(phase, DEPENDS_ON, before, None, WriteMode::Set)
    }

    pub(super) fn phase_entity(&self, phase: &impl IntoPhase) -> Result<Entity> {
        match phase.named() {
            Named::ByEntity(entity) => Ok(entity),
            Named::ByName(name) => (self.find(name))
                .or_else(|| self.names.pending.get(name).copied())
                .ok_or_else(|| self.error(ErrorKind::NotFound(format!("phase named `{name}`")))),
        }
    }

    pub(super) fn require_phase(&self, entity: Entity) -> Result {
        if self.has::<Phase>(entity) {
            Ok(())
        } else {
            Err(self.entity_error(ErrorKind::NotAPhase, entity))
        }
    }
}
