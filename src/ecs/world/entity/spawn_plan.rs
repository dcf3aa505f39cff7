//! What setting a tuple of components on a new entity comes to, worked out once for each tuple type.

use std::{any::TypeId, collections::VecDeque, panic::Location};

use crate::{
    ecs::{
        Component, Components, Key, Scene, World,
        schema::{Destination, Sink},
        world::{
            query::{QueryId, Reader},
            write::rewind_if_empty,
        },
    },
    storage::{AnyBox, ColumnId, Detached, Entity, EntityKind, Masks, TypeMap, Values},
};

const WAITS: &str = "a queued spawn's tuple should wait with its plan";

/// The effect of spawning one type of tuple.
pub(super) struct SpawnPlan {
    /// One for each component of the tuple, as far as they have been registered.
    pub columns: Vec<ColumnId>,
    pub kind: EntityKind,
    /// Whether the values may be stored all at once, since no guard, callback or event could tell
    /// that from setting them in turn. The next two fields hold only then.
    pub is_atomic: bool,
    pub signature: Masks,
    /// Each query that the entity enters (`true`) or exits on the way, in order.
    pub moves: Vec<(QueryId, bool)>,
    /// The registry's version and the entity's scene that the plan was compiled for.
    compiled_for: Option<(u64, Option<Scene>)>,

    /// The tuples of queued spawns, in a `VecDeque<Waiting<C>>`, and the ticket of its first.
    waiting: AnyBox,
    first_ticket: u32,
    apply: fn(&mut World, usize, Entity, &'static Location<'static>),
    stage: for<'a> fn(&'a mut Self, usize, &mut Values) -> &'a [Detached],
    compact: fn(&mut AnyBox),
}

/// Names the tuple of a queued spawn.
#[derive(Clone, Copy)]
pub(crate) struct QueuedSpawn {
    plan: u32,
    ticket: u32,
}

/// The values of a queued spawn.
pub(super) enum Waiting<C> {
    Tuple(C),
    /// They were made detached values of their columns, so that one of them could be edited.
    Detached(Vec<Detached>),
}

impl<C: Components> Waiting<C> {
    pub fn into_detached(self, columns: &[ColumnId], values: &mut Values) -> Vec<Detached> {
        match self {
            Self::Detached(detached) => detached,
            Self::Tuple(tuple) => {
                let mut detached = Vec::with_capacity(columns.len());
                tuple.give_each((Destination { values, columns }, &mut detached));
                detached
            }
        }
    }
}

/// Makes each value a detached one.
impl Sink for (Destination<'_>, &mut Vec<Detached>) {
    fn take<T: Component>(&mut self, place: usize, value: T) {
        (self.1).push(self.0.values.stage(self.0.columns[place], value));
    }
}

/// Stores each value in a slot.
impl Sink for (Destination<'_>, u32) {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take<T: Component>(&mut self, place: usize, value: T) {
        (self.0.values).put_first(self.0.columns[place], self.1, value);
    }
}

impl SpawnPlan {
    fn new<C: Components>() -> Self {
        Self {
            columns: Vec::new(),
            kind: C::keys().map(Key::entity_kind).sum(),
            is_atomic: false,
            signature: Masks::default(),
            moves: Vec::new(),
            compiled_for: None,
            waiting: AnyBox::new(VecDeque::<Waiting<C>>::new()),
            first_ticket: 0,
            apply: World::apply_spawn::<C>,
            compact: |tuples| waiting::<C>(tuples).shrink_to_fit(),
            stage: |plan, position, values| {
                let waiting = &mut waiting::<C>(&mut plan.waiting)[position];
                let tuple = std::mem::replace(waiting, Waiting::Detached(Vec::new()));
                *waiting = Waiting::Detached(tuple.into_detached(&plan.columns, values));
                match waiting {
                    Waiting::Detached(detached) => detached,
                    Waiting::Tuple(_) => &[],
                }
            },
        }
    }

    #[inline(always)]
    pub fn pop_waiting<C: Components>(&mut self) -> Waiting<C> {
        self.first_ticket = self.first_ticket.wrapping_add(1);
        let tuples = waiting(&mut self.waiting);
        let tuple = tuples.pop_front().expect(WAITS);
        rewind_if_empty(tuples);
        tuple
    }
}

#[inline(always)]
fn waiting<C: Components>(tuples: &mut AnyBox) -> &mut VecDeque<Waiting<C>> {
    tuples.downcast_mut().expect(WAITS)
}

#[derive(Default)]
pub(crate) struct SpawnPlans {
    by_type: TypeMap<u32>,
    pub(super) list: Vec<SpawnPlan>,
}

impl SpawnPlans {
    /// Keeps a tuple with its plan until its command is applied.
    #[inline(always)]
    pub(super) fn push_waiting<C: Components>(&mut self, index: usize, tuple: C) -> QueuedSpawn {
        let plan = &mut self.list[index];
        let tuples = waiting(&mut plan.waiting);
        let ticket = plan.first_ticket.wrapping_add(tuples.len() as u32);
        tuples.push_back(Waiting::Tuple(tuple));
        let plan = index as u32;
        QueuedSpawn { plan, ticket }
    }

