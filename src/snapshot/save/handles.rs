//! Which handle each entity of a save gets, and which handles the pools give after a resume.

use std::{rc::Rc, sync::Arc};

use super::{
    document::{Role, WorldState},
    id::Id,
    invalid,
    matching::{Match, Matcher, Matches},
    parse::{Index, Save},
    types::Types,
};
use crate::{
    ecs::{ErrorKind, Result},
    storage::{Bitset, Entities, Entity, EntityKind, Span},
};

/// Memory is taken for pages of about this many slots, however few of them are used.
const PAGE_LEN: u32 = 4096;
/// A save may touch this many pages, and one more for every `SLOTS_PER_PAGE` slots that it lists.
const FREE_PAGES: usize = 256;
const SLOTS_PER_PAGE: usize = 64;

/// What each id of a save becomes.
pub(super) struct Handles {
    pub types: Rc<Types>,
    index: Arc<Index>,
    /// For each entry. Dead for one that the world lacks.
    pub entities: Vec<Entity>,
    /// In a resume, the allocator that the world will have.
    pub allocator: Option<Entities>,
}

impl Handles {
    /// `made` has a handle for each entry that is new.
    pub fn for_load(matcher: Matcher<'_>, matches: &Matches, made: &[Entity]) -> Self {
        let mut made = made.iter().copied();
        let entities = matches.entries.iter().map(|matched| match *matched {
            Match::New => made.next().unwrap_or_default(),
            Match::Fixture(entity) => entity,
            _ => Entity::DEAD,
        });
        Self {
            types: matcher.types.clone(),
            index: matcher.save.index.clone(),
            entities: entities.collect(),
            allocator: None,
        }
    }

    /// What the world has already keeps its handle, since the program holds that. Every other
    /// entity gets the handle that it was saved with, unless that is taken.
    ///
    /// Adds to the differences each handle that is not the saved one.
    pub fn for_resume(
        matcher: Matcher<'_>,
        state: &WorldState,
        matches: &mut Matches,
    ) -> Result<Self> {
        let (world, save, types) = (matcher.world, matcher.save, matcher.types);
        let vacant = vacant_slots(save, state)?;
        let mut allocator = world.allocator().blank(vacant_spans(state)?);
        for entity in matcher.staying(matches) {
            allocator.insert(entity);
        }
        let mut entities = place_entries(matcher, matches, &mut allocator);

        for &(id, wait) in &vacant {
            allocator.spend(types.entity_of(id), wait);
        }
        for (entry, &entity) in save.entries.iter().zip(&entities) {
            if entry.role() != Role::Component && entry.id != Id::of(entity) {
                allocator.spend(types.entity_of(&entry.id), 0);
            }
        }
        for &entity in &matches.destroyed {
            if !allocator.is_spent(entity) {
                allocator.spend(entity, 0);
            }
        }
        let pool = world.options().entity_pool;
        if !allocator.set_floor(pool, state.first_slot) {
            return Err(invalid("its `first_slot` is not in the `entity` pool"));
        }
        for kind in &state.kinds {
            allocator.restore_kind(pool, EntityKind(kind.hash), &kind.blocks, &kind.counted);
        }

        let mut moved = 0;
        for ((entry, entity), &matched) in
            save.entries.iter().zip(&mut entities).zip(&matches.entries)
        {
            if matched.is_restored() && *entity == Entity::DEAD {
                let full = || ErrorKind::PoolFull(world.options().pool_name(pool).into());
                *entity = allocator.spawn_in(pool).ok_or_else(full)?;
                (matches.differences).push(format!("entity {} is now {entity}", entry.id));
                if let Match::SetUp(old) = matched
                    && old != Entity::DEAD
                {
                    let what = entry.describe();
                    (matches.differences).push(format!(
                        "set-up's handle {old} to {what} is dead, as its slot is taken"
                    ));
                }
            } else if matched.is_restored() && entry.id != Id::of(*entity) {
                moved += 1;
            }
        }
        if moved > 0 {
            (matches.differences).push(format!(
                "{moved} of the entities that set-up made have other handles"
            ));
        }
        Ok(Self {
            types: types.clone(),
            index: save.index.clone(),
            entities,
            allocator: Some(allocator),
        })
    }

