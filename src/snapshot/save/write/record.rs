//! The record of one entity.

use serde::{Serialize, Serializer, ser::Error as _};
use smallvec::SmallVec;

use super::{Writer, cannot_save};
use crate::{
    ecs::{
        ErrorKind, IsA, Key, Query, Result, Scene, System, World,
        host::{
            CHILD_OF, Event, EventValue, IDENTITY, IS_A, Kind, Progress, QueryProgress,
            WaitingEvent,
        },
    },
    snapshot::save::{
        MAX_NESTING, context,
        document::{ByType, ClockRecord, EventRecord, Record, Role},
        id::Id,
        value::Encoded,
    },
    storage::{Borrowed, ColumnId, Entity, Place},
};

/// An encoded value on its way into the document.
#[derive(PartialEq)]
pub(super) enum Value {
    Ron(String),
    Json(String),
    Cbor(SmallVec<[u8; 32]>),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Ron(text) => ron::value::RawValue::from_ron(text)
                .map_err(S::Error::custom)?
                .serialize(serializer),
            Self::Json(text) => serde_json::from_str::<&serde_json::value::RawValue>(text)
                .map_err(S::Error::custom)?
                .serialize(serializer),
            Self::Cbor(bytes) => serializer.serialize_bytes(bytes),
        }
    }
}