    pub fn compact(&mut self) {
        (self.list.iter_mut()).for_each(|plan| (plan.compact)(&mut plan.waiting));
    }

    pub fn columns(&self, spawn: QueuedSpawn) -> impl Iterator<Item = ColumnId> {
        self.list[spawn.plan as usize].columns.iter().copied()
    }

    /// Makes the values of a queued spawn detached ones, and returns that of one column.
    pub fn detached(
        &mut self,
        spawn: QueuedSpawn,
        column: ColumnId,
        values: &mut Values,
    ) -> Option<Detached> {
        let place = self.columns(spawn).position(|other| other == column)?;
        let plan = &mut self.list[spawn.plan as usize];
        let position = spawn.ticket.wrapping_sub(plan.first_ticket);
        Some((plan.stage)(plan, position as usize, values)[place])
    }
}

impl World {
    #[inline(always)]
    pub(in crate::ecs) fn apply_queued_spawn(
        &mut self,
        spawn: QueuedSpawn,
        entity: Entity,
        location: &'static Location<'static>,
    ) {
        let index = spawn.plan as usize;
        (self.spawn_plans.list[index].apply)(self, index, entity, location);
    }

    /// The index of the plan for spawning a `C` in `scene`, if that is atomic.
    #[inline(always)]
    pub(super) fn atomic_plan<C: Components>(&mut self, scene: Option<Scene>) -> Option<usize> {
        if let Some(index) = self.spawn_plans.by_type.of::<C>()
            && let plan = &self.spawn_plans.list[index as usize]
            && plan.compiled_for == Some((self.registry.version(), scene))
        {
            return plan.is_atomic.then_some(index as usize);
        }
        self.compile_plan::<C>(scene)
    }

    #[cold]
    #[inline(never)]
    fn compile_plan<C: Components>(&mut self, scene: Option<Scene>) -> Option<usize> {
        let SpawnPlans { by_type, list } = &mut self.spawn_plans;
        let index = by_type.of::<C>().unwrap_or_else(|| {
            by_type.insert(TypeId::of::<C>(), list.len() as u32);
            list.push(SpawnPlan::new::<C>());
            list.len() as u32 - 1
        }) as usize;
        let mut columns = std::mem::take(&mut list[index].columns);
        let mut moves = std::mem::take(&mut list[index].moves);
        // A type keeps its column for the life of the world, so only new ones are looked up.
        let known = columns.len();
        columns.extend(C::keys().skip(known).map_while(|key| self.lookup(key)));
        let is_atomic = columns.len() == C::keys().count()
            && self.predict_moves(&columns, scene, &mut moves).is_some();

        let plan = &mut self.spawn_plans.list[index];
        (columns.iter()).for_each(|&column| plan.signature.require(column));
        (plan.columns, plan.moves, plan.is_atomic) = (columns, moves, is_atomic);
        plan.compiled_for = Some((self.registry.version(), scene));
        is_atomic.then_some(index)
    }

    /// Lists the enters and exits of a new entity that is given `columns` one by one. Returns
    /// `None` if anything could tell that from being given them all at once.
    fn predict_moves(
        &mut self,
        columns: &[ColumnId],
        scene: Option<Scene>,
        moves: &mut Vec<(QueryId, bool)>,
    ) -> Option<()> {
        moves.clear();
        self.predict_step(self.queries.open.for_scene(scene), &[], scene, moves)?;
        for (place, &column) in columns.iter().enumerate() {
            let plan = *self.registry.plan(column);
            // An event that came before this value would wrongly be handed it.
            let is_seen_early = moves.iter().any(|&(id, _)| self.queries[id].sees(column));
            let is_repeated = columns[..place].contains(&column);
            if plan.has_checks || plan.has_reactions || is_seen_early || is_repeated {
                return None;
            }
            let readers = self.registry[column].readers.for_scene(scene);
            self.predict_step(readers, &columns[..=place], scene, moves)?;
        }
        Some(())
    }

    /// Adds the moves that the `readers` make once the entity has these `columns`.
    fn predict_step(
        &self,
        readers: &[Reader],
        columns: &[ColumnId],
        scene: Option<Scene>,
        moves: &mut Vec<(QueryId, bool)>,
    ) -> Option<()> {
        for reader in readers {
            let query = &self.queries[reader.query];
            let matches = query.expr.matches_new_entity(columns, scene)?;
            let last_move = moves.iter().rfind(|entry| entry.0 == reader.query);
            if matches == last_move.is_some_and(|entry| entry.1) {
                continue;
            }
            // A batch makes each move for many entities, which would reorder a second event.
            if reader.has_callbacks || (query.reactive && last_move.is_some()) {
                return None;
            }
            moves.push((reader.query, matches));
        }
        Some(())
    }
}
