//! Making a save.

use std::{collections::BTreeSet, rc::Rc};

use serde::de::IgnoredAny;

use super::{
    MAX_NESTING, SaveFormat, Saved,
    ambient::{self, Handles, Reader},
    codec::Source,
    document::{
        ByType, ClockRecord, Document, Entry, EventKind, EventRecord, Record, Role, UidState,
        VERSION, WorldState,
    },
    id::Id,
    types::{Incoming, Outgoing, Types},
};
use crate::{
    ecs::{
        Error, ErrorKind, Query, Result, Scene, World,
        builtins::{CHILD_OF, IDENTITY, IS_A},
        component::Kind,
        query::{Event, QueryId},
        system::Progress,
    },
    storage::{Bitset, ColumnId, Entity, Lent, Place},
};

impl World {
    /// Saves the whole world, to be [resumed](Self::resume) or [loaded](Self::load). It changes
    /// nothing, and equal worlds give equal bytes.
    ///
    /// ```
    /// use bevy_vecs::vecs::{SaveFormat, World};
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Serialize, Deserialize)]
    /// struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// world.component::<Gold>().saveable("Gold");
    /// let hero = world.spawn_with((Gold(12),));
    /// let saved = world.save(SaveFormat::Ron)?;
    ///
    /// world.destroy(hero);
    /// world.resume(saved.bytes())?;
    /// assert_eq!(world.get::<Gold>(hero).unwrap().0, 12);
    /// # Ok::<(), bevy_vecs::vecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// While deferred or from a hook; if two types are saved under one name; or if the format
    /// cannot hold a value.
    pub fn save(&self, format: SaveFormat) -> Result<Saved> {
        let mut writer = Writer::new(self, None)?;
        let infrastructure = self.infrastructure();
        let slots: Bitset = infrastructure.iter().map(|(e, _)| e.slot()).collect();
        let ordinary = self.entities().filter(|e| !slots.contains(e.slot()));
        let ordinary = ordinary.map(|entity| (entity, Role::Entity));
        let records = writer.records(infrastructure.into_iter().chain(ordinary))?;
        writer.finish(records, Some(self.saved_state()), format)
    }

    /// Saves the roots and their descendants, to be [loaded](Self::load). A value that is inherited
    /// from a template outside the subtree is saved as the entity's own.
    ///
    /// # Errors
    /// As for [`save`](Self::save); also if there is no root, if one is dead or not an ordinary
    /// entity, or if one lies below another.
    pub fn save_subtree(
        &self,
        roots: impl IntoIterator<Item = Entity>,
        format: SaveFormat,
    ) -> Result<Saved> {
        let subtree = self.subtree(roots.into_iter().collect(), Some(CHILD_OF))?;
        let mut writer = Writer::new(self, Some(subtree.slots))?;
        let records = writer.records(subtree.entities.iter().map(|&e| (e, Role::Entity)))?;
        writer.finish(records, None, format)
    }

    /// Unlike [`Self::require_idle`], this allows the time between the phases of a frame.
    pub(super) fn require_at_rest(&self) -> Result {
        self.require_immediate()?;
        if self.reactions.is_running() {
            return Err(self.error(ErrorKind::InCallback));
        }
        Ok(())
    }

    fn saved_state(&self) -> WorldState {
        let (entities, uids) = (&self.entities, &self.uids);
        WorldState {
            frame: self.frame(),
            now: self.now(),
            delta: self.delta(),
            first_slot: entities.floor(self.options.entity_pool),
            uids: (uids.generated > 0).then(|| UidState {
                namespace: uids.namespace.clone(),
                generated: uids.generated,
            }),
            vacant: entities.vacancies().map(Id::of).collect(),
            waiting: (entities.waiting().map(|(last, wait)| (Id::of(last), wait))).collect(),
        }
    }
}

fn cannot_save(why: String) -> Error {
    ErrorKind::CannotSave(why).into()
}

/// Each format writes some values that it cannot read, such as a NaN in JSON or anything nested
/// too deeply. The player must not learn of that when the old save is gone.
///
/// An error comes with the index of its entity.
fn read_back(bytes: &[u8], types: Rc<Types>) -> Result<(), (usize, String)> {
    fn pass<V: Entry>(source: &Source<'_>, types: Rc<Types>) -> Result<(), (usize, String)> {
        let reader = Reader::new(types, Handles::default(), true);
        let (reader, read) = ambient::reading(reader, || source.parse::<Document<V>>().map(drop));
        read.map_err(|why| (reader.record, why))
    }
    let source = Source::open(bytes).map_err(|error| (usize::MAX, error.to_string()))?;
    // RON alone goes deeper to skip a value than to read it.
    if matches!(source, Source::Ron(_)) {
        pass::<IgnoredAny>(&source, types.clone())?;
    }
    pass::<Incoming>(&source, types)
}

