//! A predicate compiled against one world's columns.

use super::{Node, Predicate, Set, Test, hubs::Hubs};
use crate::{
    ecs::{Key, Result, Scene, World},
    storage::{Bits, ColumnId, Life, Masks, WORD_BITS},
};

pub(crate) enum Expr {
    Masks(Masks),
    Has(ColumnId),
    Only(Vec<ColumnId>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    Not(Box<Expr>),
    Target(ColumnId, Box<Expr>, Hubs),
    Source(ColumnId, Box<Expr>),
    Test(Test, Vec<ColumnId>),
    InScene(Scene),
}

/// Something that an expression's value depends on.
#[derive(Clone, Copy)]
pub(crate) enum Mention {
    /// Whether the component is there, and where its edges point.
    Presence(ColumnId),
    /// The component's value too.
    Value(ColumnId),
    /// Whether any component at all is there.
    Everything,
}

impl Predicate {
    /// Registers the components that the predicate names.
    pub(crate) fn compile(&self, world: &mut World) -> Result<Expr> {
        Expr::new(&self.0, &mut |key| world.resolve(key).map(Some))
    }

    /// [`Self::compile`], which also takes a dead tag of this world.
    pub(in crate::ecs) fn compile_with_dead_tags(&self, world: &mut World) -> Result<Expr> {
        Expr::new(&self.0, &mut |key| match key.entity() {
            Some(tag) if !world.is_alive(tag) => {
                let known = world.try_lookup(key)?;
                Ok(known.or_else(|| Some(world.retired_column(tag))))
            }
            _ => world.resolve(key).map(Some),
        })
    }

    /// Takes a component that was never used for one that nothing carries.
    pub(crate) fn compile_readonly(&self, world: &World) -> Expr {
        let compiled = Expr::new(&self.0, &mut |key| Ok(world.lookup(key)));
        compiled.unwrap_or(Expr::NOTHING)
    }
}

type Resolve<'a> = dyn FnMut(Key) -> Result<Option<ColumnId>> + 'a;

impl Default for Expr {
    fn default() -> Self {
        Self::NOTHING
    }
}

impl Expr {
    pub const NOTHING: Self = Self::Any(Vec::new());

    fn new(node: &Node, resolve: &mut Resolve<'_>) -> Result<Self> {
        fn columns(keys: &Set<Key>, resolve: &mut Resolve<'_>) -> Result<Vec<Option<ColumnId>>> {
            keys.0.iter().map(|&key| resolve(key)).collect()
        }
        fn each(nodes: &Set<Node>, resolve: &mut Resolve<'_>) -> Result<Vec<Expr>> {
            nodes
                .0
                .iter()
                .map(|node| Expr::new(node, resolve))
                .collect()
        }
        Ok(match node {
            Node::Has(key) => resolve(*key)?.map_or(Self::NOTHING, Self::Has),
            Node::Only(keys) => {
                let known: Option<Vec<_>> = columns(keys, resolve)?.into_iter().collect();
                known.map_or(Self::NOTHING, |mut columns| {
                    columns.sort_unstable();
                    columns.dedup();
                    Self::Only(columns)
                })
            }
            Node::All(operands) => Self::all(each(operands, resolve)?),
            Node::Any(operands) => Self::Any(each(operands, resolve)?),
            Node::Not(inner) => Self::Not(Self::new(inner, resolve)?.into()),
            Node::Target(key, inner) | Node::Source(key, inner) => {
                match (resolve(*key)?, Self::new(inner, resolve)?.into(), node) {
                    (None, ..) => Self::NOTHING,
                    (Some(column), inner, Node::Target(..)) => {
                        Self::Target(column, inner, Hubs::default())
                    }
                    (Some(column), inner, _) => Self::Source(column, inner),
                }
            }
            Node::Test(test, watch) => Self::Test(
                test.clone(),
                columns(watch, resolve)?.into_iter().flatten().collect(),
            ),
        })
    }

    /// A conjunction that tests its plain terms first and together, and calls user functions last.
    pub fn all(operands: impl IntoIterator<Item = Self>) -> Self {
        let (mut masks, mut rest) = (Masks::default(), Vec::new());
        let flatten = |operand| match operand {
            Self::All(inner) => inner,
            other => vec![other],
        };
        for operand in operands.into_iter().flat_map(flatten) {
            match &operand {
                Self::Masks(more) => {
                    more.required().for_each(|column| masks.require(column));
                    more.excluded().for_each(|column| masks.exclude(column));
                }
                Self::Not(inner) if let Self::Has(column) = **inner => masks.exclude(column),
                Self::Has(column) => masks.require(*column),
                _ => rest.push(operand),
            }
        }
        rest.sort_by_key(Self::calls_user_code);
        if !masks.is_empty() {
            rest.insert(0, Self::Masks(masks));
        }
        match <[Self; 1]>::try_from(rest) {
            Ok([single]) => single,
            Err(several) => Self::All(several),
        }
    }

