//! The first pass over a save: which entities it lists, and which of them the world has.

use std::{collections::VecDeque, rc::Rc};

use foldhash::HashMap;
use serde::de::IgnoredAny;

use super::{
    MAX_NESTING,
    codec::{Source, require_version},
    document::{Document, Record, Role, WorldState},
    fixtures::Fixtures,
    id::Id,
    invalid,
    types::Types,
};
use crate::{
    ecs::{Result, World},
    storage::Entity,
};

/// What becomes of an entity that a save lists.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Made,
    /// It is this fixture of the world.
    Found(Entity),
    /// It is a fixture that the world lacks.
    Missing,
}

pub(super) struct Outline<'a> {
    pub source: Source<'a>,
    pub types: Rc<Types>,
    pub fixtures: Fixtures,
    pub records: Vec<Record<IgnoredAny>>,
    /// For each record.
    pub fates: Vec<Fate>,
    pub state: Option<WorldState>,
}

impl<'a> Outline<'a> {
    pub fn read(world: &World, bytes: &'a [u8]) -> Result<Self> {
        let source = Source::open(bytes)?;
        let document: Document<IgnoredAny> = source.parse().or_else(|why| {
            source.version().map(require_version).transpose()?;
            Err(invalid(why))
        })?;
        require_version(document.version)?;
        let mut outline = Self {
            source,
            types: Rc::new(Types::of(world).map_err(invalid)?),
            fixtures: Fixtures::of(world),
            fates: vec![Fate::Missing; document.entities.len()],
            records: document.entities,
            state: document.world,
        };
        outline.decide_fates(world)?;
        Ok(outline)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Record<IgnoredAny>, Fate)> {
        self.records.iter().zip(self.fates.iter().copied())
    }

    /// Fixtures that are alike in role, name and scene are paired in the order they were made.
    fn decide_fates(&mut self, world: &World) -> Result {
        let mut unpaired = HashMap::<_, VecDeque<_>>::default();
        for &(entity, role) in &self.fixtures.list {
            let name = world.saved_name(entity, role, &self.types);
            let scene = world.scene_of(entity).map(|scene| scene.0);
            let key = (role, name.unwrap_or_default(), scene);
            unpaired.entry(key).or_default().push_back(entity);
        }
        // Each scene's fate, and how many scenes its members lie in.
        let mut scenes = HashMap::<&Id, (Fate, u32)>::default();
        let mut order: Vec<_> = (0..self.records.len()).collect();
        order.sort_by_key(|&index| self.records[index].role != Role::Scene);
        for index in order {
            let Record { id, role, name, .. } = &self.records[index];
            let (around, depth) = match &self.records[index].scene {
                Some(scene) => (scenes.get(scene).map(|&(fate, depth)| (Some(fate), depth)))
                    .ok_or_else(|| invalid(format!("{id} lies in {scene}, which is no scene")))?,
                None => (None, 0),
            };
            if depth > MAX_NESTING {
                return Err(invalid(format!("scenes nest more than {MAX_NESTING} deep")));
            }
            let fixture = match (id, *role) {
                (Id::Type(name), Role::Component) => self.types.named(name).map(|t| t.entity),
                (Id::Type(_), _) | (_, Role::Component) => {
                    return Err(invalid(format!(
                        "{id} has the wrong kind of id for its role"
                    )));
                }
                _ if *role == Role::Entity || around == Some(Fate::Made) => None,
                _ => {
                    let name = name.as_deref().unwrap_or_default();
                    let key = (*role, name, around.and_then(found));
                    unpaired.get_mut(&key).and_then(VecDeque::pop_front)
                }
            };
            self.fates[index] = match fixture {
                Some(entity) => Fate::Found(entity),
                None if role.needs_code() => Fate::Missing,
                None => Fate::Made,
            };
            if *role == Role::Scene {
                scenes.insert(id, (self.fates[index], depth + 1));
            }
        }
        Ok(())
    }

    /// Pairs each id with its entity. `made` has one for each record that is to be made.
    pub fn pair(&self, made: impl IntoIterator<Item = Entity>) -> Result<HashMap<Id, Entity>> {
        let mut made = made.into_iter();
        let mut listed = HashMap::default();
        listed.reserve(self.records.len());
        for (record, fate) in self.entries() {
            let entity = match fate {
                Fate::Made => made.next(),
                fate => found(fate),
            };
            if (listed.insert(record.id.clone(), entity.unwrap_or(Entity::DEAD))).is_some() {
                return Err(invalid(format!("{} is listed twice", record.id)));
            }
        }
        Ok(listed)
    }
}

pub(super) fn found(fate: Fate) -> Option<Entity> {
    match fate {
        Fate::Found(entity) => Some(entity),
        Fate::Made | Fate::Missing => None,
    }
}
