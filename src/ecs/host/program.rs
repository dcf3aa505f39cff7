//! What a save needs to know of the program: its scenes, modules, queries and systems, and how far
//! those have come.

use std::{any::Any, borrow::Cow};

use crate::{
    ecs::{
        Key, Query, Scene, World,
        system::{Progress, WaitingEvent, inject::Access},
    },
    storage::{ColumnId, Entity, Place},
};

/// Part of the [summary](World::code_summary) of a query that announces resumes.
pub(crate) const ANNOUNCES_RESUME: &str = "announce_resume";

/// How far a query or a system has come. `V` stands for a value that one of its events holds.
pub(crate) struct QueryProgress<V> {
    pub query: Entity,
    /// The program has disabled the system. A scene's pause does not count.
    pub disabled: bool,
    /// It has yet to be built, and so to hear of its first members.
    pub unbuilt: bool,
    /// Of the system's clock, then of that clock's source, and so on.
    pub clocks: Vec<Progress>,
    /// Empty for a system that announces a resume, which starts afresh.
    pub inbox: Vec<WaitingEvent<V>>,
}

impl World {
    /// Every scene, each after the one around it, and otherwise in the order they were made.
    pub(crate) fn scene_list(&self) -> impl Iterator<Item = Entity> {
        let mut scenes: Vec<_> = self.scenes.states.iter().collect();
        scenes.sort_by_cached_key(|(scene, s)| (self.scenes_around(scene.0).count(), s.created));
        scenes.into_iter().map(|(scene, _)| scene.0)
    }

    /// Every module, in the order they were loaded.
    pub(crate) fn module_list(&self) -> impl DoubleEndedIterator<Item = Entity> {
        self.modules.iter().map(|(module, _)| module)
    }

    /// Every query, and whether it is a system, in the order they were made.
    pub(crate) fn query_list(&self) -> impl Iterator<Item = (Entity, bool)> {
        let mut queries: Vec<_> = self.queries.iter().collect();
        queries.sort_by_key(|query| query.created);
        (queries.into_iter()).map(|query| (query.entity, query.system.is_some()))
    }

    /// Whether the entity is a scene that was set up with code, which may hold its handle.
    pub(crate) fn is_scene_with_set_up(&self, entity: Entity) -> bool {
        (self.scenes.states.get(&Scene(entity))).is_some_and(|state| state.has_set_up)
    }

    /// Whether the scene itself is paused, whatever the scenes around it are.
    pub(crate) fn is_paused_itself(&self, scene: Entity) -> bool {
        self.scenes.states[&Scene(scene)].paused
    }

    /// The column that each `update` of a query watches, by the index that its events have.
    pub(crate) fn watched_columns(&self, query: Entity) -> impl Iterator<Item = ColumnId> {
        let state = Query(query).state(self).into_iter();
        state
            .flat_map(|state| &state.watchers)
            .map(|watcher| watcher.column)
    }

    /// `None` if the entity is no query.
    pub(crate) fn query_progress(&self, query: Entity) -> Option<QueryProgress<Place>> {
        let id = self.queries.id_of(Query(query))?;
        let (state, system) = (&self.queries[id], self.system_state(id));
        let clocks = system
            .into_iter()
            .flat_map(|system| self.clocks.progress(system.clock));
        Some(QueryProgress {
            query,
            disabled: system.is_some_and(|system| !system.enabled && !system.paused),
            unbuilt: state.built.is_none(),
            clocks: clocks.collect(),
            inbox: if state.announces_resume {
                Vec::new()
            } else {
                self.waiting_events(id)
            },
        })
    }

    /// What a module, scene, query or system is made of, in words that do not depend on handles or on
    /// the order of its callbacks: `each Place Speed; without Docked`. `tag_label` is given the
    /// name of a tag that has no column yet.
    pub(crate) fn code_summary(
        &self,
        entity: Entity,
        label: impl Fn(ColumnId) -> String,
        tag_label: fn(&str) -> String,
    ) -> Option<String> {
        let Some(query) = Query(entity).state(self) else {
            let module = self.modules.iter().find(|module| module.0 == entity);
            let scene = self.is_scene_with_set_up(entity).then_some("set-up");
            return module.map(|(_, name)| name).or(scene).map(Into::into);
        };
        let callback = |kind: String, access: &Access| {
            let columns = access.terms.iter().filter_map(|term| term.column);
            columns.fold(kind, |text, column| text + " " + &label(column))
        };
        let key_label = |key: Key| match (self.lookup(key), key.entity()) {
            (Some(column), _) => label(column),
            (None, Some(tag)) => tag_label(self.indexed_name(tag).unwrap_or_default()),
            (None, None) => format!("{key:?}"),
        };
        let terms = query.terms.iter();
        let mut parts: Vec<_> = terms
            .map(|&(key, how)| format!("{how} {}", key_label(key)))
            .collect();
        for (kind, handler) in [("enter", &query.enter), ("exit", &query.exit)] {
            parts.extend(handler.iter().map(|h| callback(kind.into(), &h.access)));
        }
        parts.extend(query.watchers.iter().map(|watcher| {
            let kind = format!("update {}:", label(watcher.column));
            callback(kind, &watcher.handler.access)
        }));
        if let Some(system) = &query.system {
            parts.extend(system.each.iter().map(|each| callback("each".into(), each)));
            parts.extend(system.has_run.then(|| "run".to_owned()));
        }
        parts.extend(query.announces_resume.then(|| ANNOUNCES_RESUME.to_owned()));
        parts.sort();
        Some(parts.join("; "))
    }

    /// What generated UIDs start with, and how many there have been.
    pub(crate) fn uid_counter(&self) -> (&str, u64) {
        (&self.uids.namespace, self.uids.generated)
    }

    /// Gives a type the checksum by which a resume tells apart the entities that set-up made.
    pub(crate) fn set_digest(&mut self, column: ColumnId, digest: fn(&dyn Any) -> u32) {
        self.registry[column].digest = Some(digest);
    }

    /// Says that the host holds state which a save made now would miss, or with `None` that it no
    /// longer does. A resume of such a save is not exact, and lists `what`.
    pub(crate) fn report_unsaved_state(
        &mut self,
        key: &'static str,
        what: Option<Cow<'static, str>>,
    ) {
        match what {
            Some(what) => self.host.unsaved_state.insert(key, what),
            None => self.host.unsaved_state.remove(key),
        };
    }

    /// What the host has reported that a save made now would miss.
    pub(crate) fn unsaved_state(&self) -> impl Iterator<Item = String> {
        self.host.unsaved_state.values().map(ToString::to_string)
    }
}
