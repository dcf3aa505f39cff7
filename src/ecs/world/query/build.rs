//! Building a query: compiling it, subscribing it to columns and taking in what already matches.

use std::collections::BTreeMap;

use super::{Handler, Interest, QueryId, QueryState, Reader};
use crate::{
    ecs::{
        Builder, Error, ErrorKind, Key, Predicate, Result, Stage, Traversable, World, Write,
        WriteKind,
        schema::predicate::{Expr, Mention},
        system::{
            inject::{Hop, Term},
            query::Query,
        },
    },
    storage::{Bitset, ColumnId, Gate},
};

pub(crate) fn install(world: &mut World) {
    world
        .component::<Query>()
        .effect::<Query>(Stage::After, end_query);
}

/// A query lasts as long as its entity carries [`Query`].
fn end_query(world: &mut World, write: &Write) -> Result {
    if write.kind == WriteKind::Remove
        && let Some((id, mut query)) = world.queries.remove(write.entity.slot())
    {
        if let Some(order) = query.built {
            world.queries.open.remove(order, query.scene);
            world.queries.universal_readers.remove(order, query.scene);
            for column in world.registry.columns() {
                world.registry[column].readers.remove(order, query.scene);
            }
        }
        if let Some(system) = &mut query.system {
            system.inbox.clear(&mut world.values);
            world.unpinned_updates.forget(id);
        }
    }
    Ok(())
}

impl<H> Builder<'_, H> {
    /// Lets the predicate name tags that are dead when the query is built, which is otherwise an
    /// error. Each counts as if it had been destroyed afterwards: nothing carries it, unless a
    /// resume brings it back.
    #[track_caller]
    pub fn allow_dead_tags(self) -> Self {
        self.edit(|query| query.allows_dead_tags = true)
    }
}

impl World {
    pub(in crate::ecs) fn build_now(&mut self, query: Query) {
        if let Some(id) = self.queries.id_of(query).filter(|_| !self.queue.is_busy()) {
            self.in_scope(|world| world.build_query(id));
            self.resume_panic();
        }
    }

    /// The world must be deferred.
    #[inline]
    pub(in crate::ecs) fn build_waiting_queries(&mut self) {
        if !self.queries.waiting.is_empty() {
            for id in std::mem::take(&mut self.queries.waiting) {
                self.build_query(id);
            }
        }
    }

    fn build_query(&mut self, id: QueryId) {
        let Some(query) = self
            .queries
            .get(id)
            .filter(|q| q.built.is_none() && !q.ended)
        else {
            return;
        };
        let (handle, is_system) = (Query(query.entity), query.system.is_some());
        let defined_at = query.defined_at;
        let expr = match self.compile_query(id) {
            Ok(Some(expr)) => expr,
            Ok(None) if is_system => Expr::NOTHING,
            Ok(None) => return handle.destroy(self),
            Err(error) => {
                let error = defined_at.into_iter().fold(error, Error::at);
                self.report(self.blame_query(error, handle));
                return handle.destroy(self);
            }
        };
        self.subscribe(id, expr);
        self.fill_query_but(id, &Bitset::new());
    }

    /// Takes in what matches, outside the slots `passed_over`. The world must be deferred.
    pub(super) fn fill_query_but(&mut self, id: QueryId, passed_over: &Bitset) {
        self.with_scratch(|world, slots| {
            world.guarded(|world| world.queries[id].expr.scan(world, slots));
            for &slot in slots.iter().filter(|&&slot| !passed_over.contains(slot)) {
                world.set_member(id, world.entities.handle(slot), true);
            }
        });
    }

