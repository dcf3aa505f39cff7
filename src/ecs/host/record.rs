//! Standalone queries whose events are written down for the host, in place of calling back.
//!
//! Writing an event down cannot change the world, so spawns and removals that such a query hears of
//! need none of the care that a callback calls for.

use std::any::Any;

use crate::{
    ecs::{
        Key, Query, QueryBuilder, ReadOnly, Watch, World,
        system::inject::{Injection, Visit},
        world::query::Event,
    },
    storage::Entity,
};

slotmap::new_key_type! {
    /// Names a query's record, which outlives the query until the host drops it.
    pub(crate) struct RecordId;
}

pub(crate) trait Record: Send + Sync {
    fn add(&mut self, world: &World, entity: Entity, event: Event);

    /// The `Vec` of entries.
    fn entries(&mut self) -> &mut dyn Any;
}

struct Entries<Q: ReadOnly, F, E> {
    injection: Injection<Q>,
    make: F,
    entries: Vec<E>,
}

impl<Q: ReadOnly, F, E: Any + Send + Sync> Record for Entries<Q, F, E>
where
    F: Fn(&World, Entity, Event, Q::Item<'_>) -> E + Send + Sync,
{
    fn add(&mut self, world: &World, entity: Entity, event: Event) {
        if let Some(values) = self.injection.read_for(world, &Visit::leaving(entity)) {
            self.entries.push((self.make)(world, entity, event, values));
        }
    }

    fn entries(&mut self) -> &mut dyn Any {
        &mut self.entries
    }
}

impl QueryBuilder<'_> {
    /// Builds a query that records what `make` gives for each enter and exit, and for each update
    /// of one of the `watched` components. There is no record if the definition is refused.
    pub(crate) fn record<Q: ReadOnly + 'static, E: Any + Send + Sync>(
        self,
        watched: &[Key],
        make: impl Fn(&World, Entity, Event, Q::Item<'_>) -> E + Send + Sync + 'static,
    ) -> (Query, Option<RecordId>) {
        let mut record = None;
        let builder = self.configure_planned(Injection::<Q>::new, |world, id, injection| {
            let access = || injection.access.clone();
            world.set_handler(id, Event::Enter, access(), None);
            world.set_handler(id, Event::Exit, access(), None);
            for &key in watched {
                world.add_watcher(id, Watch::key(key), access(), None)?;
            }
            record = Some(world.host.records.insert(Some(Box::new(Entries {
                injection,
                make,
                entries: Vec::new(),
            }))));
            world.queries[id].record = record;
            Ok(())
        });
        (builder.build(), record)
    }
}

impl World {
    /// A panic, which can come from a value's `clone`, is held.
    #[inline]
    pub(in crate::ecs) fn record_event(&mut self, id: RecordId, entity: Entity, event: Event) {
        if let Some(mut record) = self.host.records.get_mut(id).and_then(Option::take) {
            self.guarded(|world| record.add(world, entity, event));
            self.host.records[id] = Some(record);
            self.host.has_recorded = true;
        }
    }

    /// The entries that the host has yet to take out. `E` must be the type that was recorded.
    pub(crate) fn recorded<E: Any>(&mut self, id: RecordId) -> &mut Vec<E> {
        let record = self.host.records[id].as_mut();
        let entries = record.and_then(|record| record.entries().downcast_mut());
        entries.expect("the record should be at rest, and hold this type")
    }

    pub(crate) fn drop_record(&mut self, id: RecordId) {
        self.host.records.remove(id);
    }

    /// Whether any query has recorded an event since this flag was last cleared.
    pub(crate) fn has_recorded(&mut self) -> &mut bool {
        &mut self.host.has_recorded
    }
}
