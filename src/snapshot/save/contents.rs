//! A save's values and edges in the world's terms, checked against its rules.

mod checks;
mod progress;

use std::{collections::BTreeSet, rc::Rc};

use smallvec::{SmallVec, smallvec};

use super::{
    LoadOptions,
    context::Context,
    document::Role,
    handles::Handles,
    id::Id,
    matching::{Match, Matcher, Matches},
    parse::{Entry, RawValue, Save},
    types::{SavedType, Types},
    value::Scratch,
};
use crate::{
    ecs::{
        ChildOf, ErrorKind, IsA, Result, Scene, Singleton, World,
        host::{Batch, Boxed, BoxedComponent, CHILD_OF, IS_A, Labels, QueryProgress},
    },
    storage::{ColumnId, Entity},
};

#[derive(Default)]
pub(super) struct Contents {
    pub batch: Batch,
    pub progress: Vec<QueryProgress<Boxed>>,
    pub skipped: BTreeSet<String>,
    /// What could not be given back, because the world lacks its other end.
    pub differences: BTreeSet<String>,
}

/// A save, with a handle for each of its entities.
pub(super) struct Placed<'a> {
    pub save: &'a Save<'a>,
    pub matches: Matches,
    pub handles: Rc<Handles>,
    pub options: LoadOptions,
    /// What the save has in its root goes here.
    pub root: Option<Scene>,
}

impl<'a> Placed<'a> {
    /// The entities that are to be made or restored. Scenes come first, each after the one around it.
    pub fn members(&self) -> impl Iterator<Item = Labels<'a>> {
        let all = self.save.scenes_first();
        let restored = all.filter(|&(index, _)| self.matches.entries[index].is_restored());
        let scene = |id: &Id| Scene(self.handles.resolve(id));
        restored.map(move |(index, entry)| Labels {
            entity: self.handles.entities[index],
            name: entry.name(),
            is_shadowed: entry.details().shadowed,
            pause: entry.pause(),
            scene: entry.scene.as_ref().map(scene).or(self.root),
            uid: (entry.details().uid.as_deref()).filter(|_| !self.options.drops_uids),
        })
    }

    /// Each entry with its handle, and with what it is in the world.
    pub fn entries(&self) -> impl Iterator<Item = (&'a Entry, Entity, Match)> {
        let handles = self.handles.entities.iter().zip(&self.matches.entries);
        let all = self.save.entries.iter().zip(handles);
        all.map(|(entry, (&entity, &matched))| (entry, entity, matched))
    }
}

impl Contents {
    pub fn read(matcher: Matcher<'_>, placed: &Placed<'_>) -> Result<Self> {
        let (world, types, save) = (matcher.world, &**matcher.types, placed.save);
        let is_singleton = |saved: &SavedType| world.has::<Singleton>(saved.entity);
        let value_types = save.type_names.iter().map(|name| types.named(name));
        let value_types = value_types.map(|saved| (saved, saved.is_some_and(is_singleton)));
        let mut decoder = Decoder {
            world,
            types,
            placed,
            contents: Self::default(),
            scratch: Scratch::default(),
            value_types: value_types.collect(),
        };
        decoder.contents.batch.parts.reserve(save.part_count());
        Context::Reading(placed.handles.clone()).run(|| {
            placed.entries().try_for_each(|(entry, entity, matched)| {
                (decoder.add(entry, entity, matched)).map_err(|why| entry.blame(why))
            })
        })?;
        checks::check(matcher, placed, &decoder.contents)?;
        Ok(decoder.contents)
    }
}

/// Its errors say what is wrong with one entry.
struct Decoder<'a> {
    world: &'a World,
    types: &'a Types,
    placed: &'a Placed<'a>,
    contents: Contents,
    scratch: Scratch,
    /// For each of the save's types, the world's, and whether that is a singleton.
    value_types: Vec<(Option<&'a SavedType>, bool)>,
}