    /// `None` if the query has no predicate, stated or implied.
    fn compile_query(&mut self, id: QueryId) -> Result<Option<Expr>> {
        if let Some(flaw) = self.queries[id].flaw.take() {
            return Err(flaw);
        }
        let stated = self.queries[id].predicate.take();
        let compile = match self.queries[id].allows_dead_tags {
            true => Predicate::compile_with_dead_tags,
            false => Predicate::compile,
        };
        let stated = (stated.map(|predicate| compile(&predicate, self))).transpose()?;
        if stated.as_ref().is_some_and(Expr::looks_at_sources) {
            let why = "`source` and `children` are for filters only";
            return Err(ErrorKind::InvalidQuery(why).into());
        }
        let query = &self.queries[id];
        if let Some(column) = query.order.as_ref().and_then(|order| order.cascade)
            && !self.has::<Traversable>(self.registry[column].entity)
        {
            let kind = ErrorKind::InvalidQuery("`cascade` needs a `Traversable` relationship");
            return Err(self.attribute(kind.into(), None, Some(column)));
        }
        let implied = required_columns(query).into_iter().map(Expr::Has);
        let terms: Vec<_> = stated.into_iter().chain(implied).collect();
        let scene = query.scene.map(Expr::InScene);
        Ok((!terms.is_empty()).then(|| Expr::all(scene.into_iter().chain(terms))))
    }

    /// Makes the query a reader of each column that it depends on.
    fn subscribe(&mut self, id: QueryId, expr: Expr) {
        self.queries.built += 1;
        let order = self.queries.built;
        let query = &mut self.queries[id];
        let interests = Interests::of(query, &expr);
        query.built = Some(order);
        if query.scene.is_some() {
            query.members = Bitset::clustered();
        }
        query.calls_user_code = expr.calls_user_code();
        query.reactive =
            query.enter.is_some() || query.exit.is_some() || !query.watchers.is_empty();
        query.expr = expr;
        query.paths = interests.paths;
        let watcher = |&index: &u16| &query.watchers[usize::from(index)];
        let mut on_entry: Vec<_> = (0..query.watchers.len() as u16).collect();
        on_entry.retain(|index| watcher(index).options.on_enter);
        on_entry.sort_by_key(|index| self.registry.id(watcher(index).column));
        let posts = query.reactive && query.system.is_some() && query.groups.is_none();
        let is_bare = |handler: &Handler| handler.pinned.is_empty() && !handler.follows_edges;
        query.has_bare_enters = posts && query.enter.iter().all(is_bare);
        query.has_bare_exits = posts && query.exit.iter().all(is_bare);
        query.follows_moves =
            query.announces_moves() || query.order.is_some() || query.changes.is_some();
        query.entry_watchers = on_entry;

        let is_open = query.expr.matches_new_entity(&[], query.scene) != Some(false);
        let masks = query.expr.masks().cloned().unwrap_or_default();
        // A reader is shown only the entities of its query's scene, so it need not test that.
        let tests_only_masks = match &query.expr {
            Expr::All(terms) if let [Expr::Masks(_), Expr::InScene(scene)] = terms[..] => {
                Some(scene) == query.scene
            }
            expr => matches!(expr, Expr::Masks(_)),
        };
        let universal = interests.columns.get(&None).copied();
        let reader = |column: Option<ColumnId>| {
            let named = column.and_then(|_| interests.columns.get(&column).copied());
            let ((a, b), (c, d)) = (named.unwrap_or_default(), universal.unwrap_or_default());
            let (direct, indirect) = (a | c, b | d);
            let watcher = query.watchers.iter().position(|w| Some(w.column) == column);
            // A write to the far end of an edge matters wherever that is, and whatever it carries.
            let is_direct = indirect.is_empty();
            let is_local = is_direct && !direct.reads_value() && !query.has_callbacks();
            let last_required = masks.required().last();
            Reader {
                query: id,
                order,
                named: named.is_some(),
                direct,
                indirect,
                watcher: watcher.map(|index| index as u16),
                has_callbacks: query.has_callbacks(),
                takes_value: column.is_some_and(|column| query.takes_value(column)),
                hears_sets: watcher.is_some() || (direct | indirect).reads_value(),
                is_local,
                retests_by_masks: is_local
                    && tests_only_masks
                    && (column.is_none() || direct == Interest::PRESENCE),
                finds_members: !is_open && (last_required.is_none() || last_required == column),
                gate: if is_direct {
                    masks.gate(column)
                } else {
                    Gate::default()
                },
                scene: query.scene.filter(|_| is_direct),
            }
        };
        for column in self.registry.columns() {
            if universal.is_some() || interests.columns.contains_key(&Some(column)) {
                let reader = reader(Some(column));
                self.registry[column].readers.push(reader);
                if reader.reads_value() {
                    self.values.track_edits(column);
                }
            }
        }
        let reader = reader(None);
        if universal.is_some() {
            self.queries.universal_readers.push(reader);
        }
        if is_open {
            // An entity is tested here when it has no components, and again when it dies.
            let (gate, finds_members) = (Gate::default(), true);
            self.queries.open.push(Reader {
                direct: Interest::PRESENCE,
                gate,
                finds_members,
                ..reader
            });
        }
        self.registry.outdate_plans();
    }

