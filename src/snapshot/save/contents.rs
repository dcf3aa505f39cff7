//! The second pass over a save: its values, in the world's terms and checked against its rules.

use std::mem;

use foldhash::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use super::{
    LoadOptions, MAX_NESTING,
    ambient::{self, Handles, Reader},
    document::{Document, EventKind, EventRecord, Record, Role},
    id::Id,
    invalid,
    outline::{Fate, Outline},
    types::{Incoming, unknown_type},
};
use crate::{
    ecs::{
        ChildOf, ErrorKind, IsA, Result, Scene, Singleton, Traversable, World,
        builtins::{CHILD_OF, IS_A},
        component::Boxed,
        query::Event,
        relationship::Edges,
        system::{Progress, WaitingEvent},
    },
    snapshot::batch::Part,
    storage::{ColumnId, Entity},
};

/// An entity of the save that the world has, or is to make.
pub(super) struct Member {
    pub entity: Entity,
    pub role: Role,
    /// It is not one of the world's fixtures.
    pub is_new: bool,
    pub name: Option<Box<str>>,
    pub shadowed: bool,
    pub uid: Option<Box<str>>,
    pub scene: Option<Scene>,
    pub disabled: bool,
}

/// How far a query or system had come.
pub(super) struct Run {
    pub entity: Entity,
    pub disabled: bool,
    pub unbuilt: bool,
    pub clocks: Vec<Progress>,
    pub inbox: Vec<WaitingEvent<Boxed>>,
}

#[derive(Default)]
pub(super) struct Contents {
    /// Scenes come first, each after the one around it.
    pub members: Vec<Member>,
    /// Parents and templates too.
    pub parts: Vec<Part>,
    /// Each carrier with a tag.
    pub tags: Vec<(Entity, Entity)>,
    pub hidden: Vec<(Entity, ColumnId)>,
    pub runs: Vec<Run>,
    pub skipped: Vec<String>,
    pub handles: Handles,
}

impl Contents {
    /// What the save has in its root goes into `root`.
    pub fn read(
        world: &World,
        outline: &Outline<'_>,
        handles: Handles,
        options: LoadOptions,
        root: Option<Scene>,
    ) -> Result<Self> {
        let reader = Reader::new(outline.types.clone(), handles, options.skips_unknown);
        let parse = || outline.source.parse::<Document<Incoming>>();
        let (reader, document) = ambient::reading(reader, parse);
        let blame = |index: usize, why: String| match outline.records.get(index) {
            Some(Record { id, name, .. }) => {
                let name = name.as_ref().map(|name| format!(" `{name}`"));
                invalid(format!("entity {id}{}: {why}", name.unwrap_or_default()))
            }
            None => invalid(why),
        };
        let document = document.map_err(|why| blame(reader.record, why))?;
        let mut builder = Builder {
            world,
            reader,
            root,
            contents: Self::default(),
        };
        for (index, mut record) in document.entities.into_iter().enumerate() {
            record.uid.take_if(|_| options.drops_uids);
            let added = builder.add(record, outline.fates[index]);
            added.map_err(|why| blame(index, why))?;
        }
        let mut contents = builder.contents;
        contents.members.sort_by_key(|m| m.role != Role::Scene);
        contents
            .skipped
            .extend(builder.reader.skipped.into_iter().flatten());
        contents.handles = builder.reader.handles;
        contents.check_uids(world, outline)?;
        contents.check_scenes()?;
        contents.check_trees(world, outline)?;
        Ok(contents)
    }

    /// Whether an entity of the world is still there, with its UID and edges, afterwards.
    fn stays(&self, outline: &Outline<'_>, entity: Entity) -> bool {
        self.handles.seating.is_none() || outline.fixtures.contains(entity)
    }

    fn check_uids(&self, world: &World, outline: &Outline<'_>) -> Result {
        let mut taken = HashSet::default();
        for member in self.members.iter().filter(|member| member.is_new) {
            let Some(uid) = member.uid.as_deref() else {
                continue;
            };
            if !taken.insert((member.scene, uid)) {
                return Err(invalid(format!("two entities have the UID `{uid}`")));
            }
            if let Err(error) = world.require_free_uid(member.scene, uid)
                && (error.entity()).is_none_or(|holder| self.stays(outline, holder))
            {
                return Err(error);
            }
        }
        Ok(())
    }

