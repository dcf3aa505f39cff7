//! The mechanism under every trait: guards that refuse a write, and effects that are part of it.

use std::{any::TypeId, sync::Arc};

use crate::{
    ecs::{
        EdgeChange, Result, World,
        world::{entity::Mode, reactions::Reactor},
    },
    storage::{ColumnId, Entity},
};

/// What a write does to the component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteKind {
    /// The entity gains a value of its own.
    Add,
    /// The value, or a relationship's edges, change.
    Change,
    /// The entity loses the value, or is being destroyed.
    Remove,
}

/// A write, as a trait's [guard](super::ComponentMut::guard) or
/// [effect](super::ComponentMut::effect) sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Write {
    /// The entity written to.
    pub entity: Entity,
    /// The component entity of what is written.
    pub component: Entity,
    /// What the write does.
    pub kind: WriteKind,
    /// For a relationship, the edge that goes and the edge that comes.
    pub edge: EdgeChange,
    pub(crate) column: ColumnId,
}

/// When in a write an [effect](super::ComponentMut::effect) runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// After the guards, before anything has changed. An error here refuses the write.
    Before,
    /// Once the change is stored, before any hook or query hears of it.
    After,
    /// After the write's last event.
    Settled,
}

pub(crate) type Guard = Arc<dyn Fn(&World, &Write) -> Result + Send + Sync>;
pub(crate) type Effect = Arc<dyn Fn(&mut World, &Write) -> Result + Send + Sync>;

/// Each rule is filed under the type of the trait that installed it.
#[derive(Default)]
pub(crate) struct Rules {
    guards: Vec<(TypeId, Guard)>,
    effects: Vec<(TypeId, Stage, Effect)>,
}

impl Rules {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.guards.is_empty() && self.effects.is_empty()
    }

    #[inline]
    pub fn has_effects(&self) -> bool {
        !self.effects.is_empty()
    }

    pub fn guard<Owner: 'static>(
        &mut self,
        guard: impl Fn(&World, &Write) -> Result + Send + Sync + 'static,
    ) {
        let owner = TypeId::of::<Owner>();
        self.guards.retain(|entry| entry.0 != owner);
        self.guards.push((owner, Arc::new(guard)));
    }

    pub fn effect<Owner: 'static>(
        &mut self,
        stage: Stage,
        effect: impl Fn(&mut World, &Write) -> Result + Send + Sync + 'static,
    ) {
        let owner = TypeId::of::<Owner>();
        self.effects.retain(|e| (e.0, e.1) != (owner, stage));
        self.effects.push((owner, stage, Arc::new(effect)));
    }

    pub fn remove<Owner: 'static>(&mut self) {
        let owner = TypeId::of::<Owner>();
        self.guards.retain(|entry| entry.0 != owner);
        self.effects.retain(|entry| entry.0 != owner);
    }
}

impl World {
    #[inline]
    pub(in crate::ecs) fn describe_write(
        &self,
        entity: Entity,
        column: ColumnId,
        kind: WriteKind,
        edge: EdgeChange,
    ) -> Write {
        Write {
            entity,
            component: self.registry[column].entity,
            kind,
            edge,
            column,
        }
    }

    #[inline]
    pub(in crate::ecs) fn ask_guards(&self, write: &Write) -> Result {
        let guards = &self.registry[write.column].rules.guards;
        guards.iter().try_for_each(|entry| entry.1(self, write))
    }

    /// Runs the guards and the `Before` effects. Returns whether the write should go on, which it
    /// should not after a panic or if they destroyed the entity.
    #[inline(always)]
    pub(in crate::ecs) fn run_guards(&mut self, write: &Write) -> Result<bool> {
        let refuse = |world: &Self, e| world.attribute(e, Some(write.entity), Some(write.column));
        let checked = self.guarded(|world| {
            if world.teardown.mode >= Mode::Closing {
                return Ok(());
            }
            world.ask_guards(write)
        });
        match checked {
            Some(checked) => checked.map_err(|error| refuse(self, error))?,
            None => return Ok(false),
        }
        if !self.registry[write.column].rules.has_effects() {
            return Ok(true);
        }
        self.run_effects_before(write)
    }

    fn run_effects_before(&mut self, write: &Write) -> Result<bool> {
        let refuse = |world: &Self, e| world.attribute(e, Some(write.entity), Some(write.column));
        self.with_effects(write.column, Stage::Before, |world, effects| {
            for effect in effects {
                match world.run_effect(effect, write) {
                    Some(outcome) => outcome.map_err(|error| refuse(world, error))?,
                    None => return Ok(false),
                }
            }
            Ok(world.is_alive(write.entity))
        })
    }

    /// Runs the effects of a stage that comes too late to refuse the write.
    #[inline]
    pub(in crate::ecs) fn run_effects(&mut self, stage: Stage, write: &Write) {
        if !self.registry[write.column].rules.has_effects() {
            return;
        }
        self.with_effects(write.column, stage, |world, effects| {
            for effect in effects {
                if let Some(Err(error)) = world.run_effect(effect, write) {
                    world.report(world.attribute(error, Some(write.entity), Some(write.column)));
                }
            }
        });
    }

    /// Gives `run` the stage's effects as they are now. One that is removed meanwhile ends here.
    fn with_effects<R>(
        &mut self,
        column: ColumnId,
        stage: Stage,
        run: impl FnOnce(&mut Self, &[Effect]) -> R,
    ) -> R {
        let effects = self.registry[column].rules.effects.iter();
        let due = effects.filter(|entry| entry.1 == stage);
        let due: smallvec::SmallVec<[_; 2]> = due.map(|entry| entry.2.clone()).collect();
        let outcome = run(self, &due);
        self.drop_guarded(due);
        outcome
    }

    fn run_effect(&mut self, effect: &Effect, write: &Write) -> Option<Result> {
        let mut outcome = None;
        self.react(Reactor::Effect(write.column), |world| {
            outcome = Some(effect(world, write));
        });
        outcome
    }
}