    /// Says which query or system an error in a definition belongs to.
    pub(in crate::ecs) fn blame_query(&self, error: Error, query: Query) -> Error {
        let mut error = self.attribute(error, Some(query.0), None);
        if self.has_key(query.0, Key::of::<crate::ecs::System>()) {
            error.0.system = Some(self.label(query.0));
        }
        error
    }
}

/// The components that the callbacks, the order and the groups add to the predicate.
fn required_columns(query: &QueryState) -> Vec<ColumnId> {
    let mut columns = Vec::new();
    for handler in query.enter.iter().chain(&query.exit) {
        columns.extend(handler.access.required());
    }
    for watcher in &query.watchers {
        let injected = watcher.handler.access.required();
        columns.extend(injected.filter(|&column| column != watcher.column));
        columns.extend((!watcher.options.optional).then_some(watcher.column));
    }
    let each = query
        .system
        .as_ref()
        .and_then(|system| system.each.as_ref());
    columns.extend(each.iter().flat_map(|access| access.required()));
    let required = |term: &Term| term.column.filter(|_| term.required);
    columns.extend(key_terms(query).filter_map(required));
    columns
}

fn key_terms(query: &QueryState) -> impl Iterator<Item = &Term> {
    let order = query.order.iter().flat_map(|order| &order.keys);
    order.chain(query.groups.iter().flat_map(|groups| &groups.keys))
}

/// Why a query cares about each column, on a member and on the entities that a member leads to.
/// `None` stands for every column.
#[derive(Default)]
struct Interests {
    columns: BTreeMap<Option<ColumnId>, (Interest, Interest)>,
    paths: Vec<(Option<ColumnId>, Vec<ColumnId>)>,
}

impl Interests {
    fn of(query: &QueryState, expr: &Expr) -> Self {
        let mut interests = Self::default();
        expr.mentions(&mut Vec::new(), &mut |mention, path| match mention {
            Mention::Presence(column) => interests.add(Some(column), path, Interest::PRESENCE),
            Mention::Value(column) => interests.add(Some(column), path, Interest::VALUE),
            Mention::Everything => interests.add(None, path, Interest::PRESENCE),
        });
        for watcher in &query.watchers {
            interests.add(Some(watcher.column), &[], Interest::empty());
        }
        for &column in query.changes.iter().flat_map(|changes| &changes.columns) {
            interests.add(Some(column), &[], Interest::KEY);
        }
        for term in key_terms(query) {
            let mut path = Vec::new();
            for &(Hop::Target(column) | Hop::Targets(column) | Hop::Down(column)) in &term.path {
                interests.add(Some(column), &path, Interest::KEY);
                path.push(column);
            }
            if term.column.is_some() {
                interests.add(term.column, &path, Interest::KEY);
            }
        }
        interests
    }

    fn add(&mut self, column: Option<ColumnId>, path: &[ColumnId], interest: Interest) {
        let (direct, indirect) = self.columns.entry(column).or_default();
        if path.is_empty() {
            *direct |= interest;
        } else {
            *indirect |= interest;
            let entry = (column, path.to_vec());
            if !self.paths.contains(&entry) {
                self.paths.push(entry);
            }
        }
    }
}
