//! Destroying many entities at once: a level reset, a full reset, and disposal.

use std::cmp::Reverse;

use super::Mode;
use crate::{
    ecs::{
        ErrorKind, Errors, OnDelete, OnDeleteTarget, Phase, Query, Result, Scene, World,
        world::{builtins::CHILD_OF, write::Op},
    },
    storage::{Bitset, Entity, Flag},
};

/// How often a clear goes over the entities that its own hooks have made, before it gives up.
const MAX_ROUNDS: usize = 64;

impl World {
    /// Destroys every entity but the components, modules, queries, systems, phases and scenes: a level
    /// reset. While deferred it is queued, like any `destroy`.
    #[track_caller]
    pub fn clear_entities(&mut self) {
        let clear = Op::Run(Box::new(|world| {
            let doomed = world.in_teardown_order(|world, e| !world.is_infrastructure(e));
            world.destroy_sparing_infrastructure(doomed);
            Ok(())
        }));
        let cleared = self.submit(Entity::DEAD, clear);
        self.keep(cleared);
    }

    /// Destroys everything, systems and phases too, and leaves the world like a new one with the
    /// same options. Every old handle is dead.
    ///
    /// # Errors
    /// During a frame, while deferred or from a hook, nothing is done. Otherwise, what
    /// [`flush`](Self::flush) would return.
    #[doc(alias("clearAllEntities"))]
    pub fn clear_all(&mut self) -> Result<(), Errors> {
        self.require_open()?;
        self.destroy_everything(Mode::Clearing)?;
        self.teardown.mode = Mode::Normal;
        self.host.restarts += 1;
        self.entities.restart_pools();
        self.scope = None;
        self.scenes.current = None;
        self.uids.generated = 0;
        self.set_up = Default::default();
        self.pipeline = Default::default();
        self.clocks.clear();
        self.install_builtins()?;
        for declare in self.host.declarations.clone() {
            declare(self);
        }
        self.flush()
    }

    /// Ends the world in order: the game's entities, then systems and queries, then modules from
    /// the last loaded to the first, then the rest. Every value gets its `on_remove`, which merely
    /// dropping the world does not run. A second call does nothing.
    ///
    /// # Errors
    /// As for [`clear_all`](Self::clear_all).
    pub fn dispose(&mut self) -> Result<(), Errors> {
        if self.teardown.mode != Mode::Disposed {
            self.destroy_everything(Mode::Closing)?;
        }
        self.flush()
    }

    /// Whether [`dispose`](Self::dispose) has finished.
    pub fn is_disposed(&self) -> bool {
        self.teardown.mode == Mode::Disposed
    }

    fn destroy_everything(&mut self, second_stage: Mode) -> Result {
        self.require_idle()?;
        self.settle();
        if !self.destroy_repeatedly(|world, entity| !world.is_infrastructure(entity)) {
            let culprits = "hooks that make entities while the world is cleared";
            self.report(ErrorKind::Runaway(culprits.into()).into());
        }
        self.teardown.mode = second_stage;
        self.destroy_repeatedly(|world, entity| world.has::<Query>(entity));
        for module in self.module_list().rev().collect::<Vec<_>>() {
            self.destroy_reporting(module);
        }
        self.destroy_repeatedly(|world, entity| !world.is_component(entity));
        self.teardown.mode = Mode::Closing;
        // Built-in components go last, so that names and edges work in the others' hooks.
        let mut rest = self.in_teardown_order(|_, _| true);
        rest.sort_by_key(|&entity| self.lookup(entity.into()).map(|c| self.registry[c].builtin));
        for entity in rest {
            self.destroy_reporting(entity);
        }
        self.teardown.mode = Mode::Disposed;
        Ok(())
    }

    /// Destroys what `select` picks, and then what hooks made meanwhile. Returns whether none is left.
    fn destroy_repeatedly(&mut self, select: fn(&Self, Entity) -> bool) -> bool {
        (0..MAX_ROUNDS).any(|_| {
            let doomed = self.in_teardown_order(select);
            let done = doomed.is_empty();
            self.destroy_sparing_infrastructure(doomed);
            done
        })
    }

    /// The selected entities, with children before their parents. Entities that are used as keys
    /// come after all others, so that their carriers go first, and so do their ancestors.
    fn in_teardown_order(&self, select: fn(&Self, Entity) -> bool) -> Vec<Entity> {
        let selected = |&entity: &Entity| self.is_alive(entity) && select(self, entity);
        let mut entities: Vec<_> = self.entities().filter(selected).collect();
        let mut late = Bitset::new();
        for &entity in &entities {
            if self.entities.has_flag(entity.slot(), Flag::Key) {
                let mut next = Some(entity);
                while let Some(entity) = next.filter(|entity| late.insert(entity.slot())) {
                    next = self.parent(entity);
                }
            }
        }
        entities.sort_by_cached_key(|entity| {
            let depth = self.edges(CHILD_OF).depth(entity.slot());
            (late.contains(entity.slot()), Reverse(depth))
        });
        entities
    }

    pub(in crate::ecs) fn destroy_sparing_infrastructure(&mut self, doomed: Vec<Entity>) {
        if self.teardown.mode == Mode::Normal {
            for &entity in &doomed {
                self.free_infrastructure_from(entity);
                // A cascade may reach a tag ahead of its turn.
                if let Some(column) = self.lookup(entity.into()) {
                    self.registry[column].on_delete = OnDelete::Remove;
                }
            }
        }
        for entity in doomed {
            // Whatever still carries a tag by its turn outlives it, or is a tag that comes later.
            if self.is_alive(entity) && self.teardown.mode == Mode::Normal {
                self.strip_tag(entity);
            }
            self.destroy_reporting(entity);
        }
    }

    /// Cuts the edges along which `target`'s destruction would reach what is to be spared.
    fn free_infrastructure_from(&mut self, target: Entity) {
        if !self.entities.has_flag(target.slot(), Flag::Target) {
            return;
        }
        for column in self.registry.relationships.clone() {
            if self.edges(column).on_delete_target == OnDeleteTarget::Delete {
                let sources = self.sources_in(column, target);
                for source in sources
                    .filter(|&s| self.is_infrastructure(s))
                    .collect::<Vec<_>>()
                {
                    self.cut_edge(source, column, target);
                }
            }
        }
    }

    pub(in crate::ecs) fn strip_tag(&mut self, tag: Entity) {
        if let Some(column) = self.lookup(tag.into()) {
            let carriers = self.values.owners(column).map(|s| self.entities.handle(s));
            for carrier in carriers.collect::<Vec<_>>() {
                self.detach(carrier, column);
            }
        }
    }

    fn destroy_reporting(&mut self, entity: Entity) {
        let destroyed = self.apply_destroy(entity);
        self.keep(destroyed);
    }

    /// Whether the entity stands for a component, module, query, system, phase or scene. One that
    /// merely holds a `Query` or a `Scene` as a component does not.
    pub(crate) fn is_infrastructure(&self, entity: Entity) -> bool {
        self.is_component(entity)
            || self.is_query(entity)
            || self.has::<Phase>(entity)
            || self.scenes.states.contains_key(&Scene(entity))
            || self.modules.contains(entity)
    }
}
