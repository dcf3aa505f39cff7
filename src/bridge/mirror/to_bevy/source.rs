//! Reading one vecs component for Bevy, and overwriting in bulk what twins show of it.

use std::{marker::PhantomData, ops::Range, panic::Location, sync::Arc};

use bevy_ecs::{change_detection::ContiguousMut, component::Mutable, prelude::*, storage::TableId};

use super::writer::Writer;
use crate::{
    bridge::{
        mirror::{query_all, sealed::TwinOf},
        sync::{Sides, WatchId},
        twin::{self, Twin},
        twin_table::Twins,
        world::Host,
    },
    storage::{Bits, Bitset, ColumnId, Page, WORD_BITS, prefetch},
    vecs,
};

/// Bevy's tables are swept once more than one twin in this many is dirty. Below that, looking the
/// dirty ones up is quicker.
const SWEEP_RATIO: usize = 6;

/// Comparing a twin's value waits for it to be loaded, so a sweep asks for it this many rows ahead.
const ROWS_AHEAD: usize = 48;

/// The Bevy tables in which twins have a `B`.
pub(super) struct Tables<B: Component<Mutability = Mutable>> {
    query: QueryState<(Entity, &'static Twin, &'static mut B)>,
    // Buffers that are kept for their capacity.
    ids: Vec<Option<TableId>>,
    slots: Vec<u32>,
    rows: Vec<Row>,
}

/// Where the twin of a slot's occupant lies.
struct Row {
    slot: u32,
    table: TableId,
    index: u32,
    is_changed: bool,
}

impl<B: Component<Mutability = Mutable>> Tables<B> {
    pub fn new(bevy: &mut World) -> Self {
        Self {
            query: query_all(bevy),
            ids: Vec::new(),
            slots: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// Calls `visit` for each table, and sums what it returns. A sparse-set `B` is in no table.
    fn sweep(
        &mut self,
        bevy: &mut World,
        mut visit: impl FnMut(&[Twin], ContiguousMut<B>) -> usize,
    ) -> usize {
        let tables = self.query.query_mut(bevy).contiguous_iter_inner();
        let tables = tables.into_iter().flatten();
        tables.map(|(_, twins, table)| visit(twins, table)).sum()
    }

    /// Calls `write` for the `B` of each of `self.slots`, and returns how many it found.
    ///
    /// Each pass is short and has no hard branch, so the processor overlaps its cache misses.
    fn look_up(
        &mut self,
        bevy: &mut World,
        twins: &Twins,
        write: impl Fn(u32, &mut B) -> bool,
    ) -> usize {
        let locate = |twin| bevy.entities().get_spawned(twin).ok();
        self.rows.clear();
        self.rows.extend(self.slots.drain(..).filter_map(|slot| {
            let location = locate(twins.at(slot)?)?;
            Some(Row {
                slot,
                table: location.table_id,
                index: location.table_row.index_u32(),
                is_changed: false,
            })
        }));
        self.rows.sort_unstable_by_key(|row| row.table.as_u32());

        let tables = self.query.query(&*bevy).contiguous_iter_inner();
        let tables = tables.into_iter().flatten();
        (self.ids).extend(tables.map(|(entities, ..)| Some(locate(*entities.first()?)?.table_id)));

        let tables = self.query.query_mut(bevy).contiguous_iter_inner();
        let mut found = 0;
        for (id, (.., mut table)) in self.ids.drain(..).zip(tables.into_iter().flatten()) {
            let Some(id) = id else { continue };
            let first = (self.rows).partition_point(|row| row.table.as_u32() < id.as_u32());
            let len = self.rows[first..].partition_point(|row| row.table == id);
            let rows = &mut self.rows[first..first + len];
            let targets = table.bypass_change_detection();
            for row in &mut *rows {
                row.is_changed = write(row.slot, &mut targets[row.index as usize]);
            }
            let changed = rows.iter().filter(|row| row.is_changed);
            mark_each_changed(&mut table, changed.map(|row| row.index));
            found += len;
        }
        found
    }
}

#[inline]
fn mark_changed<B>(table: &mut ContiguousMut<B>, rows: Range<u32>) {
    table.reborrow().slice(rows).mark_all_as_changed();
}

#[inline]
fn mark_each_changed<B>(table: &mut ContiguousMut<B>, mut rows: impl Iterator<Item = u32>) {
    // The first is marked the long way, which also updates the table's summary tick.
    if let Some(first) = rows.next() {
        mark_changed(table, first..first + 1);
    }
    let now = table.this_run_tick();
    for row in rows.map(|row| row as usize) {
        table.changed_ticks_slice_mut()[row] = now;
        (table.changed_by_ticks_slice_mut()).map(|by| by[row] = Location::caller());
    }
}

/// New components, each with the entity whose twin it is for.
pub(super) type Created<B> = Vec<(vecs::Entity, B)>;

/// One of the vecs components that write a `B`.
pub(super) trait Source<B: Component<Mutability = Mutable>>: Send + Sync {
    /// Writes the dirty values that need only be overwritten, and returns how many. The other dirty
    /// slots are added to `rest`.
    fn overwrite(&self, sides: &mut Sides, tables: &mut Tables<B>, rest: &mut Bitset) -> usize;

    /// Writes the slot's value, if it has one. Returns whether that counts as a change.
    fn update(&self, world: &vecs::World, slot: u32, target: &mut B) -> bool;

    /// Adds to `created` the `B` that the entity's value makes. Returns whether it has a value.
    fn create(&self, world: &vecs::World, entity: vecs::Entity, created: &mut Created<B>) -> bool;
}

pub(super) struct Column<V, W> {
    pub watch: WatchId,
    pub id: ColumnId,
    pub writer: Arc<W>,
    pub value: PhantomData<fn(V)>,
}

impl<V, B, W> Source<B> for Column<V, W>
where
    V: vecs::Component,
    B: Component<Mutability = Mutable>,
    W: Writer<V, B>,
{
    fn overwrite(&self, sides: &mut Sides, tables: &mut Tables<B>, rest: &mut Bitset) -> usize {
        let (world, watch) = (&*sides.world, &sides.watches[self.watch]);
        let twins = &Host::of(world).twins;
        let twin_of = &|entity| twin::get_or_reserve(world, entity);
        // A projection that panicked may have left these filled.
        tables.slots.clear();
        tables.ids.clear();
        let owned = world.values().owned::<V>(self.id);
        let page = |word, dirty: u64| {
            let plain = dirty & watch.shown.word(word) & !watch.removed.word(word);
            owned(word).masked(plain)
        };
        let sweeps = watch.dirty.len() * SWEEP_RATIO > twins.len();
        let mut expected = watch.dirty.len();
        watch.dirty.for_each_word(|word, dirty| {
            let plain = page(word, dirty).present();
            if plain != dirty {
                expected -= (dirty & !plain).count_ones() as usize;
                let occupied = world.allocator().occupied().word(word);
                rest.insert_word(word, dirty & !plain & occupied);
            }
            if !sweeps {
                Bits(plain).for_each(|bit| tables.slots.push(word * WORD_BITS + bit));
            }
        });

        let written = match sweeps {
            _ if expected == 0 => 0,
            true => tables.sweep(sides.bevy, |twins, table| {
                self.sweep(twins, table, twin_of, |word| {
                    page(word, watch.dirty.word(word))
                })
            }),
            false => tables.look_up(sides.bevy, twins, |slot, target| {
                let value = owned(slot / WORD_BITS).get(slot);
                value.is_some_and(|value| self.writer.update(value, target, twin_of))
            }),
        };
        // Otherwise some twin has no `B` in a table, and each must be looked at.
        if written != expected {
            (watch.dirty.words()).for_each(|(word, dirty)| rest.insert_word(word, dirty));
        }
        written
    }

    fn update(&self, world: &vecs::World, slot: u32, target: &mut B) -> bool {
        let twin_of = &|entity| twin::get_or_reserve(world, entity);
        (self.get(world, slot)).is_some_and(|value| self.writer.update(value, target, twin_of))
    }

    fn create(&self, world: &vecs::World, entity: vecs::Entity, created: &mut Created<B>) -> bool {
        let twin_of = &|entity| twin::get_or_reserve(world, entity);
        let value = self.get(world, entity.slot());
        if let Some(value) = value {
            created.push((entity, self.writer.create(value, twin_of)));
        }
        value.is_some()
    }
}

impl<V: vecs::Component, W> Column<V, W> {
    /// The slot's own value or its inherited one. Nothing is borrowed during a sync.
    #[inline(always)]
    fn get<'a>(&self, world: &'a vecs::World, slot: u32) -> Option<&'a V> {
        let own = world.values().owned(self.id)(slot / WORD_BITS).get(slot);
        own.or_else(|| world.values().get_in(self.id, slot).ok()?)
    }