impl Writer<'_> {
    /// A component entity is listed only if its type is saved and it holds something that is.
    pub(super) fn lists_component(&mut self, entity: Entity) -> bool {
        let (world, is_named) = (self.world, self.types.id_of(entity).is_some());
        let mut is_listed = false;
        for column in world.values().columns_at(entity.slot()) {
            let info = world.info(column);
            let is_saved =
                info.kind == Kind::Tag || (self.types.at(column).is_some() && !info.builtin);
            if is_saved && is_named {
                is_listed = true;
            } else if info.entity == entity || (is_saved && info.kind != Kind::Tag) {
                self.leave_out(column);
            }
        }
        is_listed
    }

    /// Fills in a blank record. One serves for many entities, since moving it is slow.
    pub(super) fn describe(
        &mut self,
        record: &mut Record<Value>,
        entity: Entity,
        role: Role,
    ) -> Result {
        let world = self.world;
        record.id = self.types.id_of(entity).unwrap_or(Id::DEAD);
        record.role = role;
        let is_saved = |scene: &Entity| !self.left_out.contains(scene.slot());
        let scene = world.scenes_around(entity).find(is_saved);
        record.scene = scene.filter(|_| self.subtree.is_none()).map(Id::of);
        if self.left_out.contains(entity.slot()) {
            record.role = Role::LeftOut;
            return Ok(());
        }
        record.name = world.saved_name(entity, role, &self.types).map(Into::into);
        let indexed = record
            .name
            .as_ref()
            .and_then(|_| world.indexed_name(entity));
        record.shadowed = indexed.is_some_and(|name| world.find(name) != Some(entity));
        if !role.needs_code() {
            self.describe_place(record, entity)?;
        }
        for column in world.values().columns_at(entity.slot()) {
            if ![IDENTITY, CHILD_OF, IS_A].contains(&column) && self.holds(entity, column) {
                self.add_value(record, entity, column)?;
            }
        }
        record.components.sort();
        if record.edges.0.len().max(record.tags.len()) > 1 {
            record.edges.sort();
            record.tags.sort_by_cached_key(Id::to_string);
        }
        match role {
            Role::Scene => {
                record.disabled = world.is_paused_itself(entity);
                record.code = self.types.describe_code(world, entity).map(Into::into);
            }
            Role::Module | Role::Query | Role::System => {
                record.code = self.types.describe_code(world, entity).map(Into::into);
                if let Some(progress) = world.query_progress(entity) {
                    self.describe_progress(record, progress)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn describe_place(&mut self, record: &mut Record<Value>, entity: Entity) -> Result {
        let (world, slot) = (self.world, entity.slot());
        let target = |column| match world.values().has(column, slot) {
            true => world.target_in(column, entity),
            false => None,
        };
        let template = target(IS_A);
        let scene_too_far = || world.scenes_around(entity).nth(MAX_NESTING as usize);
        if (template.is_some() && world.depth::<IsA>(entity) > Some(MAX_NESTING))
            || (record.scene.is_some() && scene_too_far().is_some())
        {
            let why = format!("scenes or templates are nested more than {MAX_NESTING} deep");
            return Err(world.attribute(cannot_save(why), Some(entity), None));
        }
        record.uid = world.known_uid(entity).map(Into::into);
        record.parent = target(CHILD_OF).and_then(|e| self.other_end(e));
        record.template = template.and_then(|e| self.other_end(e));
        if record.template.is_some() {
            let is_hidden = |&&column: &&ColumnId| world.info(column).hidden.contains(slot);
            let name = |&column| Some(self.types.at(column)?.codec.name.to_string());
            record.hidden = (self.hiding.iter().filter(is_hidden).filter_map(name)).collect();
            record.hidden.sort();
        }
        Ok(())
    }

    /// Whether the value that the entity shows goes into its record. An inherited one does if the
    /// template lies outside the subtree.
    fn holds(&self, entity: Entity, column: ColumnId) -> bool {
        let is_outside = |template: Entity| {
            (self.subtree.as_ref()).is_some_and(|slots| !slots.contains(template.slot()))
        };
        self.world.values().owns(column, entity.slot())
            || self.world.target_in(IS_A, entity).is_some_and(is_outside)
    }

    fn add_value(
        &mut self,
        record: &mut Record<Value>,
        entity: Entity,
        column: ColumnId,
    ) -> Result {
        let (world, info) = (self.world, self.world.info(column));
        match (info.kind, self.types.at(column)) {
            (Kind::Tag, _) => record.tags.extend(self.other_end(info.entity)),
            // What is built in on a fixture, and a trait on a component, is the program's set-up.
            _ if info.builtin && record.role.needs_code() => {}
            (Kind::Interface(_), _) => {}
            (_, None) if record.role == Role::Component => {}
            // A handle is a value like any other, except on the entity that it names.
            (_, None) if info.builtin && is_handle(world, column) => {
                if !world.is_infrastructure(entity) {
                    self.leave_out(column);
                }
            }
            (_, None) if info.builtin => {
                if self.subtree.is_none() && !world.set_up_record().contains(entity) {
                    let (name, whose) = (world.column_name(column), world.label(entity));
                    let what = format!("the save lacks the trait `{name}` of {whose}");
                    self.inexact.insert(what);
                }
            }
            (_, None) => self.leave_out(column),
            (_, Some(saved)) => {
                if info.is_relationship() {
                    let name = saved.codec.name.clone();
                    let targets = world.targets_in(column, entity);
                    let targets: Vec<_> = targets.filter_map(|e| self.other_end(e)).collect();
                    if targets.is_empty() {
                        return Ok(());
                    }
                    record.edges.0.push((name, targets));
                }
                if let Some(place) = world.values().locate(column, entity.slot()) {
                    self.encode(&mut record.components, entity, column, place)?;
                }
            }
        }
        Ok(())
    }

    /// Notes that a value of a type which is not saved has been met.
    fn leave_out(&mut self, column: ColumnId) {
        let world = self.world;
        if world.is_never_saved(column) {
            return;
        }
        if world.is_own_type(column) {
            self.inexact
                .insert(format!("the save lacks `{}`", world.column_name(column)));
        } else {
            self.unsaved.insert(column);
        }
    }

    /// Adds a value to `values`, if its type is saved.
    fn encode(
        &mut self,
        values: &mut ByType<Value>,
        entity: Entity,
        column: ColumnId,
        place: Place,
    ) -> Result {
        let (world, Some(saved)) = (self.world, self.types.at(column)) else {
            return Ok(());
        };
        let blame = |error| world.attribute(error, Some(entity), Some(column));
        let value = world.values().any_at(column, place);
        let value = value.map_err(|Borrowed| blame(ErrorKind::Borrowed.into()))?;
        let encoded = (saved.codec.write)(value, self.format, &mut self.scratch);
        let value = match encoded.map_err(|why| blame(cannot_save(why)))? {
            Encoded::Ron(text) => Value::Ron(text.into()),
            Encoded::Json(text) => Value::Json(text.into()),
            Encoded::Cbor(bytes) => Value::Cbor(SmallVec::from_slice(bytes)),
        };
        values.0.push((saved.codec.name.clone(), value));
        Ok(())
    }

    /// The id of a target or a tag, unless the save cannot name it.
    fn other_end(&mut self, entity: Entity) -> Option<Id> {
        let id = Some(context::id_of(entity)).filter(|id| match (id, &self.subtree) {
            (Id::Handle(..), Some(slots)) => slots.contains(entity.slot()),
            _ => *id != Id::DEAD,
        });
        self.omitted_edges += usize::from(id.is_none());
        id
    }

    fn describe_progress(
        &mut self,
        record: &mut Record<Value>,
        progress: QueryProgress<Place>,
    ) -> Result {
        let (world, query) = (self.world, progress.query);
        (record.unbuilt, record.disabled) = (progress.unbuilt, progress.disabled);
        let has_run = |clock: &Progress| *clock != Progress::default();
        if progress.clocks.iter().any(has_run) {
            let describe = |clock: Progress| ClockRecord {
                stopped: clock.stopped,
                sum: clock.sum,
                count: clock.count,
                since_tick: clock.since_tick,
            };
            record.clocks = progress.clocks.into_iter().map(describe).collect();
        }

        for waiting in progress.inbox {
            if !(world.is_alive(waiting.entity) && self.left_out.contains(waiting.entity.slot())) {
                record.inbox.push(self.event(waiting, query)?);
            }
        }
        let is_update = |record: &EventRecord<_>| matches!(record.event, Event::Update(_));
        if record.inbox.iter().any(is_update) {
            let name = |column| match world.info(column).kind {
                Kind::Tag => context::id_of(world.tag_of(column)).to_string(),
                _ => self.types.label(world, column),
            };
            record.watches = world.watched_columns(query).map(name).collect();
        }
        Ok(())
    }

    fn event(
        &mut self,
        waiting: WaitingEvent<Place>,
        system: Entity,
    ) -> Result<EventRecord<Value>> {
        let world = self.world;
        let edges = waiting.edges.iter().map(|edge| {
            let (source, target) = (context::id_of(edge.source), edge.target.map(context::id_of));
            (source, self.types.label(world, edge.relationship), target)
        });
        let mut record = EventRecord {
            event: waiting.event,
            entity: context::id_of(waiting.entity),
            last: ByType::default(),
            shared: ByType::default(),
            inherited: Vec::new(),
            absent: Vec::new(),
            edges: edges.collect(),
        };
        for (column, value) in waiting.values {
            let label = self.types.label(world, column);
            let is_interface = matches!(world.info(column).kind, Kind::Interface(_));
            match value {
                EventValue::Absent => record.absent.push(label),
                EventValue::Shared(template) if !is_interface => {
                    let template = context::id_of(template);
                    record.shared.0.push((label.into(), template));
                }
                EventValue::Lost {
                    value,
                    was_inherited,
                } if self.types.at(column).is_some() => {
                    self.encode(&mut record.last, waiting.entity, column, value)?;
                    record.inherited.extend(was_inherited.then_some(label));
                }
                _ => {
                    if !is_interface && !world.info(column).builtin {
                        self.leave_out(column);
                    }
                    let system = world.label(system);
                    let what = format!("an event that waits for `{system}` lacks its `{label}`");
                    self.inexact.insert(what);
                }
            }
        }
        record.last.sort();
        record.shared.sort();
        Ok(record)
    }
}

fn is_handle(world: &World, column: ColumnId) -> bool {
    let handles = [Key::of::<Scene>(), Key::of::<Query>(), Key::of::<System>()];
    handles.map(|key| world.lookup(key)).contains(&Some(column))
}
