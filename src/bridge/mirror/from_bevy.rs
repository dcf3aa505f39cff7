//! Searching one Bevy component for the changes that are to reach vecs.

mod restore;
mod sink;
mod withdrawn;

use bevy_ecs::{change_detection::Tick, component::ComponentId, entity::EntityHashMap, prelude::*};

pub(crate) use self::withdrawn::declare_withdrawn;
use self::{
    restore::Restorer,
    sink::{Author, Column, Found, Sink},
};
use super::{query_all, register_for_twins, sealed::FromBevyFn};
use crate::{
    bridge::{
        panics::FinishDespitePanics,
        sync::{self, Changes, CommandRun, Mirror, Removal, Removals, Route, Sides, Watches},
        twin::Twin,
        world::{Host, VecsWorld},
    },
    vecs,
};

pub(crate) fn from_bevy<B, V>(bevy: &mut World, read: impl FromBevyFn<B, V>)
where
    B: Component,
    V: vecs::Component,
{
    add(bevy, read, None);
}

/// As [`from_bevy`] for one type on both sides, which a resume can therefore write back.
pub(crate) fn copy_from_bevy<T: Component + Clone, F: FromBevyFn<T, T>>(bevy: &mut World, read: F) {
    add(bevy, read, Some(Restorer::new(T::clone, F::SAME)));
}

fn add<B, V>(bevy: &mut World, read: impl FromBevyFn<B, V>, restorer: Option<Restorer<B>>)
where
    B: Component,
    V: vecs::Component,
{
    let route = Route {
        from: register_for_twins::<B>(bevy),
        to: VecsWorld::of(bevy).column_without_entity::<V>(),
    };
    sync::configure(bevy, |bevy, syncer| {
        syncer.claims.write_vecs::<B, V>(route.from);
        syncer.watches.add_route(route);
        syncer.watches.read_back.push(route.from);
        let origin = syncer.find_or_add(|| {
            Removals::observe::<B>(bevy);
            CommandRun::observe::<B>(bevy);
            Origin::<B> {
                component: route.from,
                sinks: Vec::new(),
                query: query_all(bevy),
                last_read: Tick::default(),
                read_early: EntityHashMap::default(),
                found: Vec::new(),
                removals: Vec::new(),
            }
        });
        origin
            .sinks
            .push(Box::new(Column::new(route, read, restorer)));
        origin.sinks.sort_by_key(|sink| sink.order());
    });
}

/// A Bevy component with all that reads it, so that it is searched for changes once.
struct Origin<B: Component> {
    component: ComponentId,
    sinks: Vec<Box<dyn Sink<B>>>,
    query: QueryState<(Entity, &'static Twin, Ref<'static, B>)>,
    /// When all the twins were last searched.
    last_read: Tick,
    /// The twins that have been read on their own since then, each with the tick of that moment.
    read_early: EntityHashMap<Tick>,
    // These are kept for their capacity.
    found: Vec<Found>,
    removals: Vec<Removal>,
}

impl<B: Component> Mirror for Origin<B> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        self.found.clear();
        self.find_writes(sides);
        self.find_removals(sides.bevy);
        let twins = &Host::of(sides.world).twins;
        self.found
            .retain(|found| twins.get(found.entity) == Some(found.twin));
        // vecs hears of writes in slot order, however Bevy's tables happen to lie.
        self.found.sort_unstable_by_key(|found| found.entity);
        self.found.dedup_by(|next, first| first.merge(next));

        let mut has_writes = false;
        (self.sinks.iter_mut())
            .for_each_despite_panics(|sink| has_writes |= sink.read(sides, &self.found));
        has_writes
    }

    fn import(&mut self, world: &mut vecs::World, watches: &mut Watches) -> usize {
        let mut count = 0;
        (self.sinks.iter_mut())
            .for_each_despite_panics(|sink| count += sink.import(world, watches));
        count
    }

    fn export(&mut self, sides: &mut Sides) -> usize {
        let twins = &Host::of(sides.world).twins;
        for entity in sides.watches.destroyed.iter().chain(twins.former.values()) {
            let present_twin = (sides.world.entity_at(entity.slot())).and_then(|e| twins.get(e));
            (self.sinks.iter_mut()).for_each(|sink| sink.forget(entity.slot(), present_twin));
        }
        self.sinks
            .iter_mut()
            .filter_map(|sink| sink.restorer())
            .map(|restorer| restorer.export(sides))
            .sum()
    }

    fn remove(&mut self, changes: &mut Changes) {
        for restorer in self.sinks.iter_mut().filter_map(|sink| sink.restorer()) {
            restorer.remove(changes.bevy, self.component);
        }
    }
}

impl<B: Component> Origin<B> {
    fn find_writes(&mut self, sides: &mut Sides) {
        let now = sides.bevy.increment_change_tick();
        let wants_all = sides.has_restarted || self.sinks.iter().any(|sink| sink.is_new());
        let (last_read, own_tick) = (self.last_read, sides.own_tick);
        let mut check = |(twin, link, value): (Entity, &Twin, Ref<B>),
                         early: &EntityHashMap<Tick>| {
            let tick = value.last_changed();
            let is_unread = tick.is_newer_than(last_read, now)
                && (early.get(&twin)).is_none_or(|&read| tick.is_newer_than(read, now));
            let author = if tick == own_tick {
                Author::Bridge
            } else {
                Author::Bevy
            };
            if is_unread || wants_all {
                let write = is_unread.then_some(author);
                self.found.push(Found::written(link.entity(), twin, write));
            }
        };
        if let Some(suspects) = sides.suspects.filter(|_| !wants_all) {
            let twins = &Host::of(sides.world).twins;
            let joined = sides.joined.iter().filter_map(|&entity| twins.get(entity));
            for twin in suspects.iter().copied().chain(joined) {
                if let Ok(row) = self.query.get(sides.bevy, twin) {
                    check(row, &self.read_early);
                    self.read_early.insert(twin, now);
                }
            }
        } else {
            (self.query.iter(sides.bevy)).for_each(|row| check(row, &self.read_early));
            self.read_early.clear();
            self.last_read = now;
        }
        if sides.joined.is_empty() {
            return;
        }
        // A new twin brings its value, and may be the one that another twin's value points at.
        let twins = &Host::of(sides.world).twins;
        let unresolved: Vec<_> = self.sinks.iter_mut().map(|s| s.take_unresolved()).collect();
        let slots = unresolved.iter().flat_map(|slots| slots.iter());
        let waiting = slots.filter_map(|slot| sides.world.entity_at(slot));
        for entity in sides.joined.iter().copied().chain(waiting) {
            let found = |twin| Found::written(entity, twin, Some(Author::Bevy));
            self.found.extend(twins.get(entity).map(found));
        }
    }

    fn find_removals(&mut self, bevy: &mut World) {
        Removals::take(bevy, self.component, &mut self.removals);
        for Removal { twin, is_own, .. } in self.removals.drain(..) {
            self.found.extend(bevy.get::<Twin>(twin).map(|link| Found {
                entity: link.entity(),
                twin,
                removal: Some(if is_own { Author::Bridge } else { Author::Bevy }),
                write: None,
            }));
        }
    }
}
