//! How far the queries and systems of a save had come.

use super::Decoder;
use crate::{
    ecs::host::{Boxed, Event, EventEdge, EventValue, Kind, Progress, QueryProgress, WaitingEvent},
    snapshot::save::{
        document::EventRecord,
        id::Id,
        parse::{Entry, RawValue},
    },
    storage::{ColumnId, Entity},
};

impl Decoder<'_> {
    pub(super) fn add_progress(&mut self, entity: Entity, entry: &Entry) -> Result<(), String> {
        if !self.world.is_query(entity) {
            return Ok(());
        }
        let details = entry.details();
        let clocks = details.clocks.iter().map(|clock| Progress {
            stopped: clock.stopped,
            sum: clock.sum,
            count: clock.count,
            since_tick: clock.since_tick,
        });
        let watches = details.watches.iter();
        let watchers: Vec<_> = watches.map(|watch| self.watcher(entity, watch)).collect();
        let mut inbox = Vec::new();
        for record in &details.inbox {
            let event = match record.event {
                // Version 1 has no `code`, and knows an `update` by its place alone.
                Event::Update(index) if details.code.is_some() => {
                    watchers.get(usize::from(index)).copied().flatten()
                }
                event => Some(event),
            };
            match event {
                Some(event) => inbox.push(self.event(event, record)?),
                None => {
                    let what = entry.describe() + " lacks the `update` that events wait for";
                    self.contents.differences.insert(what);
                }
            }
        }
        self.contents.progress.push(QueryProgress {
            query: entity,
            disabled: details.disabled,
            unbuilt: details.unbuilt,
            clocks: clocks.collect(),
            inbox,
        });
        Ok(())
    }

    /// The event of the system's `update` for this type or tag, wherever that stands now.
    fn watcher(&self, system: Entity, watch: &str) -> Option<Event> {
        let handles = &self.placed.handles;
        let tag = Id::parse(watch).map(|id| handles.resolve(&id));
        let is_it = |column: ColumnId| match self.world.info(column).kind {
            Kind::Tag => tag == Some(self.world.tag_of(column)),
            _ => self.types.label(self.world, column) == watch,
        };
        let mut watchers = self.world.watched_columns(system);
        Some(Event::Update(watchers.position(is_it)? as u16))
    }

    fn event(
        &mut self,
        event: Event,
        record: &EventRecord<RawValue>,
    ) -> Result<WaitingEvent<Boxed>, String> {
        let handles = &self.placed.handles;
        let mut values = Vec::new();
        for (name, raw) in &record.last.0 {
            let was_inherited = record.inherited.iter().any(|other| **other == **name);
            let lost = self.decode(name, self.types.named(name), raw)?;
            let keep = |value| EventValue::Lost {
                value,
                was_inherited,
            };
            values.extend(lost.map(|(column, value)| (column, keep(value))));
        }
        for (name, template) in &record.shared.0 {
            let shared = self.labelled(name).zip(self.other_end(template)?);
            values.extend(shared.map(|(column, template)| (column, EventValue::Shared(template))));
        }
        let absent = record.absent.iter().filter_map(|name| self.labelled(name));
        values.extend(absent.map(|column| (column, EventValue::Absent)));
        let edges = record.edges.iter().filter_map(|(source, name, target)| {
            Some(EventEdge {
                source: handles.resolve(source),
                relationship: self.labelled(name)?,
                target: target.as_ref().map(|target| handles.resolve(target)),
            })
        });
        Ok(WaitingEvent {
            entity: handles.resolve(&record.entity),
            event,
            values,
            edges: edges.collect(),
        })
    }

    /// The column of a type, saved or not. If the world lacks it, no callback can inject it.
    fn labelled(&self, label: &str) -> Option<ColumnId> {
        let saved = self.types.named(label).map(|saved| saved.column);
        let has_label = |&column: &ColumnId| self.types.label(self.world, column) == label;
        saved.or_else(|| self.world.columns().find(has_label))
    }
}
