//! Giving new entities their values and edges, all or nothing, with the normal events.

use smallvec::SmallVec;

use crate::{
    ecs::{ErrorKind, Result, World, component::Boxed, write::WriteMode},
    storage::{ColumnId, Entity},
};

/// One component of one entity. A relationship has targets, and a plain component has none.
pub(super) struct Part {
    pub entity: Entity,
    pub column: ColumnId,
    pub value: Boxed,
    pub targets: SmallVec<[Entity; 1]>,
}

impl World {
    /// Reserves `count` entities for `fill` to create and write to. If that fails or panics, they
    /// are all destroyed.
    pub(super) fn spawn_all_or_none<R>(
        &mut self,
        count: usize,
        fill: impl FnOnce(&mut Self, &[Entity]) -> Result<R>,
    ) -> Result<R> {
        let mut made = Vec::with_capacity(count);
        let outcome = self.guarded(|world| {
            for _ in 0..count {
                made.push(world.reserve(world.options.entity_pool)?);
            }
            fill(world, &made)
        });
        if !matches!(outcome, Some(Ok(_))) {
            made.reverse();
            self.destroy_sparing_infrastructure(made);
        }
        self.resume_panic();
        outcome.expect("a panic should have been passed on")
    }

    /// Sets the plain components, adds the edges, then sets the relationships' data. Each step
    /// keeps the order of `parts`.
    pub(super) fn write_parts(&mut self, mut parts: Vec<Part>) -> Result {
        for part in parts.extract_if(.., |part| part.targets.is_empty()) {
            self.set_boxed(part.entity, part.column, part.value)?;
        }
        let linked = parts
            .into_iter()
            .map(|part| Ok((part.entity, part.column, self.link_part(part)?)));
        for (entity, column, unused) in linked.collect::<Result<Vec<_>>>()? {
            match unused {
                _ if !self.holds(entity, column) => {}
                Some(value) => self.set_boxed(entity, column, value)?,
                None => self.announce_change(entity, column, |_| Ok(()))?,
            }
            self.resume_panic();
        }
        Ok(())
    }

    fn set_boxed(&mut self, entity: Entity, column: ColumnId, value: Boxed) -> Result {
        let cell = value.stage(&mut self.values, column);
        let stored = self.apply_store(entity, column, cell, WriteMode::Set);
        self.resume_panic();
        stored
    }

    /// The first edge takes the data, since the type may have no default. Returns the data if a
    /// hook or a trait had given the entity the relationship already.
    pub(super) fn link_part(&mut self, part: Part) -> Result<Option<Boxed>> {
        let Part { entity, column, .. } = part;
        if part.targets.len() > 1 && !self.edges(column).many {
            let why = "it has several targets for a relationship that takes one in this world";
            return Err(self.attribute(ErrorKind::SnapshotRefused(why).into(), None, Some(column)));
        }
        let mut value = Some(part.value);
        for target in part.targets {
            // A hook may have destroyed either end, which is no failure of the restore.
            let takes_data = self.is_alive(target) && !self.holds(entity, column);
            let data = value.take_if(|_| takes_data);
            let data = data.map(|value| value.stage(&mut self.values, column));
            let linked = self.apply_link(entity, column, target, data, WriteMode::Add);
            self.resume_panic();
            if self.is_alive(target) {
                linked?;
            }
        }
        Ok(value)
    }
}