    /// `None` if the save does not list the entity. Dead if the world lacks it.
    pub fn listed(&self, id: &Id) -> Option<Entity> {
        Some(self.entities[self.index.get(id)?])
    }

    pub fn resolve(&self, id: &Id) -> Entity {
        self.listed(id).unwrap_or_else(|| {
            let entity = self.types.entity_of(id);
            // A dead handle stays what it was, provided that it stays dead.
            let is_spent = || self.allocator.as_ref().is_some_and(|a| a.is_spent(entity));
            if matches!(id, Id::Type(_)) || is_spent() {
                entity
            } else {
                Entity::DEAD
            }
        })
    }
}

/// Gives each entry the handle that it should have. One whose slot is taken is left dead.
fn place_entries(matcher: Matcher<'_>, matches: &Matches, allocator: &mut Entities) -> Vec<Entity> {
    let Matcher {
        world, save, types, ..
    } = matcher;
    let known = matches.entries.iter().map(|matched| match *matched {
        Match::Fixture(entity) | Match::LeftOut(entity) => entity,
        Match::SetUp(entity) if world.is_alive(entity) && allocator.insert(entity) => entity,
        _ => Entity::DEAD,
    });
    let mut entities: Vec<_> = known.collect();
    for (entity, matched) in entities.iter_mut().zip(&matches.entries) {
        if let Match::SetUp(dead) = *matched
            && dead != Entity::DEAD
            && allocator.insert(dead)
        {
            *entity = dead;
        }
    }
    // A closure may hold the handle of a destroyed entity, which must not come to mean another.
    let is_in_the_way = |destroyed: &Entity| {
        let (generation, index) = save.index.at(destroyed.slot())?;
        (generation <= destroyed.generation()).then_some(index as u32)
    };
    let in_the_way: Bitset = matches.destroyed.iter().filter_map(is_in_the_way).collect();
    for (index, entry) in save.entries.iter().enumerate() {
        let saved = types.entity_of(&entry.id);
        if matches.entries[index].is_restored()
            && entities[index] == Entity::DEAD
            && !in_the_way.contains(index as u32)
            && allocator.insert(saved)
        {
            entities[index] = saved;
        }
    }
    entities
}

fn vacant_spans(state: &WorldState) -> Result<Vec<Span>> {
    let spans: Vec<_> = state.generations.iter().copied().map(Span::from).collect();
    if !Span::are_valid(&spans) {
        return Err(invalid("its `generations` overlap or are out of range"));
    }
    Ok(spans)
}

/// The empty slots that the save lists one by one, by the frames that each has yet to wait.
fn vacant_slots<'a>(save: &Save<'_>, state: &'a WorldState) -> Result<Vec<(&'a Id, u32)>> {
    let mut vacant: Vec<_> = state.vacant.iter().map(|id| (id, 0)).collect();
    vacant.extend(state.waiting.iter().map(|(id, wait)| (id, *wait)));
    vacant.sort_by_key(|entry| entry.1);

    let (mut slots, mut pages) = (foldhash::HashSet::default(), Bitset::new());
    for &(id, _) in &vacant {
        let slot = match *id {
            Id::Handle(slot, generation) if Entities::is_valid(slot, generation) => slot,
            _ => return Err(invalid(format!("no entity can have the handle {id}"))),
        };
        if save.index.at(slot).is_some() || !slots.insert(slot) {
            return Err(invalid(format!("slot {slot} is listed twice")));
        }
        pages.insert(slot / PAGE_LEN);
    }
    for entry in &save.entries {
        if let Id::Handle(slot, _) = entry.id {
            pages.insert(slot / PAGE_LEN);
        }
    }
    // The slots that the spans cover have been used too, by a game that was once that large.
    let spans = state.generations.iter();
    let covered = spans.map(|&(first, last, _)| last.saturating_sub(first) as usize);
    let used = slots.len() + save.entries.len() + covered.sum::<usize>();
    if pages.len() > FREE_PAGES + used / SLOTS_PER_PAGE {
        return Err(invalid("its slots are spread too thinly to be resumed"));
    }
    Ok(vacant)
}
