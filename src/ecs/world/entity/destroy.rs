//! Destruction and its cascades, driven from an explicit stack so that depth costs no recursion.

use smallvec::SmallVec;

use super::destroy_plan::DestroyPlans;
use crate::{
    ecs::{
        EdgeChange, ErrorKind, OnDelete, OnDeleteTarget, Result, Stage, World, WriteKind,
        schema::Kind, world::write::Op,
    },
    storage::{ColumnId, Entity, Flag},
};

/// How far the world is on its way to being cleared or disposed.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Mode {
    #[default]
    Normal,
    /// Everything is going: nothing is refused.
    Clearing,
    /// As `Clearing`, with no cascades, and nothing new can be made.
    Closing,
    Disposed,
}

enum Step {
    Destroy(Entity),
    /// Deals with a dying component entity's carriers, last in the list first.
    Carriers(Entity, ColumnId, Vec<Entity>),
    /// Deals with the edges that point at an entity that is gone, then frees its slot.
    Sources(Entity),
}

#[derive(Default)]
pub(crate) struct Teardown {
    pub mode: Mode,
    pub(super) plans: DestroyPlans,
    steps: Vec<Step>,
    /// Destroyed entities whose slots cannot be freed yet, because a dying entity still points at them.
    held_targets: Vec<Entity>,
}

impl World {
    /// Destroys the entity: it exits every query, its `on_remove` hooks run, and then each edge
    /// that points at it is cleaned up, which destroys its children.
    // A callback that had this inlined would be too large to be inlined into its own loop.
    #[inline(never)]
    #[track_caller]
    #[doc(alias("despawn"))]
    pub fn destroy(&mut self, entity: Entity) {
        if self.is_alive(entity) {
            let destroyed = self.submit_destroy(entity);
            self.keep_write(destroyed);
        }
    }

    /// [`destroy`](Self::destroy), failing if the entity is dead, or is a component that is built
    /// in or in use.
    #[inline]
    #[track_caller]
    pub fn try_destroy(&mut self, entity: Entity) -> Result {
        self.require_alive(entity)?;
        self.submit_destroy(entity)
    }

    #[inline(always)]
    #[track_caller]
    fn submit_destroy(&mut self, entity: Entity) -> Result {
        if self.is_deferred() {
            self.entities.set_flag(entity.slot(), Flag::Doomed);
        }
        self.submit(entity, Op::Destroy)
    }

    #[inline(always)]
    pub(in crate::ecs) fn apply_destroy(&mut self, entity: Entity) -> Result {
        if !self.admit(entity) {
            return Ok(());
        }
        let base = self.teardown.steps.len();
        self.begin_destroy(entity)?;
        if self.teardown.steps.len() > base {
            self.take_steps_above(base);
        }
        Ok(())
    }

    #[inline(never)]
    fn take_steps_above(&mut self, base: usize) {
        while self.teardown.steps.len() > base
            && let Some(step) = self.teardown.steps.pop()
        {
            match step {
                Step::Destroy(entity) if self.admit(entity) => {
                    self.cascade_to(entity);
                }
                Step::Destroy(_) => {}
                Step::Carriers(key, column, carriers) => self.next_carrier(key, column, carriers),
                Step::Sources(target) => self.next_sources(target),
            }
        }
    }

    /// Destroys `entity` once the destruction under way has finished its own cascade.
    pub(in crate::ecs) fn destroy_afterwards(&mut self, entity: Entity) {
        if self.teardown.mode < Mode::Closing {
            self.teardown.steps.push(Step::Destroy(entity));
        }
    }

    #[inline]
    fn begin_destroy(&mut self, entity: Entity) -> Result {
        if self.entities.has_flag(entity.slot(), Flag::Key) {
            return self.begin_destroy_key(entity);
        }
        self.entities.begin_dying(entity.slot());
        self.tear_down(entity);
        Ok(())
    }

    /// Returns whether `entity` could be destroyed, and reports it if not.
    #[inline]
    fn cascade_to(&mut self, entity: Entity) -> bool {
        let begun = self.begin_destroy(entity);
        begun.map_err(|error| self.report(error)).is_ok()
    }

    #[cold]
    fn begin_destroy_key(&mut self, key: Entity) -> Result {
        struct Dying;
        let column = (self.lookup(key.into())).expect("a key entity should have a column");
        let owners = self.values.owners(column).map(|s| self.entities.handle(s));
        let mut carriers: Vec<_> = owners.filter(|&e| e != key && self.is_alive(e)).collect();
        carriers.reverse();

        let info = &self.registry[column];
        let refusal = if info.builtin {
            Some(ErrorKind::Builtin)
        } else {
            (info.on_delete == OnDelete::Refuse && !carriers.is_empty()).then_some(ErrorKind::InUse)
        };
        if let Some(kind) = refusal.filter(|_| self.teardown.mode == Mode::Normal) {
            self.entities.clear_flag(key.slot(), Flag::Doomed);
            return Err(self.value_error(kind, key, column));
        }
        self.entities.begin_dying(key.slot());
        let rules = &mut self.registry[column].rules;
        rules.guard::<Dying>(|_, write| match write.kind {
            WriteKind::Add => Err(ErrorKind::Dead.into()),
            _ => Ok(()),
        });
        (self.teardown.steps).push(Step::Carriers(key, column, carriers));
        Ok(())
    }