    #[inline(always)]
    pub fn matches(&self, world: &World, slot: u32) -> bool {
        match self {
            Self::Masks(masks) => world.values.signatures().passes_all(slot, masks),
            _ => self.evaluate(world, slot, false),
        }
    }

    /// [`Self::matches`] for a query that keeps its members up to date. It trusts what it has learnt
    /// about hubs, so the query must pass each change on a target to [`Self::note_change`].
    #[inline(always)]
    pub fn matches_again(&self, world: &World, slot: u32) -> bool {
        match *self {
            Self::Masks(_) => self.matches(world, slot),
            _ => self.evaluate(world, slot, true),
        }
    }

    fn evaluate(&self, world: &World, slot: u32, remembers: bool) -> bool {
        let here = |operand: &Self| operand.evaluate(world, slot, remembers);
        let across = |inner: &Self, other| {
            world.entities.life_at(other) != Life::Gone && inner.evaluate(world, other, remembers)
        };
        let edges = |&column: &ColumnId| world.registry[column].edges.as_ref();
        match self {
            Self::Masks(_) => self.matches(world, slot),
            Self::Has(column) => world.values.has(*column, slot),
            Self::Only(columns) => world.values.columns_at(slot).eq(columns.iter().copied()),
            Self::All(operands) => operands.iter().all(here),
            Self::Any(operands) => operands.iter().any(here),
            Self::Not(inner) => !here(inner),
            Self::InScene(scene) => world.scenes.at(slot) == Some(*scene),
            Self::Target(column, inner, hubs) => edges(column).is_some_and(|edges| {
                let matches = |other| across(inner, other);
                if remembers && edges.is_hub(slot) {
                    hubs.any_target(edges, slot, matches)
                } else {
                    edges.targets(slot).any(matches)
                }
            }),
            Self::Source(column, inner) => {
                edges(column).is_some_and(|e| e.sources(slot).any(|other| across(inner, other)))
            }
            Self::Test(test, _) => test.0(world, world.entities.handle(slot)),
        }
    }

    /// Records that the entity in `slot` has changed, so that the hubs which reach it, directly or
    /// through other targets, ask about it again.
    pub fn note_change(&self, world: &World, slot: u32) {
        self.for_each_hop(&mut |column, inner, hubs| {
            if !hubs.is_empty() {
                let edges = world.edges(column);
                inner.for_each_dependent(world, slot, &mut |target| hubs.suspect(edges, target));
            }
        });
    }

    /// Visits `slot`, and each slot from which this expression follows edges to it.
    fn for_each_dependent(&self, world: &World, slot: u32, visit: &mut dyn FnMut(u32)) {
        visit(slot);
        self.for_each_first_hop(&mut |column, inner, _| {
            inner.for_each_dependent(world, slot, &mut |target| {
                world.edges(column).sources(target).for_each(&mut *visit);
            });
        });
    }

    /// Visits each `Target`, at any depth.
    fn for_each_hop(&self, visit: &mut dyn FnMut(ColumnId, &Self, &Hubs)) {
        self.for_each_first_hop(&mut |column, inner, hubs| {
            visit(column, inner, hubs);
            inner.for_each_hop(visit);
        });
    }

    /// Visits each `Target` that is not inside another.
    fn for_each_first_hop(&self, visit: &mut dyn FnMut(ColumnId, &Self, &Hubs)) {
        match self {
            Self::Target(column, inner, hubs) => visit(*column, inner, hubs),
            _ => (self.operands().iter()).for_each(|o| o.for_each_first_hop(visit)),
        }
    }

    /// [`Self::matches_again`] for the slots `among` one word, together where that can be done.
    /// `via` is a relationship by which they are known to share a target.
    pub fn matching(&self, world: &World, word: u32, among: u64, via: Option<ColumnId>) -> u64 {
        let carriers = |column| world.values.carrier_word(column, word);
        let narrow = |among, operand: &Self| operand.matching(world, word, among, via);
        match self {
            _ if among == 0 => 0,
            Self::Masks(masks) => {
                let with = masks.required().fold(among, |bits, c| bits & carriers(c));
                masks.excluded().fold(with, |bits, c| bits & !carriers(c))
            }
            Self::Has(column) => among & carriers(*column),
            Self::All(operands) => operands.iter().fold(among, narrow),
            Self::Any(operands) => (operands.iter()).fold(0, |bits, o| bits | narrow(among, o)),
            Self::Not(inner) => among & !narrow(among, inner),
            Self::Target(column, ..) if via == Some(*column) && !world.edges(*column).many => {
                let all_match = self.matches(world, word * WORD_BITS + among.trailing_zeros());
                if all_match { among } else { 0 }
            }
            _ => Bits(among)
                .filter(|bit| self.matches_again(world, word * WORD_BITS + bit))
                .fold(0, |bits, bit| bits | 1 << bit),
        }
    }

    /// Whether this or any nested expression satisfies `is`.
    fn contains(&self, is: fn(&Self) -> bool) -> bool {
        is(self) || self.operands().iter().any(|operand| operand.contains(is))
    }