    fn check_scenes(&self) -> Result {
        let placed = self
            .members
            .iter()
            .filter_map(|m| Some((m.entity, m.scene?)));
        let scenes: HashMap<_, _> = placed.collect();
        let crosses = |part: &Part| {
            part.column == CHILD_OF && scenes.get(&part.entity) != scenes.get(&part.targets[0])
        };
        if self.parts.iter().any(crosses) {
            return Err(invalid("an entity's parent lies in another scene"));
        }
        Ok(())
    }

    fn check_trees(&self, world: &World, outline: &Outline<'_>) -> Result {
        let mut trees = HashMap::<ColumnId, Edges>::default();
        for &column in &world.registry.relationships {
            if !world.has::<Traversable>(world.registry[column].entity) {
                continue;
            }
            let tree = trees.entry(column).or_default();
            let seating = self.handles.seating.as_ref();
            for &(fixture, _) in &outline.fixtures.list {
                let target = world.target_in(column, fixture);
                if let Some(target) = target.filter(|&e| seating.is_some_and(|s| s.is_alive(e))) {
                    tree.link(fixture.slot(), target.slot());
                }
            }
        }
        for part in &self.parts {
            if let Some((tree, target)) = trees.get_mut(&part.column).zip(part.targets.first()) {
                tree.link(part.entity.slot(), target.slot());
            }
        }
        let looped = trees.iter().filter(|(_, tree)| tree.has_cycle());
        if let Some(name) = looped.map(|(&column, _)| world.column_name(column)).min() {
            return Err(invalid(format!("the `{name}` edges form a cycle")));
        }
        let depth = |member: &Member| trees[&IS_A].depth(member.entity.slot());
        if self.members.iter().any(|m| depth(m) > MAX_NESTING) {
            return Err(invalid(format!(
                "templates nest more than {MAX_NESTING} deep"
            )));
        }
        Ok(())
    }
}

/// Its errors say what is wrong with one record.
struct Builder<'a> {
    world: &'a World,
    reader: Reader,
    root: Option<Scene>,
    contents: Contents,
}

