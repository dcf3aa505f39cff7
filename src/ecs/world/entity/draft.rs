//! Finding the kind of an entity that a chain of writes is making.
//!
//! `world.entity().set(a).set(b)` needs a slot before it knows the entity's components, and nothing
//! marks the end of the chain. So the entity is a *draft*: before each write it is placed again, as
//! the kind that it is about to have. That can change its handle, and so it stops as soon as anything
//! but the chain may learn the handle. From there on, the chain's place in the source stands in for
//! the components that are still to come.

use std::any::type_name;

use smallvec::SmallVec;

use crate::{
    ecs::{
        Component, World,
        world::{
            query::{Reader, Readers},
            write::Op,
        },
    },
    storage::{ColumnId, Entity, EntityKind},
};

/// What is known of a new entity whose handle only its chain has.
#[derive(Clone, Copy)]
pub(super) struct Draft {
    components: EntityKind,
    call: EntityKind,
}

impl World {
    /// The draft of an entity that `call` has just made. `None` if it is to stay where it is.
    #[inline]
    pub(super) fn begin_draft(&self, entity: Entity, call: EntityKind) -> Option<Draft> {
        let pool = self.options.entity_pool;
        let is_unheard = || {
            self.is_deferred()
                || (self.scope.is_none() && !self.would_tell(&self.queries.open, entity))
        };
        let components = EntityKind::NONE;
        (self.entities.places_by_kind(pool, entity.slot()) && self.is_alive(entity) && is_unheard())
            .then_some(Draft { components, call })
    }

    /// Places a draft that is about to be given a `T`. Returns it, unless that write ends it.
    #[inline]
    pub(super) fn extend_draft<T: Component>(
        &mut self,
        entity: &mut Entity,
        draft: Draft,
    ) -> Option<Draft> {
        let components = draft.components + EntityKind::of_type(type_name::<T>());
        let draft = Draft {
            components,
            ..draft
        };
        // The write reports any error in registering `T`, and must find the handle final then.
        let column = self.column::<T>().ok();
        if column.is_some_and(|column| self.is_deferred() || !self.is_heard(column, *entity)) {
            *entity = self.place_again(*entity, components);
            return Some(draft);
        }
        *entity = self.end_draft(*entity, draft);
        None
    }

    /// Places a draft for good, before a call that passes its handle on.
    pub(super) fn end_draft(&mut self, entity: Entity, draft: Draft) -> Entity {
        self.place_again(entity, draft.components + draft.call)
    }

    /// Whether adding the component now could give the handle to user code or to an inbox.
    fn is_heard(&mut self, column: ColumnId, entity: Entity) -> bool {
        let plan = *self.registry.plan(column);
        plan.has_checks
            || plan.has_reactions
            || self.would_tell(&self.registry[column].readers, entity)
    }

    fn would_tell(&self, readers: &Readers, entity: Entity) -> bool {
        let signatures = self.values.signatures();
        let passes = |reader: &Reader| signatures.judge(entity.slot(), &reader.gate).is_open;
        (readers.for_scene(self.scenes.at(entity.slot())).iter()).any(|reader| {
            reader.has_callbacks || (passes(reader) && self.queries[reader.query].reactive)
        })
    }

    #[inline(never)]
    fn place_again(&mut self, old: Entity, kind: EntityKind) -> Entity {
        // Registering a component can run callbacks, which may have found the entity all the same.
        if !self.is_alive(old) {
            return old;
        }
        let scene = self.scene_of(old);
        let new = (self.entities).place_again(old, self.options.entity_pool.for_kind(kind));
        if new == old {
            return old;
        }
        if scene.is_some() {
            self.scenes.forget(old.slot());
            self.place_in_scene(new, scene);
        }
        if self.is_deferred() {
            self.readdress_commands(old, new);
        } else {
            self.move_components(old, new);
        }
        new
    }

    /// The draft's commands are the last in the queue, back to the one that creates it.
    fn readdress_commands(&mut self, old: Entity, new: Entity) {
        let commands = self.queue.commands.iter_mut().rev();
        for command in commands.filter(|command| command.entity == old) {
            command.entity = new;
            if matches!(command.op, Op::Create) {
                return;
            }
        }
    }

    /// No query that the draft is in has events, so this runs no user code.
    fn move_components(&mut self, old: Entity, new: Entity) {
        let columns: SmallVec<[_; 16]> = self.values.columns_at(old.slot()).collect();
        let readers = columns.iter().map(|&column| &self.registry[column].readers);
        let scene = self.scenes.at(new.slot());
        let readers = (readers.chain([&self.queries.open])).flat_map(|r| r.for_scene(scene));
        let queries: SmallVec<[_; 32]> = (readers.map(|reader| reader.query))
            .filter(|&query| self.queries[query].members.contains(old.slot()))
            .collect();
        for column in columns {
            if let Some(value) = self.values.take(column, old.slot()) {
                self.values.put_detached(column, new.slot(), value);
            }
        }
        for query in queries {
            self.set_member(query, old, false);
            self.set_member(query, new, true);
        }
    }
}
