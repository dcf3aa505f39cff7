//! Writing vecs components into one Bevy component.

use std::marker::PhantomData;

use bevy_ecs::{
    change_detection::Tick,
    component::{ComponentId, Mutable},
    prelude::*,
};

use super::{
    claims::Share, query_all, register_for_twins, removals::Removals, sealed, sealed::Same,
};
use crate::{
    bridge::{
        Twin, VecsWorld,
        sync::{self, Changes, Mirror, Sides, Step, WatchId},
        twin::{self, Link},
        world::Host,
    },
    storage::{Bits, Bitset, WORD_BITS},
    vecs,
};

/// Bevy's tables are swept once more than one twin in this many is dirty. Below that, looking the
/// dirty ones up is quicker.
const SWEEP_RATIO: usize = 6;

/// How a `V` gets into a `B`.
pub(crate) trait Writer<V, B>: Send + Sync + 'static {
    const SHARE: Share;
    const SAME: Option<Same<B>>;
    const CLONE: Option<fn(&B) -> B>;
    /// What is left when the last source goes but another Bevy component requires `B`.
    const BLANK: Option<fn() -> B>;

    fn create(&self, value: &V) -> B;

    /// Returns whether that counts as a change.
    fn update(&self, value: &V, target: &mut B) -> bool;
}

/// Clones a type that is a component on both sides. `F` says whether it is compared.
pub(crate) struct Copied<F>(pub PhantomData<fn(F)>);

impl<T: Clone, F: sealed::MirrorFlow<T>> Writer<T, T> for Copied<F> {
    const SHARE: Share = Share::Whole;
    const SAME: Option<Same<T>> = F::SAME;
    const CLONE: Option<fn(&T) -> T> = Some(T::clone);
    const BLANK: Option<fn() -> T> = None;

    fn create(&self, value: &T) -> T {
        value.clone()
    }

    #[inline]
    fn update(&self, value: &T, target: &mut T) -> bool {
        let differs = F::SAME.is_none_or(|same| !same(value, target));
        if differs {
            target.clone_from(value);
        }
        differs
    }
}

/// Runs a user's projection.
pub(crate) struct Projected<F>(pub F);

impl<V, B: Default, F: sealed::ToBevyFn<V, B>> Writer<V, B> for Projected<F> {
    const SHARE: Share = Share::Fields;
    const SAME: Option<Same<B>> = F::SAME;
    const CLONE: Option<fn(&B) -> B> = F::CLONE;
    const BLANK: Option<fn() -> B> = Some(B::default);

    fn create(&self, value: &V) -> B {
        let mut target = B::default();
        self.0.write(value, &mut target);
        target
    }

    #[inline]
    fn update(&self, value: &V, target: &mut B) -> bool {
        let before = F::CLONE.map(|clone| clone(target));
        self.0.write(value, target);
        !before
            .zip(F::SAME)
            .is_some_and(|(before, same)| same(&before, target))
    }
}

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
            writer,
            value: PhantomData,
        });
        let target = syncer.find_or_add(|| Target {
            component,
            sources: Vec::new(),
            query: query_all(bevy),
            compare: W::SAME.zip(W::CLONE),
            blank: W::BLANK,
            done: Bitset::new(),
            unsettled: Bitset::new(),
            removals: Vec::new(),
            insertions: Vec::new(),
        });
        target.sources.push(source);
    });
}

type TwinQuery<B> = QueryState<(&'static Twin, &'static mut B)>;

/// One of the vecs components that write a `B`.
trait Source<B: Component<Mutability = Mutable>>: Send + Sync {
    fn watch(&self) -> WatchId;

    /// Writes the dirty values that need only be overwritten, and adds their slots to `done`.
    fn overwrite(&self, sides: &mut Sides, query: &mut TwinQuery<B>, done: &mut Bitset);

    /// Writes the entity's value, if it has one. Returns whether that counts as a change.
    fn update(&self, world: &vecs::World, entity: vecs::Entity, target: &mut B) -> bool;

    fn create(&self, world: &vecs::World, entity: vecs::Entity) -> Option<B>;
}

struct Column<V, W> {
    watch: WatchId,
    writer: W,
    value: PhantomData<fn(V)>,
}