impl Builder<'_> {
    fn add(&mut self, mut record: Record<Incoming>, fate: Fate) -> Result<(), String> {
        if fate == Fate::Missing {
            let what = match &record.id {
                Id::Type(name) => record.role.describe(name),
                _ => (record.role).describe(record.name.as_deref().unwrap_or_default()),
            };
            let is_harmless = record.components.is_empty() || self.reader.skip(what.clone());
            let why = format!("it holds values of {what}, which this world lacks");
            return is_harmless.then_some(()).ok_or(why);
        }
        let (entity, is_new) = (self.resolve(&record.id), fate == Fate::Made);
        if is_new {
            self.add_link(entity, CHILD_OF, Box::new(ChildOf), &record.parent)?;
            if self.add_link(entity, IS_A, Box::new(IsA), &record.template)? {
                for name in &record.hidden {
                    let column = self.column(name)?;
                    self.contents.hidden.extend(column.map(|c| (entity, c)));
                }
            }
        }
        self.add_values(entity, &mut record)?;
        for id in &record.tags {
            if matches!(id, Id::Type(_)) {
                return Err(format!("{id} cannot be a tag"));
            }
            let tag = self.other_end(id)?;
            self.contents.tags.extend(tag.map(|tag| (entity, tag)));
        }
        if matches!(record.role, Role::Query | Role::System) {
            self.add_run(entity, &mut record)?;
        }
        let scene = record.scene.as_ref().map(|id| Scene(self.resolve(id)));
        self.contents.members.push(Member {
            entity,
            role: record.role,
            is_new,
            name: record.name.filter(|name| !name.is_empty()),
            shadowed: record.shadowed,
            uid: record.uid,
            scene: scene.or(self.root),
            disabled: record.disabled,
        });
        Ok(())
    }

    fn resolve(&self, id: &Id) -> Entity {
        self.reader.handles.resolve(id, &self.reader.types)
    }

    /// `None` for a fixture that the world lacks.
    fn other_end(&mut self, id: &Id) -> Result<Option<Entity>, String> {
        match id {
            Id::Type(name) => Ok(self.column(name)?.map(|c| self.world.registry[c].entity)),
            Id::Handle(..) => match self.reader.handles.listed.get(id) {
                Some(&entity) => Ok(Some(entity).filter(|&entity| entity != Entity::DEAD)),
                None => Err(format!("it refers to {id}, which the save does not list")),
            },
        }
    }

    /// `None` for a type that is passed over.
    fn column(&mut self, name: &str) -> Result<Option<ColumnId>, String> {
        let column = self.reader.types.named(name).map(|saved| saved.column);
        if column.is_none() && !self.reader.skip(name.into()) {
            return Err(unknown_type(name));
        }
        Ok(column)
    }

    /// Returns whether there is a target.
    fn add_link(
        &mut self,
        entity: Entity,
        column: ColumnId,
        value: Boxed,
        target: &Option<Id>,
    ) -> Result<bool, String> {
        let target = target.as_ref().map(|id| self.other_end(id));
        let target = target.transpose()?.flatten();
        self.contents.parts.extend(target.map(|target| Part {
            entity,
            column,
            value,
            targets: smallvec![target],
        }));
        Ok(target.is_some())
    }

    fn add_values(&mut self, entity: Entity, record: &mut Record<Incoming>) -> Result<(), String> {
        for (name, _) in &record.edges.0 {
            if self.column(name)?.is_some() && record.components.get(name).is_none() {
                return Err(format!("`{name}` has edges, but no entry in `components`"));
            }
        }
        for (name, Incoming { column, value }) in mem::take(&mut record.components.0) {
            let info = &self.world.registry[column];
            let ids = record.edges.get(&name).map_or(&[][..], Vec::as_slice);
            let misfit = match (&info.edges, ids.len()) {
                (None, 1..) => Some(ErrorKind::NotARelationship.to_string()),
                (Some(_), 0) => Some(ErrorKind::MissingTarget.to_string()),
                (Some(edges), 2..) if !edges.many => Some("it takes one target here".into()),
                _ if info.entity != entity && self.world.has::<Singleton>(info.entity) => {
                    Some(ErrorKind::Singleton.to_string())
                }
                _ => None,
            };
            if let Some(why) = misfit {
                return Err(format!("in `{name}`: {why}"));
            }
            let mut targets = SmallVec::new();
            for id in ids {
                targets.extend(self.other_end(id)?);
            }
            if ids.is_empty() || !targets.is_empty() {
                self.contents.parts.push(Part {
                    entity,
                    column,
                    value,
                    targets,
                });
            }
        }
        Ok(())
    }

    fn add_run(&mut self, entity: Entity, record: &mut Record<Incoming>) -> Result<(), String> {
        let clocks = record.clocks.iter().map(|clock| Progress {
            stopped: clock.stopped,
            sum: clock.sum,
            count: clock.count,
            since_tick: clock.since_tick,
        });
        let inbox = record.inbox.drain(..).map(|event| self.event(event));
        let run = Run {
            entity,
            disabled: record.disabled,
            unbuilt: record.unbuilt,
            clocks: clocks.collect(),
            inbox: inbox.collect::<Result<_, _>>()?,
        };
        self.contents.runs.push(run);
        Ok(())
    }

    fn event(&mut self, record: EventRecord<Incoming>) -> Result<WaitingEvent<Boxed>, String> {
        let last = record.last.0.into_iter();
        let mut values: Vec<_> = last.map(|(_, v)| (v.column, Some(v.value))).collect();
        for name in &record.absent {
            values.extend(self.column(name)?.map(|column| (column, None)));
        }
        Ok(WaitingEvent {
            edges: Vec::new(),
            entity: self.resolve(&record.entity),
            event: match record.event {
                EventKind::Enter => Event::Enter,
                EventKind::Exit => Event::Exit,
                EventKind::Update(index) => Event::Update(index),
            },
            values,
        })
    }
}
