//! Which handle each entity has after a resume, and which handles the pools give next.

use foldhash::HashSet;

use super::{
    ambient::Handles,
    document::{Role, WorldState},
    id::Id,
    invalid,
    outline::{Fate, Outline, found},
};
use crate::{
    ecs::{ErrorKind, Result, World},
    storage::{Bitset, Entities, Entity},
};

/// Memory is taken for runs of about this many slots, however few of them are used.
const RUN_LEN: u32 = 4096;
/// A save may touch this many runs, and one more for every `SLOTS_PER_RUN` slots that it lists.
const FREE_RUNS: usize = 256;
const SLOTS_PER_RUN: usize = 64;

/// The world's fixtures keep their handles, since the program holds those. Every other entity gets
/// the handle that it was saved with, unless a fixture has that slot.
///
/// Also returns each way in which that falls short of the world that was saved.
pub(super) fn plan(
    world: &World,
    outline: &Outline<'_>,
    state: &WorldState,
) -> Result<(Handles, Vec<String>)> {
    let pool = world.options.entity_pool;
    let origin = world.entities.handle(0);
    let handle = |id: &Id| match *id {
        Id::Handle(slot, generation) => origin.sibling(slot, generation),
        Id::Type(_) => Entity::DEAD,
    };
    let records = || outline.entries().filter(|e| e.0.role != Role::Component);
    let mut vacant: Vec<_> = state.vacant.iter().map(|id| (id, 0)).collect();
    vacant.extend(state.waiting.iter().map(|(id, wait)| (id, *wait)));
    vacant.sort_by_key(|entry| entry.1);
    check_slots((records().map(|(record, _)| &record.id)).chain(vacant.iter().map(|v| v.0)))?;

    let mut seating = world.entities.blank();
    for &(fixture, _) in &outline.fixtures.list {
        seating.seat(fixture);
    }
    let (mut made, mut displaced) = (Vec::new(), Vec::new());
    for (record, fate) in records() {
        let saved = handle(&record.id);
        if fate != Fate::Made {
            seating.seat_vacancy(saved, 0);
            continue;
        }
        if !seating.seat(saved) {
            displaced.push(made.len());
        }
        made.push(saved);
    }
    for (id, wait) in vacant {
        seating.seat_vacancy(handle(id), wait);
    }
    if !seating.set_floor(pool, state.first_slot) {
        return Err(invalid("its `first_slot` is not in the `entity` pool"));
    }

    let mut differences = compare_fixtures(world, outline)?;
    for index in displaced {
        let full = || ErrorKind::PoolFull(world.options.pool_name(pool).into());
        let moved = seating.reserve(pool).ok_or_else(full)?;
        seating.list(moved.slot());
        let saved = std::mem::replace(&mut made[index], moved);
        differences.push(format!("entity {saved} is now {moved}"));
    }
    let handles = Handles {
        listed: outline.pair(made)?,
        seating: Some(seating),
    };
    Ok((handles, differences))
}

fn check_slots<'a>(ids: impl Iterator<Item = &'a Id>) -> Result {
    let (mut slots, mut runs) = (HashSet::default(), Bitset::new());
    for id in ids {
        let slot = match *id {
            Id::Handle(slot, generation) if Entities::is_valid(slot, generation) => slot,
            _ => return Err(invalid(format!("no entity can have the handle {id}"))),
        };
        if !slots.insert(slot) {
            return Err(invalid(format!("slot {slot} is listed twice")));
        }
        runs.insert(slot / RUN_LEN);
    }
    if runs.len() > FREE_RUNS + slots.len() / SLOTS_PER_RUN {
        return Err(invalid("its slots are spread too thinly to be resumed"));
    }
    Ok(())
}

/// Fails if the world lacks a scene that only the program can make.
fn compare_fixtures(world: &World, outline: &Outline<'_>) -> Result<Vec<String>> {
    let missing = outline.entries().filter(|entry| entry.1 == Fate::Missing);
    let scenes_with_code: HashSet<_> = missing.filter_map(|(r, _)| r.scene.as_ref()).collect();
    let mut differences = Vec::new();
    for (record, fate) in outline.entries() {
        let what = || (record.role).describe(record.name.as_deref().unwrap_or_default());
        match fate {
            _ if record.role == Role::Component => {}
            Fate::Made if scenes_with_code.contains(&record.id) => {
                let why = "which this world lacks; set it up with its systems first";
                return Err(invalid(format!("it was made in {}, {why}", what())));
            }
            Fate::Missing => differences.push(format!("the world lacks {}", what())),
            Fate::Found(entity) if Id::of(entity) != record.id => {
                differences.push(format!("{} was {} and is {entity}", what(), record.id));
            }
            Fate::Made | Fate::Found(_) => {}
        }
    }
    let paired: HashSet<_> = outline.fates.iter().copied().filter_map(found).collect();
    for &(entity, role) in &outline.fixtures.list {
        if role != Role::Component && !paired.contains(&entity) {
            let name = world.saved_name(entity, role, &outline.types);
            let what = role.describe(name.unwrap_or_default());
            differences.push(format!("the save lacks {what}"));
        }
    }
    Ok(differences)
}
