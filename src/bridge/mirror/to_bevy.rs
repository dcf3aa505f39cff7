//! Writing vecs components into one Bevy component.

mod source;
mod writer;

use std::marker::PhantomData;

use bevy_ecs::{
    change_detection::Tick,
    component::{ComponentId, Mutable},
    prelude::*,
};

pub(crate) use self::writer::{Copied, Projected};
use self::{
    source::{Column, Source, Tables},
    writer::Writer,
};
use super::{register_for_twins, removals::Removals, sealed::Same};
use crate::{
    bridge::{
        VecsWorld,
        panics::Persevere,
        sync::{self, Changes, Mirror, Sides, Step, Watches},
        twin::{self, Link},
        world::Host,
    },
    storage::Bitset,
    vecs,
};

pub(crate) fn to_bevy<V, B, W>(bevy: &mut World, writer: W)
where
    V: vecs::Component,
    B: Component<Mutability = Mutable>,
    W: Writer<V, B>,
{
    let component = register_for_twins::<B>(bevy);
    sync::configure(bevy, |bevy, syncer| {
        syncer.claims.write_bevy::<V, B>(&[component], W::SHARE);
        let world = VecsWorld::of(bevy);
        let column = world.column_without_entity::<V>();
        let source = Box::new(Column {
            watch: syncer.watches.add(world, column, vec![component]),
            id: column,
            writer,
            value: PhantomData,
        });
        let target = syncer.find_or_add(|| Target {
            component,
            sources: Vec::new(),
            tables: Tables::new(bevy),
            compare: W::SAME.zip(W::CLONE),
            blank: W::BLANK,
            unsettled: Bitset::new(),
            removals: Vec::new(),
            insertions: Vec::new(),
        });
        target.sources.push(source);
    });
}

type Compare<B> = (Same<B>, fn(&B) -> B);

/// A Bevy component with all that writes it, so that it is inserted once and whole.
struct Target<B: Component<Mutability = Mutable>> {
    component: ComponentId,
    sources: Vec<Box<dyn Source<B>>>,
    tables: Tables<B>,
    compare: Option<Compare<B>>,
    blank: Option<fn() -> B>,
    /// The dirty slots that need more than overwriting.
    unsettled: Bitset,
    removals: Vec<Entity>,
    insertions: Vec<(vecs::Entity, B)>,
}

impl<B: Component<Mutability = Mutable>> Mirror for Target<B> {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let mut written = 0;
        for source in &self.sources {
            if !sides.watches[source.watch()].dirty.is_empty() {
                written += source.overwrite(sides, &mut self.tables, &mut self.unsettled);
            }
        }
        let mut unsettled = std::mem::take(&mut self.unsettled);
        let (world, twins) = (&*sides.world, &Host::of(sides.world).twins);
        for entity in unsettled.iter().filter_map(|slot| world.entity_at(slot)) {
            let twin = match twins.link(entity) {
                Link::Cut => continue,
                Link::Missing => None,
                Link::To(twin) => Some(twin),
            };
            written += usize::from(self.settle(sides.bevy, world, sides.watches, entity, twin));
        }
        unsettled.clear();
        self.unsettled = unsettled;
        for source in &self.sources {
            sides.watches[source.watch()].clean();
        }
        written
    }

    fn apply(&mut self, step: Step, changes: &mut Changes) {
        let (bevy, own_tick) = (&mut *changes.bevy, changes.own_tick);
        match step {
            Step::Remove => {
                self.removals.drain(..).for_every(|twin| {
                    let blank = self
                        .blank
                        .filter(|_| is_required(bevy, twin, self.component));
                    if let Some(blank) = blank {
                        bevy.entity_mut(twin).insert(blank());
                        sign::<B>(bevy, twin, own_tick, |_| true);
                    } else {
                        Removals::remove_own::<B>(bevy, twin, &[self.component]);
                    }
                });
            }
            Step::Insert if self.insertions.is_empty() => {}
            Step::Insert if Removals::is_observed(bevy, self.component) => {
                self.insertions.drain(..).for_every(|(entity, value)| {
                    let sent = self.compare.map(|(same, clone)| (same, clone(&value)));
                    if let Some(twin) = twin::insert(bevy, entity, value) {
                        let is_as_sent = |now: &B| sent.is_none_or(|(same, sent)| same(&sent, now));
                        sign(bevy, twin, own_tick, is_as_sent);
                    }
                });
            }
            Step::Insert => twin::insert_batch(bevy, self.insertions.drain(..)),
            Step::Relate => {}
        }
    }
}

impl<B: Component<Mutability = Mutable>> Target<B> {
    /// Brings one entity up to date, whatever happened to it. Returns whether anything crosses.
    fn settle(
        &mut self,
        bevy: &mut World,
        world: &vecs::World,
        watches: &mut Watches,
        entity: vecs::Entity,
        twin: Option<Entity>,
    ) -> bool {
        let slot = entity.slot();
        let (mut was_shown, mut is_kept) = (false, false);
        for source in &self.sources {
            let watch = &mut watches[source.watch()];
            was_shown |= watch.shown.contains(slot);
            is_kept |= watch.is_kept(world, slot);
            watch.set_shown(slot, world.values.has(watch.column, slot));
        }
        let is_removed = was_shown && !is_kept;
        if is_removed {
            self.removals.extend(twin);
        } else if let Some(mut target) = twin.and_then(|twin| bevy.get_mut::<B>(twin)) {
            let mut changed = false;
            for source in &self.sources {
                if watches[source.watch()].dirty.contains(slot) {
                    changed |= source.update(world, slot, target.bypass_change_detection());
                }
            }
            if changed {
                target.set_changed();
            }
            return changed;
        }
        let mut sources = self.sources.iter();
        let Some(mut value) = sources.find_map(|source| source.create(world, slot)) else {
            return is_removed;
        };
        for source in sources {
            source.update(world, slot, &mut value);
        }
        self.insertions.push((entity, value));
        true
    }
}

/// Marks an inserted value as the bridge's own write, unless an observer has answered it.
fn sign<B: Component<Mutability = Mutable>>(
    bevy: &mut World,
    twin: Entity,
    own_tick: Tick,
    is_as_sent: impl FnOnce(&B) -> bool,
) {
    if let Some(mut value) = bevy.get_mut::<B>(twin).filter(|value| is_as_sent(value)) {
        value.set_last_changed(own_tick);
    }
}

/// Whether another of the twin's components requires this one.
fn is_required(bevy: &World, twin: Entity, component: ComponentId) -> bool {
    bevy.get_entity(twin).is_ok_and(|twin| {
        let others = twin.archetype().components().iter();
        let mut needs = others.filter_map(|&other| bevy.get_required_components_by_id(other));
        needs.any(|needs| needs.iter_ids().any(|id| id == component))
    })
}
