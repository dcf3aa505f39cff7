//! Giving new entities their values and edges, all or nothing, with the normal events.

use smallvec::SmallVec;

use crate::{
    ecs::{
        ErrorKind, Identity, Key, MultiTarget, Result, Scene, World,
        schema::Boxed,
        world::{
            builtins::{CHILD_OF, IDENTITY, IS_A},
            write::WriteMode,
        },
    },
    storage::{Bitset, ColumnId, Entity},
};

/// One component of one entity. A relationship has targets, and a plain component has none.
pub(crate) struct BoxedComponent {
    pub entity: Entity,
    pub column: ColumnId,
    pub value: Boxed,
    pub targets: SmallVec<[Entity; 1]>,
}

/// The components of many entities.
#[derive(Default)]
pub(crate) struct Batch {
    /// The values and edges, parents and templates included.
    pub parts: Vec<BoxedComponent>,
    /// Each carrier with a tag.
    pub tags: Vec<(Entity, Entity)>,
    /// Each instance with a column whose inherited value it has removed.
    pub hidden: Vec<(Entity, ColumnId)>,
}

/// Where an entity belongs, and what it is found by.
pub(crate) struct Labels<'a> {
    pub entity: Entity,
    pub scene: Option<Scene>,
    pub uid: Option<&'a str>,
    /// Empty if it has none.
    pub name: &'a str,
    /// A search for the name finds another entity.
    pub is_shadowed: bool,
    /// If the entity is itself a scene, whether that is paused.
    pub pause: Option<bool>,
}

impl World {
    /// The column of a relationship. One that is new to this world takes many targets if told to.
    pub(crate) fn resolve_relationship(
        &mut self,
        key: Key,
        many_targets: bool,
    ) -> Result<ColumnId> {
        let column = self.resolve(key)?;
        if self.registry[column].edges.is_none() {
            self.make_relationship(column)?;
            if many_targets {
                self.try_add::<MultiTarget>(self.registry[column].entity)?;
            }
        }
        Ok(column)
    }

    /// The handles that [`Self::spawn_all_or_none`] would reserve now.
    pub(crate) fn upcoming_entities(&self, count: usize) -> Result<Vec<Entity>> {
        let pool = self.options.entity_pool;
        let upcoming: Vec<_> = self.entities.upcoming(pool).take(count).collect();
        if upcoming.len() < count {
            return Err(self.error(ErrorKind::PoolFull(self.options.pool_name(pool).into())));
        }
        Ok(upcoming)
    }

    /// Reserves `count` entities for `fill` to create and write to. If that fails or panics, they
    /// are all destroyed.
    pub(crate) fn spawn_all_or_none<R>(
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
        self.unwrap_or_resume(outcome)
    }

    /// Creates the reserved entities in the current scene, and writes their components.
    pub(crate) fn create_with(
        &mut self,
        reserved: &[Entity],
        parts: Vec<BoxedComponent>,
    ) -> Result {
        for &entity in reserved {
            self.create_in_scope(entity);
        }
        self.write_parts(parts)
    }

    /// Creates the reserved entities as `labels` describe them, and writes the batch, which may
    /// also hold values for entities that exist already.
    pub(crate) fn create_labelled(&mut self, labels: &[Labels<'_>], mut batch: Batch) -> Result {
        let names = self.create_entities(labels);
        let slots: Bitset = labels.iter().map(|labels| labels.entity.slot()).collect();
        let is_new = |entity: Entity| slots.contains(entity.slot());
        let mut parts = batch.parts;
        let of_older: Vec<_> = parts.extract_if(.., |part| !is_new(part.entity)).collect();
        let tags_of_older = batch.tags.extract_if(.., |tag| !is_new(tag.0)).collect();

        // Templates are linked while they are empty. An instance thus gets no copy of a value that
        // it had removed.
        for part in parts.extract_if(.., |part| part.column == IS_A) {
            self.link_part(part)?;
        }
        for (entity, column) in batch.hidden {
            if self.holds(entity, IS_A) {
                self.registry[column].hidden.insert(entity.slot());
            }
        }
        self.write_parts(names)?;
        // The hierarchy is whole before any other edge is added.
        let others: Vec<_> = parts
            .extract_if(.., |p| p.column != CHILD_OF && !p.targets.is_empty())
            .collect();
        parts.extend(others);
        self.write_parts(parts)?;
        self.add_tags(batch.tags)?;

        // What the older entities held cannot be put back, so every guard is asked before any is written.
        for part in of_older.iter().filter(|part| part.targets.is_empty()) {
            self.prepare_store(part.entity, part.column, WriteMode::Set)?;
            self.resume_panic();
        }
        let (plain, links) = (of_older.into_iter()).partition(|part| part.targets.is_empty());
        self.add_tags(tags_of_older)?;
        self.write_parts(links)?;
        self.write_parts(plain)
    }

    /// Returns the names that are to be set. Those that a search is to find come last.
    fn create_entities(&mut self, all: &[Labels<'_>]) -> Vec<BoxedComponent> {
        for labels in all {
            if let Some(uid) = labels.uid {
                self.assign_uid(labels.entity, labels.scene, uid);
            }
        }
        for labels in all {
            self.place_in_scene(labels.entity, labels.scene);
            self.create(labels.entity, self.scope);
            self.resume_panic();
            if let Some(is_paused) = labels.pause {
                let scene = self.make_scene(labels.entity);
                if is_paused {
                    scene.pause(self);
                }
            }
        }
        let mut named: Vec<_> = all
            .iter()
            .filter(|labels| !labels.name.is_empty())
            .collect();
        named.sort_by_key(|labels| !labels.is_shadowed);
        let names = named.into_iter().map(|labels| BoxedComponent {
            entity: labels.entity,
            column: IDENTITY,
            value: Box::new(Identity(labels.name.into())),
            targets: SmallVec::new(),
        });
        names.collect()
    }

    fn add_tags(&mut self, tags: Vec<(Entity, Entity)>) -> Result {
        for (carrier, tag) in tags {
            // A hook may have destroyed either, which is no failure of the load.
            if self.is_alive(carrier) && self.is_alive(tag) {
                self.try_add_key(carrier, tag)?;
            }
        }
        Ok(())
    }

    /// Takes the tags off their carriers, and then destroys the entities.
    #[track_caller]
    pub(crate) fn strip_and_destroy(&mut self, tags: &[Entity], entities: &[Entity]) {
        tags.iter().for_each(|&tag| self.strip_tag(tag));
        for &entity in entities {
            self.destroy(entity);
        }
    }

    /// Sets the plain components, adds the edges, then sets the relationships' data. Each step
    /// keeps the order of `parts`.
    fn write_parts(&mut self, mut parts: Vec<BoxedComponent>) -> Result {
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
        let detached = value.stage(&mut self.values, column);
        let stored = self.apply_store(entity, column, detached, WriteMode::Set);
        self.resume_panic();
        stored
    }

    /// The first edge takes the data, since the type may have no default. Returns the data if a
    /// hook or a trait had given the entity the relationship already.
    fn link_part(&mut self, part: BoxedComponent) -> Result<Option<Boxed>> {
        let BoxedComponent { entity, column, .. } = part;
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