    /// The expressions directly inside this one.
    fn operands(&self) -> &[Self] {
        match self {
            Self::All(operands) | Self::Any(operands) => operands,
            Self::Not(inner) | Self::Target(_, inner, _) | Self::Source(_, inner) => {
                std::slice::from_ref(inner)
            }
            _ => &[],
        }
    }

    /// The columns that every match has or lacks, as far as the top level names any.
    pub fn masks(&self) -> Option<&Masks> {
        match self {
            Self::Masks(masks) => Some(masks),
            Self::All(operands) => operands.first()?.masks(),
            _ => None,
        }
    }

    pub fn calls_user_code(&self) -> bool {
        self.contains(|expr| matches!(expr, Self::Test(..)))
    }

    pub fn looks_at_sources(&self) -> bool {
        self.contains(|expr| matches!(expr, Self::Source(..)))
    }

    /// Whether an entity of `scene` would match, if it had just these columns and no edges. Returns
    /// `None` if that is up to a user's function.
    pub fn matches_new_entity(&self, columns: &[ColumnId], scene: Option<Scene>) -> Option<bool> {
        let has = |column| columns.contains(&column);
        let matches = |operand: &Self| operand.matches_new_entity(columns, scene);
        let first_not = |operands: &[Self], neutral| {
            let mut answers = operands.iter().map(matches);
            answers.find(|&answer| answer != neutral).unwrap_or(neutral)
        };
        match self {
            Self::Masks(masks) => Some(masks.required().all(has) && !masks.excluded().any(has)),
            Self::Has(column) => Some(has(*column)),
            Self::Only(only) => Some(only.len() == columns.len() && only.iter().copied().all(has)),
            Self::All(operands) => first_not(operands, Some(true)),
            Self::Any(operands) => first_not(operands, Some(false)),
            Self::Not(inner) => matches(inner).map(|answer| !answer),
            Self::Target(..) | Self::Source(..) => Some(false),
            Self::InScene(wanted) => Some(scene == Some(*wanted)),
            Self::Test(..) => None,
        }
    }

    /// Reports each dependency, with the relationships that lead from the entity to it.
    pub fn mentions(&self, path: &mut Vec<ColumnId>, found: &mut impl FnMut(Mention, &[ColumnId])) {
        match self {
            Self::Masks(masks) => {
                (masks.required().chain(masks.excluded()))
                    .for_each(|c| found(Mention::Presence(c), path));
            }
            Self::Has(column) => found(Mention::Presence(*column), path),
            Self::Only(columns) => {
                columns
                    .iter()
                    .for_each(|&c| found(Mention::Presence(c), path));
                found(Mention::Everything, path);
            }
            Self::All(_) | Self::Any(_) | Self::Not(_) | Self::InScene(_) => {
                (self.operands().iter()).for_each(|operand| operand.mentions(path, found));
            }
            Self::Target(column, inner, _) | Self::Source(column, inner) => {
                found(Mention::Presence(*column), path);
                path.push(*column);
                inner.mentions(path, found);
                path.pop();
            }
            Self::Test(_, watch) => watch.iter().for_each(|&c| found(Mention::Value(c), path)),
        }
    }

    /// The rarest component that every match must carry.
    fn rarest_required(&self, world: &World) -> Option<ColumnId> {
        let count = |&column: &ColumnId| world.values.carrier_count(column);
        match self {
            Self::Masks(masks) => masks.required().min_by_key(count),
            Self::Has(column) | Self::Target(column, ..) => Some(*column),
            Self::Only(columns) => columns.iter().copied().min_by_key(count),
            Self::All(operands) => {
                let required = operands.iter().filter_map(|o| o.rarest_required(world));
                required.min_by_key(count)
            }
            _ => None,
        }
    }

    /// The scene that every match must belong to.
    fn required_scene(&self) -> Option<Scene> {
        match self {
            Self::InScene(scene) => Some(*scene),
            Self::All(operands) => operands.iter().find_map(Self::required_scene),
            _ => None,
        }
    }

    /// Adds the slots of the live entities that match to an empty list, ascending.
    pub fn scan(&self, world: &World, matches: &mut Vec<u32>) {
        // A query starts afresh with a scan, as after a resume, whose changes it was not told of.
        self.for_each_hop(&mut |_, _, hubs| hubs.clear());
        let wanted =
            |&slot: &u32| world.entities.life_at(slot) == Life::Live && self.matches(world, slot);
        let rarest = self.rarest_required(world);
        let carriers = rarest.map_or(usize::MAX, |column| world.values.carrier_count(column));
        if let Some(members) = (self.required_scene()).and_then(|scene| world.scenes.members(scene))
            && members.len() < carriers
        {
            return matches.extend(members.iter().filter(wanted));
        }
        match rarest {
            Some(column) => {
                let carriers = world
                    .values
                    .owners(column)
                    .chain(world.values.heirs(column));
                matches.extend(carriers.filter(wanted));
                matches.sort_unstable();
            }
            None => matches.extend(world.entities().map(|e| e.slot()).filter(wanted)),
        }
    }
}
