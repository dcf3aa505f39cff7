//! Writing vecs components into one Bevy component.

mod source;
mod writer;

use std::{marker::PhantomData, sync::Arc};

use bevy_ecs::{
    component::{ComponentId, Mutable},
    prelude::*,
};

pub(crate) use self::writer::{Copied, Preview, Projected};
use self::{
    source::{Column, Created, Source, Tables},
    writer::Writer,
};
use super::{register_for_twins, sealed::Same};
use crate::{
    bridge::{
        panics::{FinishDespitePanics, FirstPanic},
        sync::{self, Changes, Mirror, Removals, Share, Sides, WatchId},
        twin,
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
        let writer = Arc::new(writer);
        let watch = syncer.watches.add::<V>(bevy, vec![component]);
        let id = syncer.watches[watch].column;
        syncer.watches[watch].maps_handles = W::MAPS_HANDLES;
        if W::SHARE == Share::Fields {
            syncer.watches[watch].projection = Some(Box::new(writer::preview(writer.clone())));
        }
        let target = syncer.find_or_add(|| Target {
            component,
            sources: Vec::new(),
            tables: Tables::new(bevy),
            compare: None,
            blank: W::BLANK,
            has_restarted: false,
            unsettled: Bitset::new(),
            removals: Vec::new(),
            created: Vec::new(),
            inserted: Vec::new(),
        });
        target.compare = target.compare.or(W::SAME.zip(W::CLONE));
        let value = PhantomData;
        let column = Column {
            watch,
            id,
            writer,
            value,
        };
        target.sources.push((watch, Box::new(column)));
    });
}

type Compare<B> = (Same<B>, fn(&B) -> B);

/// A Bevy component with all that writes it, so that it is inserted once and whole.
struct Target<B: Component<Mutability = Mutable>> {
    component: ComponentId,
    sources: Vec<(WatchId, Box<dyn Source<B>>)>,
    tables: Tables<B>,
    compare: Option<Compare<B>>,
    blank: Option<fn() -> B>,
    /// Whether a restart has come since the last export.
    has_restarted: bool,
    /// The dirty slots that need more than overwriting.
    unsettled: Bitset,
    removals: Vec<Entity>,
    /// What an export has made so far. Handing it over in one go is quicker than one by one.
    created: Created<B>,
    /// If a mirror from Bevy reads the component, copies of what this push inserts.
    inserted: Created<B>,
}

impl<B: Component<Mutability = Mutable>> Mirror for Target<B> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        self.has_restarted |= sides.has_restarted;
        false
    }

    fn export(&mut self, sides: &mut Sides) -> usize {
        let mut unsettled = std::mem::take(&mut self.unsettled);
        unsettled.extend(sides.insertions.slots_with_base(self.component));
        let (mut written, mut marks_all, mut panic) = (0, false, FirstPanic::default());
        for &(watch, ref source) in &self.sources {
            if sides.watches[watch].dirty.is_empty() {
                continue;
            }
            let count = panic.catch(|| source.overwrite(sides, &mut self.tables, &mut unsettled));
            written += count.unwrap_or(0);
            if count.is_none() {
                // Taking the slots one at a time keeps the panic from affecting the other entities.
                unsettled.extend(sides.watches[watch].dirty.iter());
                // A bulk write that was cut short has not marked the values that it changed.
                marks_all = true;
            }
        }
        for slot in unsettled.iter() {
            match panic.catch(|| self.settle(sides, slot, marks_all)) {
                Some(has_crossed) => written += usize::from(has_crossed),
                None => {
                    // A value that is half written must not be inserted.
                    self.created.pop_if(|(entity, _)| entity.slot() == slot);
                    for &(watch, _) in &self.sources {
                        sides.watches[watch].failed.insert(slot);
                    }
                }
            }
        }
        sides.insertions.add_all(self.created.drain(..));
        unsettled.clear();
        self.unsettled = unsettled;
        self.has_restarted = false;
        for &(watch, _) in &self.sources {
            sides.watches[watch].clean();
        }
        panic.resume();
        written
    }

    fn remove(&mut self, changes: &mut Changes) {
        let bevy = &mut *changes.bevy;
        self.removals.drain(..).for_each_despite_panics(|twin| {
            match (self.blank).filter(|_| twin::is_required(bevy, twin, self.component, &[])) {
                Some(blank) => {
                    bevy.entity_mut(twin).insert(blank());
                    twin::mark_own_write(bevy, twin, self.component, changes.own_tick);
                }
                None => Removals::remove_own::<B>(bevy, twin, &[self.component]),
            }
        });
    }

    /// An inserted value counts as the bridge's own write, unless an observer has changed it.
    fn amend(&mut self, Changes { bevy, .. }: &mut Changes) {
        (self.inserted.drain(..)).for_each_despite_panics(|(entity, sent)| {
            if let Some(mut value) = twin::get_mut(bevy, entity).and_then(|t| t.into_mut::<B>())
                && self.compare.is_some_and(|(same, _)| !same(&sent, &value))
            {
                value.set_changed();
            }
        });
    }
}

impl<B: Component<Mutability = Mutable>> Target<B> {
    /// Brings one slot's twin up to date, whatever happened to it. Returns whether anything crosses.
    #[inline]
    fn settle(&mut self, sides: &mut Sides, slot: u32, marks_changed: bool) -> bool {
        let world = &*sides.world;
        let Some(entity) = world.entity_at(slot) else {
            return false;
        };
        let twin = twin::get(world, entity);
        if twin.is_none() && twin::is_cut(world, entity) {
            return false;
        }
        let (mut was_shown, mut is_kept, mut has_source) = (false, false, false);
        for &(watch, _) in &self.sources {
            let watch = &mut sides.watches[watch];
            let has_value = world.values().has(watch.column, slot);
            if twin.is_some() {
                was_shown |= watch.shown.contains(slot);
                is_kept |= watch.is_kept(world, slot);
            }
            has_source |= has_value;
            watch.set_shown(slot, has_value);
        }
        // A resume takes every value away before it puts the saved one in place. Treating that as a
        // removal would reset the fields that no projection writes.
        is_kept |= self.has_restarted && has_source && self.blank.is_some();
        let is_removed = was_shown && !is_kept;
        if is_removed {
            self.removals.extend(twin);
        }
        if !has_source {
            return is_removed;
        }

        let base = sides.insertions.take_base::<B>(slot);
        let present = twin.filter(|_| !is_removed && base.is_none());
        if let Some(mut target) = present.and_then(|twin| sides.bevy.get_mut::<B>(twin)) {
            let mut is_changed = marks_changed;
            for &(watch, ref source) in &self.sources {
                if sides.watches[watch].dirty.contains(slot) {
                    is_changed |= source.update(world, slot, target.bypass_change_detection());
                }
                if is_changed {
                    target.set_changed();
                }
            }
            return is_changed;
        }

        let mut sources = self.sources.iter().map(|(_, source)| source);
        match base {
            Some(base) => self.created.push((entity, base)),
            None => assert!(sources.any(|source| source.create(world, entity, &mut self.created))),
        }
        let (_, value) = (self.created.last_mut()).expect("a value should have been added");
        sources.for_each(|source| _ = source.update(world, slot, value));
        if let Some((_, clone)) = self.compare
            && sides.watches.read_back.contains(&self.component)
        {
            self.inserted.push((entity, clone(value)));
        }
        true
    }
}