    fn next_carrier(&mut self, key: Entity, column: ColumnId, mut carriers: Vec<Entity>) {
        let Some(carrier) = carriers.pop() else {
            return self.tear_down(key);
        };
        (self.teardown.steps).push(Step::Carriers(key, column, carriers));
        if !self.holds(carrier, column) {
            return;
        }
        let delete = self.registry[column].on_delete == OnDelete::Delete;
        if !(delete && self.teardown.mode < Mode::Closing && self.cascade_to(carrier)) {
            self.detach(carrier, column);
        }
    }

    /// Cleans up the edges to `target`. If one of them starts a cascade, this returns and is called
    /// again once that has finished.
    fn next_sources(&mut self, target: Entity) {
        self.teardown.steps.push(Step::Sources(target));
        let depth = self.teardown.steps.len();
        while let Some((column, source)) = self.first_edge_to(target.slot()) {
            let edges = self.edges_mut(column);
            let delete = edges.on_delete_target == OnDeleteTarget::Delete;
            if !(delete && self.teardown.mode < Mode::Closing && self.cascade_to(source)) {
                self.cut_edge(source, column, target);
            }
            if self.teardown.steps.len() > depth {
                return;
            }
        }
        self.teardown.steps.pop();
        self.teardown.held_targets.push(target);
        self.release_held_targets();
    }

    /// Frees the slot of each entity that is gone, and that nothing points at any longer.
    fn release_held_targets(&mut self) {
        let mut held = std::mem::take(&mut self.teardown.held_targets);
        held.retain(|&target| {
            let points_at_it = |&column| self.edges(column).source_count(target.slot()) > 0;
            let is_held = self.registry.relationships.iter().any(points_at_it);
            if !is_held {
                self.entities.release(target);
            }
            is_held
        });
        self.teardown.held_targets = held;
    }

    /// The first edge from a live entity to `target`. The edges of a dying source are left alone,
    /// because its hooks may still read them.
    #[inline]
    fn first_edge_to(&self, target: u32) -> Option<(ColumnId, Entity)> {
        self.registry.relationships.iter().find_map(|&column| {
            let sources = self.edges(column).sources(target);
            let mut sources = sources.map(|slot| self.entities.handle(slot));
            Some((column, sources.find(|&source| self.is_alive(source))?))
        })
    }

    /// Takes a dying entity out of its queries, runs its hooks and drops its values.
    fn tear_down(&mut self, entity: Entity) {
        let slot = entity.slot();
        let plan = self.take_destroy_plan(entity);
        for &query in &plan.exits {
            self.set_member(query, entity, false);
        }
        if plan.is_observed {
            self.announce_losses(entity, &plan.columns);
        }
        if plan.has_edges {
            for &column in &plan.columns {
                if let Some(edges) = self.registry.edges_mut(column) {
                    edges.unlink_all(slot);
                }
            }
        }
        self.discard_values(slot, &plan.columns, &plan.signature);
        self.teardown.plans.put_back(plan);

        let record = self.entities.end_dying(slot);
        self.record_destruction(entity, record);
        if !self.teardown.held_targets.is_empty() {
            std::hint::cold_path();
            self.release_held_targets();
        }
        if record.has(Flag::Labelled) {
            self.unlabel(slot);
        }
        if record.has(Flag::Key) {
            std::hint::cold_path();
            self.unregister(entity);
        }
        if record.has(Flag::Target) {
            self.teardown.steps.push(Step::Sources(entity));
        } else {
            self.entities.release(entity);
        }
    }

    /// Runs the effects and `on_remove` hooks of a dying entity.
    #[inline(never)]
    fn announce_losses(&mut self, entity: Entity, columns: &[ColumnId]) {
        for &column in columns {
            let is_alias = matches!(self.registry[column].kind, Kind::Interface(_));
            if is_alias || !self.values.owns(column, entity.slot()) {
                continue;
            }
            let (targets, edge) = self.departing_edges(entity, column);
            let write = self.describe_write(entity, column, WriteKind::Remove, edge);
            let group = self.with_aliases(column, entity.slot());
            self.run_effects(Stage::After, &write);
            self.fire_removal(&write, &group, &targets, None);
            self.run_effects(Stage::Settled, &write);
        }
    }

    /// The targets that go with a component, and the change that its `on_remove` is told of.
    pub(in crate::ecs) fn departing_edges(
        &self,
        entity: Entity,
        column: ColumnId,
    ) -> (SmallVec<[Entity; 2]>, EdgeChange) {
        let Some(edges) = &self.registry[column].edges else {
            return Default::default();
        };
        let targets = edges.targets(entity.slot());
        let targets: SmallVec<_> = targets.map(|slot| self.entities.handle(slot)).collect();
        let old = targets.first().copied().filter(|_| !edges.many);
        (targets, EdgeChange { old, new: None })
    }
}