    /// Writes to one Bevy table the values that `page` gives for each word of slots, and returns
    /// how many.
    #[inline(never)]
    fn sweep<'a, B>(
        &self,
        twins: &[Twin],
        mut table: ContiguousMut<B>,
        twin_of: TwinOf,
        page: impl Fn(u32) -> Page<'a, V>,
    ) -> usize
    where
        W: Writer<V, B>,
    {
        // Twins lie roughly in slot order, so one page serves a run of rows.
        let (mut word, mut values) = (u32::MAX, page(0));
        let (mut row, mut passed_over) = (0, 0);
        let twins = &twins[..table.len()];
        while row < twins.len() {
            let start = row;
            let targets = &mut table.bypass_change_detection()[..twins.len()];
            while row < twins.len() {
                let slot = twins[row].entity().slot();
                if slot / WORD_BITS != word {
                    word = slot / WORD_BITS;
                    values = page(word);
                    if let Some(full) = values.full().filter(|_| slot.is_multiple_of(WORD_BITS)) {
                        row +=
                            self.write_run(full, slot, &twins[row..], &mut targets[row..], twin_of);
                        continue;
                    }
                }
                prefetch(targets.as_ptr().wrapping_add(row + ROWS_AHEAD));
                let Some(value) = values.get(slot) else {
                    passed_over += 1;
                    break;
                };
                if !self.writer.update(value, &mut targets[row], twin_of) {
                    break;
                }
                row += 1;
            }
            if row > start {
                mark_changed(&mut table, start as u32..row as u32);
            }
            row += 1;
        }
        twins.len() - passed_over
    }

    /// Writes the values of the slots from `first` on, for as long as the twins are theirs and each
    /// write is a change. Returns how many.
    #[inline(always)]
    fn write_run<B>(
        &self,
        values: &[V],
        first: u32,
        twins: &[Twin],
        targets: &mut [B],
        twin_of: TwinOf,
    ) -> usize
    where
        W: Writer<V, B>,
    {
        let len = values.len().min(twins.len()).min(targets.len());
        for index in 0..len {
            if twins[index].entity().slot() != first + index as u32
                || !self
                    .writer
                    .update(&values[index], &mut targets[index], twin_of)
            {
                return index;
            }
        }
        len
    }
}