impl<V, B, W> Source<B> for Column<V, W>
where
    V: vecs::Component,
    B: Component<Mutability = Mutable>,
    W: Writer<V, B>,
{
    fn watch(&self) -> WatchId {
        self.watch
    }

    fn overwrite(&self, sides: &mut Sides, query: &mut TwinQuery<B>, done: &mut Bitset) {
        let (world, watch) = (&*sides.world, &sides.watches[self.watch]);
        let twins = &Host::of(world).twins;
        let mut query = query.query_mut(&mut *sides.bevy);
        let page = |word| {
            let plain = watch.dirty.word(word) & watch.shown.word(word) & !watch.removed.word(word);
            world
                .values
                .typed_page::<V>(watch.column, word)
                .masked(plain)
        };
        let write = |value, mut target: Mut<B>| {
            if self.writer.update(value, target.bypass_change_detection()) {
                target.set_changed();
            }
        };

        if watch.dirty.len() * SWEEP_RATIO > twins.len() {
            // Twins lie roughly in slot order, so one page serves a run of rows.
            let rows = query.iter_mut();
            let (word, _, seen) = rows.fold((0, page(0), 0), |mut at, (twin, target)| {
                let slot = twin.entity().slot();
                if slot / WORD_BITS != at.0 {
                    done.insert_word(at.0, at.2);
                    at = (slot / WORD_BITS, page(slot / WORD_BITS), 0);
                }
                if let Some(value) = at.1.get(slot) {
                    write(value, target);
                    at.2 |= 1 << (slot % WORD_BITS);
                }
                at
            });
            return done.insert_word(word, seen);
        }
        for (word, dirty) in watch.dirty.words() {
            let (page, mut seen) = (page(word), 0);
            for bit in Bits(dirty) {
                if let Some(value) = page.get(bit)
                    && let Some(twin) = twins.at(word * WORD_BITS + bit)
                    && let Ok((_, target)) = query.get_mut(twin)
                {
                    write(value, target);
                    seen |= 1 << bit;
                }
            }
            done.insert_word(word, seen);
        }
    }

    fn update(&self, world: &vecs::World, entity: vecs::Entity, target: &mut B) -> bool {
        (world.get(entity)).is_some_and(|value| self.writer.update(value, target))
    }

    fn create(&self, world: &vecs::World, entity: vecs::Entity) -> Option<B> {
        Some(self.writer.create(world.get(entity)?))
    }
}

type Compare<B> = (Same<B>, fn(&B) -> B);

/// A Bevy component with all that writes it, so that it is inserted once and whole.
struct Target<B: Component<Mutability = Mutable>> {
    component: ComponentId,
    sources: Vec<Box<dyn Source<B>>>,
    query: TwinQuery<B>,
    compare: Option<Compare<B>>,
    blank: Option<fn() -> B>,
    done: Bitset,
    /// The dirty slots that need more than overwriting.
    unsettled: Bitset,
    removals: Vec<Entity>,
    insertions: Vec<(vecs::Entity, B)>,
}

impl<B: Component<Mutability = Mutable>> Mirror for Target<B> {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let mut written = 0;
        for source in &self.sources {
            if sides.watches[source.watch()].dirty.is_empty() {
                continue;
            }
            self.done.clear();
            source.overwrite(sides, &mut self.query, &mut self.done);
            written += self.done.len();
            for (word, dirty) in sides.watches[source.watch()].dirty.words() {
                (self.unsettled).insert_word(word, dirty & !self.done.word(word));
            }
        }
        let mut unsettled = std::mem::take(&mut self.unsettled);
        for slot in unsettled.iter() {
            if let Some(entity) = sides.world.entity_at(slot) {
                written += usize::from(self.settle(sides, entity));
            }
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
                for twin in self.removals.drain(..) {
                    let blank = self
                        .blank
                        .filter(|_| is_required(bevy, twin, self.component));
                    if let Some(blank) = blank {
                        bevy.entity_mut(twin).insert(blank());
                        sign::<B>(bevy, twin, own_tick, |_| true);
                    } else {
                        Removals::remove_own::<B>(bevy, twin, &[self.component]);
                    }
                }
            }
            Step::Insert if self.insertions.is_empty() => {}
            Step::Insert => {
                let is_read_back = Removals::is_observed(bevy, self.component);
                let compare = self.compare.filter(|_| is_read_back);
                for (entity, value) in self.insertions.drain(..) {
                    let sent = compare.map(|(same, clone)| (same, clone(&value)));
                    if let Some(twin) = twin::insert(bevy, entity, value).filter(|_| is_read_back) {
                        let is_as_sent = |now: &B| sent.is_none_or(|(same, sent)| same(&sent, now));
                        sign(bevy, twin, own_tick, is_as_sent);
                    }
                }
            }
            Step::Relate => {}
        }
    }
}

impl<B: Component<Mutability = Mutable>> Target<B> {
    /// Brings one entity up to date, whatever happened to it. Returns whether anything crosses.
    fn settle(&mut self, sides: &mut Sides, entity: vecs::Entity) -> bool {
        let (world, slot) = (&*sides.world, entity.slot());
        let twin = match Host::of(world).twins.link(entity) {
            Link::Cut => return false,
            Link::Missing => None,
            Link::To(twin) => Some(twin),
        };
        let (mut was_shown, mut is_kept) = (false, false);
        for source in &self.sources {
            let watch = &mut sides.watches[source.watch()];
            was_shown |= watch.shown.contains(slot);
            is_kept |= watch.is_kept(world, slot);
            watch.set_shown(slot, world.values.has(watch.column, slot));
        }
        let is_removed = was_shown && !is_kept;
        if is_removed {
            self.removals.extend(twin);
        } else if let Some(mut target) = twin.and_then(|twin| sides.bevy.get_mut::<B>(twin)) {
            let mut changed = false;
            for source in &self.sources {
                if sides.watches[source.watch()].dirty.contains(slot) {
                    changed |= source.update(world, entity, target.bypass_change_detection());
                }
            }
            if changed {
                target.set_changed();
            }
            return changed;
        }
        let mut sources = self.sources.iter();
        let Some(mut value) = sources.find_map(|source| source.create(world, entity)) else {
            return is_removed;
        };
        for source in sources {
            source.update(world, entity, &mut value);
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
