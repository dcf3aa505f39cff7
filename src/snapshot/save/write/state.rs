//! What a save holds of a whole world beside its entities.

use super::Writer;
use crate::{
    ecs::host::set_up::{Group, Members},
    snapshot::save::{
        context,
        document::{KindState, MemberRun, Program, SetUpGroup, UidState, WorldState},
        id::Id,
        matching::describe_group,
    },
    storage::{Entity, Span},
};

/// A save lists this many spans of empty slots, and `SPANS_PER_ENTITY` more for each live entity.
const FREE_SPANS: usize = 4096;
const SPANS_PER_ENTITY: usize = 4;
/// If there are more, it merges them into this many.
const MERGED_SPANS: usize = 32;

impl Writer<'_> {
    pub(super) fn state(&mut self) -> WorldState {
        let world = self.world;
        let (namespace, generated) = world.uid_counter();
        let (allocator, pool) = (world.allocator(), world.options().entity_pool);
        let (spans, retired) = allocator.vacancies();
        let spans = self.limit(spans).into_iter();
        let spans = spans.map(|span| (span.first, span.last, span.generation));
        let waiting = allocator.waiting();
        let kinds = allocator.kinds(pool).into_iter();
        let kinds = kinds.map(|(kind, slots)| KindState {
            hash: kind.0,
            blocks: slots.blocks,
            counted: slots.counted,
        });
        self.inexact.extend(world.unsaved_state());
        let unsaved = self.unsaved_names().into_iter();
        self.inexact
            .extend(unsaved.map(|name| format!("the save left out `{name}`")));
        if context::with_writing(|writing| writing.has_lost_handles) == Some(true) {
            let what = "a handle to the component entity of a type that is not saved is now dead";
            self.inexact.insert(what.into());
        }
        WorldState {
            frame: world.frame(),
            now: world.now(),
            delta: world.delta(),
            first_slot: allocator.floor(pool),
            uids: (generated > 0).then(|| UidState {
                namespace: namespace.into(),
                generated,
            }),
            generations: spans.collect(),
            vacant: retired.into_iter().map(Id::of).collect(),
            waiting: waiting.map(|(last, wait)| (Id::of(last), wait)).collect(),
            kinds: kinds.collect(),
            program: Some(self.program()),
            inexact: self.inexact.iter().cloned().collect(),
        }
    }

    /// Keeps a save's size in step with what is alive. A merged span has the highest of its
    /// generations, so no old handle comes back to life, and the same slots are given out.
    fn limit(&mut self, spans: Vec<Span>) -> Vec<Span> {
        if spans.len() <= FREE_SPANS + SPANS_PER_ENTITY * self.world.entity_count() {
            return spans;
        }
        let what = "new entities get the same slots as in the saved world, but later generations";
        self.inexact.insert(what.into());
        let merge = |all: Span, next: Span| Span {
            last: next.last,
            generation: all.generation.max(next.generation),
            ..all
        };
        let chunks = spans.chunks(spans.len().div_ceil(MERGED_SPANS));
        chunks
            .filter_map(|chunk| chunk.iter().copied().reduce(merge))
            .collect()
    }

    fn program(&self) -> Program {
        let (world, types) = (self.world, &self.types);
        let labels = |(a, b)| (types.label(world, a), types.label(world, b));
        let mut brings: Vec<_> = world.brought_columns().into_iter().map(labels).collect();
        brings.sort();
        let record = world.set_up_record();
        let groups = record.groups.iter().filter(|group| self.lists(group));
        let describe = |group| SetUpGroup {
            members: self.member_runs(group),
            ..describe_group(world, types, group)
        };
        Program {
            types: types.names(),
            brings,
            entities: groups.map(describe).collect(),
        }
    }

    /// A group that is no part of saves is described only if something saved refers to it.
    fn lists(&self, group: &Group) -> bool {
        let is_unmentioned = |entity: Entity| {
            self.world.is_alive(entity)
                && context::with_writing(|writing| writing.unmentioned.contains(entity.slot()))
                    == Some(true)
        };
        let scene = group.description.scene;
        scene.is_none_or(|scene| self.world.is_alive(scene.0))
            && !group.entities(self.world.allocator()).all(is_unmentioned)
    }

    fn member_runs(&self, group: &Group) -> Vec<MemberRun> {
        let living = |entity: Entity| {
            if self.world.is_alive(entity) {
                entity.to_bits()
            } else {
                0
            }
        };
        let members: Members = group.entities(self.world.allocator()).map(living).collect();
        let runs = members.runs().iter();
        runs.map(|run| MemberRun(run.count, run.first, run.step, run.generation))
            .collect()
    }
}