struct Writer<'w> {
    world: &'w World,
    types: Rc<Types>,
    /// The slots of the subtree, unless the whole world is saved.
    subtree: Option<Bitset>,
    unsaved: BTreeSet<ColumnId>,
    omitted_edges: usize,
}

impl<'w> Writer<'w> {
    fn new(world: &'w World, subtree: Option<Bitset>) -> Result<Self> {
        world.require_at_rest()?;
        Ok(Self {
            world,
            types: Rc::new(Types::of(world).map_err(cannot_save)?),
            subtree,
            unsaved: BTreeSet::new(),
            omitted_edges: 0,
        })
    }

    fn finish(
        self,
        entities: Vec<Record<Outgoing<'_>>>,
        world: Option<WorldState>,
        format: SaveFormat,
    ) -> Result<Saved> {
        let document = Document {
            version: VERSION,
            entities,
            world,
        };
        let bytes = ambient::writing(self.types.clone(), || format.encode(&document));
        let bytes = bytes.map_err(cannot_save)?;
        read_back(&bytes, self.types).map_err(|(index, why)| {
            let id = document.entities.get(index).map(|record| &record.id);
            let place = id.map(|id| format!("entity {id}: ")).unwrap_or_default();
            cannot_save(format!("{format:?} could not be read back: {place}{why}"))
        })?;
        let name = |&column| self.world.column_name(column);
        let is_missed = |&&column: &&ColumnId| !self.world.is_transient(column);
        let mut unsaved: Vec<_> = self.unsaved.iter().filter(is_missed).map(name).collect();
        unsaved.sort();
        Ok(Saved {
            bytes,
            unsaved,
            omitted_edges: self.omitted_edges,
        })
    }

