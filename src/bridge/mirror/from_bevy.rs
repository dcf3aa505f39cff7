//! Setting vecs components from one Bevy component.

use bevy_ecs::{change_detection::Tick, component::ComponentId, prelude::*};

use super::{
    query_all, register_for_twins,
    removals::{Removal, Removals},
    sealed::Same,
};
use crate::{
    bridge::{
        Twin, VecsWorld,
        panics::Persevere,
        sync::{self, Mirror, Route, Sides, Watches},
        world::Host,
    },
    vecs,
};

pub(crate) fn from_bevy<B, V, F>(bevy: &mut World, read: F, same: Option<Same<V>>)
where
    B: Component,
    V: vecs::Component,
    F: Fn(&B) -> V + Send + Sync + 'static,
{
    let route = Route {
        from: register_for_twins::<B>(bevy),
        to: VecsWorld::of(bevy).column_without_entity::<V>(),
    };
    sync::configure(bevy, |bevy, syncer| {
        syncer.claims.write_vecs::<B, V>(route.from);
        let origin = syncer.find_or_add(|| {
            Removals::observe::<B>(bevy);
            Origin::<B> {
                component: route.from,
                sinks: Vec::new(),
                query: query_all(bevy),
                last_read: Tick::default(),
                found: Vec::new(),
                removals: Vec::new(),
            }
        });
        origin.sinks.push(Box::new(Column {
            route,
            read,
            same,
            is_new: true,
            writes: Vec::new(),
        }));
    });
}

/// Why a twin is looked at. Of several causes, the first counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// `B` was removed, and perhaps inserted again.
    Removal,
    BevyWrite,
    /// A mirror to Bevy removed `B`, and perhaps inserted it again.
    OwnRemoval,
    /// A mirror to Bevy wrote `B`.
    OwnWrite,
    /// `B` is unchanged.
    Presence,
}

type Found = (vecs::Entity, Cause, Entity);

/// A Bevy component with all that reads it, so that it is searched for changes once.
struct Origin<B: Component> {
    component: ComponentId,
    sinks: Vec<Box<dyn Sink<B>>>,
    query: QueryState<(Entity, &'static Twin, Ref<'static, B>)>,
    last_read: Tick,
    found: Vec<Found>,
    removals: Vec<Removal>,
}

impl<B: Component> Mirror for Origin<B> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        let now = sides.bevy.increment_change_tick();
        let last_read = std::mem::replace(&mut self.last_read, now);
        let twins = &Host::of(sides.world).twins;
        let wants_all = sides.has_restarted || self.sinks.iter().any(|sink| sink.is_new());
        let found = &mut self.found;
        found.clear();

        self.query.iter(sides.bevy).for_each(|(twin, link, value)| {
            let cause = match value.last_changed() {
                tick if tick.is_newer_than(last_read, now) && tick == sides.own_tick => {
                    Cause::OwnWrite
                }
                tick if tick.is_newer_than(last_read, now) => Cause::BevyWrite,
                _ if wants_all => Cause::Presence,
                _ => return,
            };
            found.push((link.entity(), cause, twin));
        });
        for &entity in sides.joined {
            found.extend(
                twins
                    .get(entity)
                    .map(|twin| (entity, Cause::BevyWrite, twin)),
            );
        }
        Removals::take(sides.bevy, self.component, &mut self.removals);
        for Removal { twin, is_own, .. } in self.removals.drain(..) {
            let cause = if is_own {
                Cause::OwnRemoval
            } else {
                Cause::Removal
            };
            let link = sides.bevy.get::<Twin>(twin);
            found.extend(link.map(|link| (link.entity(), cause, twin)));
        }
        found.retain(|&(entity, _, twin)| twins.get(entity) == Some(twin));
        // vecs hears of writes in slot order, however Bevy's tables happen to lie.
        found.sort_unstable();
        found.dedup_by_key(|found| found.0);

        let mut has_writes = false;
        self.sinks.iter_mut().for_every(|sink| {
            has_writes |= sink.read(sides, found);
        });
        has_writes
    }

    fn import(&mut self, world: &mut vecs::World, watches: &mut Watches) -> usize {
        let sinks = self.sinks.iter_mut();
        sinks.map(|sink| sink.import(world, watches)).sum()
    }
}

/// One of the vecs components that a `B` sets.
trait Sink<B>: Send + Sync {
    /// Whether it has yet to see the twins that had a `B` when it was set up.
    fn is_new(&self) -> bool;
    fn read(&mut self, sides: &mut Sides, found: &[Found]) -> bool;
    fn import(&mut self, world: &mut vecs::World, watches: &mut Watches) -> usize;
}

struct Column<V, F> {
    route: Route,
    read: F,
    same: Option<Same<V>>,
    is_new: bool,
    /// Each a `set`, or with `None` a removal.
    writes: Vec<(vecs::Entity, Option<V>)>,
}

impl<B, V, F> Sink<B> for Column<V, F>
where
    B: Component,
    V: vecs::Component,
    F: Fn(&B) -> V + Send + Sync,
{
    fn is_new(&self) -> bool {
        self.is_new
    }

    fn read(&mut self, sides: &mut Sides, found: &[Found]) -> bool {
        let is_new = std::mem::take(&mut self.is_new);
        let is_two_way = sides.watches.is_two_way(self.route);
        found.iter().for_every(|&(entity, cause, twin)| {
            let crosses = match cause {
                Cause::Removal | Cause::BevyWrite => true,
                Cause::OwnRemoval => !is_two_way,
                Cause::OwnWrite => is_new || !is_two_way,
                Cause::Presence => {
                    is_new || (sides.has_restarted && !is_two_way && !sides.world.has::<V>(entity))
                }
            };
            if !crosses {
                return;
            }
            let source = sides.bevy.get::<B>(twin);
            if (sides.watches).overrules(sides.world, self.route, entity.slot()) {
                if source.is_some() && sides.world.is_alive(entity) {
                    sides.watches.note_shown(self.route, entity.slot());
                }
                return;
            }
            if matches!(cause, Cause::Removal | Cause::OwnRemoval) {
                self.writes.push((entity, None));
            }
            if let Some(source) = source {
                self.writes.push((entity, Some((self.read)(source))));
            }
        });
        !self.writes.is_empty()
    }

    fn import(&mut self, world: &mut vecs::World, watches: &mut Watches) -> usize {
        let count = self.writes.len();
        self.writes.drain(..).for_every(|(entity, value)| {
            watches.import(world, self.route, entity, value, self.same);
        });
        count
    }
}
