//! What destroying an entity comes to, worked out once for each set of components.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::{
    ecs::{
        Scene, World,
        world::query::{QueryId, Reader, Readers},
    },
    storage::{ColumnId, Entity},
};

/// How many plans are kept. Tags can make any number of combinations, so the cache is bounded, and a
/// plan takes the place of another with the same hash.
const CACHE_LEN: usize = 256;

/// The steps in destroying the entities that have one signature.
#[derive(Default)]
pub(super) struct DestroyPlan {
    /// The queries that the entity may be in, in the order they were built.
    pub exits: Vec<QueryId>,
    /// Its columns. If the destruction is observed, they ascend by component id.
    pub columns: Vec<ColumnId>,
    /// A hook or an effect hears of the loss of a component.
    pub is_observed: bool,
    pub has_edges: bool,
    pub signature: Vec<u64>,
    /// The registry's version and the entity's scene, if the plan can be used again.
    compiled_for: Option<(u64, Option<Scene>)>,
    place: u8,
}

/// A plan leaves the cache while it is followed, since a callback may destroy other entities.
pub(super) struct DestroyPlans {
    cache: [Option<Box<DestroyPlan>>; CACHE_LEN],
    /// The plan that was followed last waits here, outside the cache. Entities mostly go in slot
    /// order, and so together with their kind.
    latest: Option<Box<DestroyPlan>>,
}

impl Default for DestroyPlans {
    fn default() -> Self {
        Self {
            cache: [const { None }; CACHE_LEN],
            latest: None,
        }
    }
}

impl DestroyPlans {
    #[inline(always)]
    pub fn put_back(&mut self, plan: Box<DestroyPlan>) {
        if let Some(earlier) = self.latest.replace(plan) {
            self.shelve(earlier);
        }
    }

    #[inline(never)]
    fn shelve(&mut self, plan: Box<DestroyPlan>) {
        let place = usize::from(plan.place);
        self.cache[place] = Some(plan);
    }
}

impl World {
    /// Takes the plan for a dying entity out of the cache, or makes it.
    #[inline(always)]
    pub(super) fn take_destroy_plan(&mut self, entity: Entity) -> Box<DestroyPlan> {
        let (slot, scene) = (entity.slot(), self.scenes.at(entity.slot()));
        let (signatures, may_lag) = (self.values.signatures(), self.queries_may_lag());
        // Adding a plane to the signatures changes the version, so the two are equally long.
        let fits = |plan: &mut Box<DestroyPlan>| {
            !may_lag
                && plan.compiled_for == Some((self.registry.version(), scene))
                && (signatures.words(slot).zip(&plan.signature)).all(|(a, &b)| a == b)
        };
        let DestroyPlans { cache, latest } = &mut self.teardown.plans;
        if let Some(plan) = latest.take_if(fits) {
            return plan;
        }
        let seed = scene.map_or(0, |scene| scene.entity().slot().into());
        let fold = |all: u64, word| all.rotate_left(7) ^ word;
        let place = FixedState::default().hash_one(signatures.words(slot).fold(seed, fold)) as u8;
        let cached = &mut cache[usize::from(place)];
        if let Some(plan) = cached.take_if(fits) {
            return plan;
        }
        let spare = latest.take_if(|plan| plan.place == place);
        let spare = spare.or_else(|| cached.take()).unwrap_or_default();
        self.compile_destroy_plan(entity, place, spare)
    }

    /// Whether an entity may still be in queries that have yet to hear of a write to it, or of its
    /// change of scene. Its signature then does not tell which queries it is in.
    #[inline(always)]
    fn queries_may_lag(&self) -> bool {
        self.reactions.is_running() || self.queries.scene_changes > 0
    }

    #[cold]
    #[inline(never)]
    fn compile_destroy_plan(
        &mut self,
        entity: Entity,
        place: u8,
        mut plan: Box<DestroyPlan>,
    ) -> Box<DestroyPlan> {
        let (slot, may_lag) = (entity.slot(), self.queries_may_lag());
        let scene = self.scenes.at(slot);
        plan.place = place;
        plan.compiled_for = (!may_lag).then_some((self.registry.version(), scene));
        plan.signature.clear();
        plan.signature.extend(self.values.signatures().words(slot));
        plan.columns.clear();
        plan.columns.extend(self.values.columns_at(slot));
        (plan.is_observed, plan.has_edges) = (false, false);
        for &column in &plan.columns {
            let write_plan = self.registry.plan(column);
            plan.is_observed |= write_plan.is_observed;
            plan.has_edges |= write_plan.is_relationship;
        }
        if plan.is_observed {
            (plan.columns).sort_unstable_by_key(|&column| self.registry.id(column));
        }

        plan.exits.clear();
        let (signatures, in_any_scene) = (self.values.signatures(), self.queries.scene_changes > 0);
        let may_hold_it = |reader: &&Reader| {
            reader.finds_members && (may_lag || signatures.judge(slot, &reader.gate).is_open)
        };
        let mut add_exits = |readers: &Readers| {
            let add = |reader: &Reader| plan.exits.push(reader.query);
            if in_any_scene {
                readers.iter().filter(may_hold_it).for_each(add);
            } else {
                (readers.for_scene(scene).iter().filter(may_hold_it)).for_each(add);
            }
        };
        let lost = self.departures.iter().filter(|lost| lost.entity == entity);
        for column in (plan.columns.iter().copied()).chain(lost.map(|lost| lost.column)) {
            add_exits(&self.registry[column].readers);
        }
        add_exits(&self.queries.open);
        (plan.exits).sort_unstable_by_key(|&id| self.queries[id].built);
        plan
    }
}