    fn records(
        &mut self,
        entities: impl Iterator<Item = (Entity, Role)>,
    ) -> Result<Vec<Record<Outgoing<'w>>>> {
        let (mut records, mut components) = (Vec::new(), Vec::new());
        for (entity, role) in entities {
            let record = self.record(entity, role)?;
            match &record.id {
                _ if role != Role::Component => records.push(record),
                Id::Type(_) if record.components.is_empty() && record.tags.is_empty() => {}
                Id::Type(name) => components.push((name.clone(), record)),
                // The type is not saved, so nothing on its entity can be.
                Id::Handle(..) => {
                    let held = record.components.0.iter();
                    let held = held.filter_map(|(name, _)| self.types.named(name));
                    self.unsaved.extend(held.map(|saved| saved.column));
                }
            }
        }
        // The order in which types were registered must not show.
        components.sort_by(|a, b| a.0.cmp(&b.0));
        records.splice(0..0, components.into_iter().map(|entry| entry.1));
        Ok(records)
    }

    fn record(&mut self, entity: Entity, role: Role) -> Result<Record<Outgoing<'w>>> {
        let world = self.world;
        let mut record = Record::new(self.types.id_of(entity), role);
        record.name = world.saved_name(entity, role, &self.types).map(Into::into);
        let indexed = world.indexed_name(entity).filter(|_| record.name.is_some());
        record.shadowed = indexed.is_some_and(|name| world.find(name) != Some(entity));
        let scene = world.scene_of(entity).filter(|_| self.subtree.is_none());
        record.scene = scene.map(|scene| Id::of(scene.0));
        if !role.needs_code() {
            self.describe_place(&mut record, entity)?;
        }
        for column in world.values.columns_at(entity.slot()) {
            if self.holds(entity, column) {
                self.add_value(&mut record, entity, column)?;
            }
        }
        record.components.sort();
        record.edges.sort();
        record.tags.sort_by_cached_key(Id::to_string);
        if let Some(scene) = world.scenes.states.get(&Scene(entity)) {
            record.disabled = scene.paused;
        }
        if let Some(id) = world.queries.id_of(Query(entity)) {
            self.describe_progress(&mut record, id)?;
        }
        Ok(record)
    }

    fn describe_place(&mut self, record: &mut Record<Outgoing<'w>>, entity: Entity) -> Result {
        let world = self.world;
        let too_deep = world.edges(IS_A).depth(entity.slot()) > MAX_NESTING
            || (world.scenes_around(entity).nth(MAX_NESTING as usize)).is_some();
        if too_deep {
            let why = format!("scenes or templates are nested more than {MAX_NESTING} deep");
            return Err(world.attribute(cannot_save(why), Some(entity), None));
        }
        record.uid = world.known_uid(entity).map(Into::into);
        record.parent = world.parent(entity).and_then(|e| self.other_end(e));
        record.template = (world.target_in(IS_A, entity)).and_then(|e| self.other_end(e));
        if record.template.is_some() {
            let is_hidden = |&c: &ColumnId| world.registry[c].hidden.contains(entity.slot());
            let hidden = world.registry.columns().filter(is_hidden);
            let names = hidden.filter_map(|column| Some(self.types.at(column)?.name.to_string()));
            record.hidden = names.collect();
            record.hidden.sort();
        }
        Ok(())
    }

    /// Whether the value that the entity shows goes into its record. An inherited one does if the
    /// template is left out.
    fn holds(&self, entity: Entity, column: ColumnId) -> bool {
        let is_outside = |template: Entity| {
            (self.subtree.as_ref()).is_some_and(|slots| !slots.contains(template.slot()))
        };
        self.world.values.owns(column, entity.slot())
            || self.world.target_in(IS_A, entity).is_some_and(is_outside)
    }

    fn add_value(
        &mut self,
        record: &mut Record<Outgoing<'w>>,
        entity: Entity,
        column: ColumnId,
    ) -> Result {
        let (world, info) = (self.world, &self.world.registry[column]);
        if info.kind == Kind::Tag {
            record.tags.extend(self.other_end(info.entity));
        } else if let Some(name) = self.types.at(column).map(|saved| saved.name.clone()) {
            if info.edges.is_some() {
                let targets = world.targets_in(column, entity);
                let targets: Vec<_> = targets.filter_map(|e| self.other_end(e)).collect();
                if targets.is_empty() {
                    return Ok(());
                }
                record.edges.0.push((name, targets));
            }
            if let Some(place) = world.values.locate(column, entity.slot()) {
                self.push(&mut record.components, column, place)?;
            }
        } else if is_state(world, entity, record.role, column) {
            self.unsaved.insert(column);
        }
        Ok(())
    }

    fn push(&mut self, to: &mut ByType<Outgoing<'w>>, column: ColumnId, place: Place) -> Result {
        let Some(saved) = self.types.at(column) else {
            self.unsaved.insert(column);
            return Ok(());
        };
        let lent = |Lent| (self.world).attribute(ErrorKind::Borrowed.into(), None, Some(column));
        let value = self.world.values.any_at(column, place).map_err(lent)?;
        to.0.push((saved.name.clone(), (saved.write)(value)));
        Ok(())
    }

    /// The id of a target or a tag, unless the save cannot name it.
    fn other_end(&mut self, entity: Entity) -> Option<Id> {
        let id = self.types.id_of(entity);
        let is_named = match (&id, &self.subtree) {
            (Id::Type(_), _) => true,
            (_, Some(slots)) => slots.contains(entity.slot()),
            (_, None) => id != Id::of(Entity::DEAD),
        };
        self.omitted_edges += usize::from(!is_named);
        is_named.then_some(id)
    }

    fn describe_progress(&mut self, record: &mut Record<Outgoing<'w>>, id: QueryId) -> Result {
        let (world, query) = (self.world, &self.world.queries[id]);
        record.unbuilt = query.built.is_none();
        let Some(system) = &query.system else {
            return Ok(());
        };
        record.disabled = !system.enabled && !system.paused;
        let chain = || world.clocks.progress(system.clock);
        if chain().any(|progress| progress != Progress::default()) {
            record.clocks.extend(chain().map(|progress| ClockRecord {
                stopped: progress.stopped,
                sum: progress.sum,
                count: progress.count,
                since_tick: progress.since_tick,
            }));
        }
        if query.announces_resume {
            return Ok(());
        }
        for waiting in world.waiting_events(id) {
            let (mut last, mut absent) = (ByType::default(), Vec::new());
            for (column, place) in waiting.values {
                match place {
                    Some(place) => self.push(&mut last, column, place)?,
                    None => absent.extend(self.types.at(column).map(|t| t.name.to_string())),
                }
            }
            last.sort();
            record.inbox.push(EventRecord {
                event: match waiting.event {
                    Event::Enter => EventKind::Enter,
                    Event::Exit => EventKind::Exit,
                    Event::Update(index) => EventKind::Update(index),
                },
                entity: self.types.id_of(waiting.entity),
                last,
                absent,
            });
        }
        Ok(())
    }
}

/// Whether a value of a type that is not saved is part of the game's state, and not of the
/// program's set-up.
fn is_state(world: &World, entity: Entity, role: Role, column: ColumnId) -> bool {
    let info = &world.registry[column];
    match role {
        _ if matches!(info.kind, Kind::Interface(_)) => false,
        Role::Component => info.entity == entity,
        Role::Entity if info.builtin => {
            ![IDENTITY, CHILD_OF, IS_A].contains(&column) && world.lookup(entity.into()).is_none()
        }
        _ => !info.builtin,
    }
}