impl Decoder<'_> {
    fn add(&mut self, entry: &Entry, entity: Entity, matched: Match) -> Result<(), String> {
        let details = entry.details();
        match matched {
            Match::LeftOut(_) => return Ok(()),
            Match::Missing if self.placed.save.values_of(entry).is_empty() => return Ok(()),
            Match::Missing => {
                let why = |what: &str| format!("it holds values of {what}, which this world lacks");
                return self.skip(&entry.describe(), why);
            }
            Match::Fixture(_) => {}
            Match::New | Match::SetUp(_) => {
                self.add_link(entity, CHILD_OF, Box::new(ChildOf), entry.parent.as_ref())?;
                if self.add_link(entity, IS_A, Box::new(IsA), details.template.as_ref())? {
                    for name in &details.hidden {
                        let hidden = self.column(name)?.map(|column| (entity, column));
                        self.contents.batch.hidden.extend(hidden);
                    }
                }
            }
        }
        self.add_values(entity, entry)?;
        for id in &details.tags {
            if matches!(id, Id::Type(_)) {
                return Err(format!("{id} cannot be a tag"));
            }
            let tag = self.other_end(id)?.map(|tag| (entity, tag));
            self.contents.batch.tags.extend(tag);
        }
        if matches!(details.role, Role::Query | Role::System) {
            self.add_progress(entity, entry)?;
        }
        Ok(())
    }

    /// Passes over something that the world does not know, or fails if the options forbid that.
    fn skip(&mut self, what: &str, why: impl FnOnce(&str) -> String) -> Result<(), String> {
        if !self.placed.options.skips_unknown {
            return Err(why(what));
        }
        self.contents.skipped.insert(what.into());
        Ok(())
    }

    /// `None` for a fixture, or an entity that is no part of saves, which the world lacks.
    fn other_end(&mut self, id: &Id) -> Result<Option<Entity>, String> {
        if let Id::Type(name) = id {
            return Ok(self.column(name)?.map(|c| self.world.info(c).entity));
        }
        let unlisted = || format!("it refers to {id}, which the save does not list");
        let entity = self.placed.handles.listed(id).ok_or_else(unlisted)?;
        if entity == Entity::DEAD {
            let what = format!("the edges to {id} are dropped, as this world lacks it");
            self.contents.differences.insert(what);
        }
        Ok(Some(entity).filter(|&entity| entity != Entity::DEAD))
    }

    /// `None` for a type that is passed over.
    fn column(&mut self, name: &str) -> Result<Option<ColumnId>, String> {
        let saved = self.types.named(name);
        if saved.is_none() {
            self.skip(name, |name| format!("no type is registered as `{name}`"))?;
        }
        Ok(saved.map(|saved| saved.column))
    }

    /// `None` for a type that is passed over.
    fn decode(
        &mut self,
        name: &str,
        saved: Option<&SavedType>,
        raw: &RawValue,
    ) -> Result<Option<(ColumnId, Boxed)>, String> {
        let save = self.placed.save;
        let Some(saved) = saved else {
            return (self.column(name).map(|_| None)).map_err(|why| why + &save.place(raw, None));
        };
        let mut unknown = Vec::new();
        let value = (saved.codec.read)(save.encoded(raw), &mut self.scratch, &mut unknown);
        let value = value.map_err(|error| {
            let place = save.place(raw, error.offset);
            format!("in `{name}`: {}{place}", error.message)
        })?;
        for path in unknown {
            let why = |field: &str| format!("unknown field `{field}`{}", save.place(raw, None));
            self.skip(&format!("{name}{path}"), why)?;
        }
        let loss = saved.codec.loss.as_ref().and_then(|loss| loss(&*value));
        self.contents.differences.extend(loss);
        Ok(Some((saved.column, value)))
    }

    /// Returns whether there is a target.
    fn add_link(
        &mut self,
        entity: Entity,
        column: ColumnId,
        value: Boxed,
        target: Option<&Id>,
    ) -> Result<bool, String> {
        let target = target.map(|id| self.other_end(id)).transpose()?.flatten();
        let parts = &mut self.contents.batch.parts;
        parts.extend(target.map(|target| BoxedComponent {
            entity,
            column,
            value,
            targets: smallvec![target],
        }));
        Ok(target.is_some())
    }

    fn add_values(&mut self, entity: Entity, entry: &Entry) -> Result<(), String> {
        let (values, edges) = (self.placed.save.values_of(entry), &entry.details().edges);
        let names = &self.placed.save.type_names;
        for &(index, ref raw) in values {
            let (name, (saved, is_singleton)) =
                (&names[index as usize], self.value_types[index as usize]);
            let Some((column, value)) = self.decode(name, saved, raw)? else {
                continue;
            };
            let info = self.world.info(column);
            let ids = edges.get(name).map_or(&[][..], Vec::as_slice);
            let misfit = match (info.is_relationship(), ids.len()) {
                (false, 1..) => Some(ErrorKind::NotARelationship.to_string()),
                (true, 0) => Some(ErrorKind::MissingTarget.to_string()),
                (true, 2..) if !info.has_many_targets() => Some("it takes one target here".into()),
                _ if info.entity != entity && is_singleton => {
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
                self.contents.batch.parts.push(BoxedComponent {
                    entity,
                    column,
                    value,
                    targets,
                });
            }
        }
        for (name, _) in &edges.0 {
            if self.column(name)?.is_some()
                && values.iter().all(|value| names[value.0 as usize] != *name)
            {
                return Err(format!("`{name}` has edges, but no entry in `components`"));
            }
        }
        Ok(())
    }
}
