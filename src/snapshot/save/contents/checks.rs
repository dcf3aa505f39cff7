//! The rules of a world that concern several entities at once, and that a save must not break.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Contents, Placed};
use crate::{
    ecs::{Result, Traversable, host::IS_A},
    snapshot::save::{MAX_NESTING, invalid, matching::Matcher},
    storage::{ColumnId, Depths, Entity, Store},
};

pub(super) fn check(matcher: Matcher<'_>, placed: &Placed<'_>, contents: &Contents) -> Result {
    check_uids(matcher, placed)?;
    check_scenes(placed)?;
    check_trees(matcher, placed, contents)
}

fn check_uids(matcher: Matcher<'_>, placed: &Placed<'_>) -> Result {
    let stays = |holder: Entity| {
        placed.handles.allocator.is_none()
            || matcher.fixtures.contains(holder)
            || placed.matches.spared.contains(holder.slot())
    };
    let mut taken = HashSet::default();
    for (scene, uid) in placed.members().filter_map(|m| Some((m.scene, m.uid?))) {
        if !taken.insert((scene, uid)) {
            return Err(invalid(format!("two entities have the UID `{uid}`")));
        }
        if let Err(error) = matcher.world.require_free_uid(scene, uid)
            && error.entity().is_none_or(stays)
        {
            return Err(error);
        }
    }
    Ok(())
}

fn check_scenes(Placed { save, .. }: &Placed<'_>) -> Result {
    for entry in &save.entries {
        let parent = entry.parent.as_ref().and_then(|id| save.index.get(id));
        if parent.is_some_and(|parent| save.entries[parent].scene != entry.scene) {
            return Err(entry.blame("its parent lies in another scene"));
        }
    }
    Ok(())
}

fn check_trees(matcher: Matcher<'_>, placed: &Placed<'_>, contents: &Contents) -> Result {
    let world = matcher.world;
    let is_tree = |column: &ColumnId| world.has::<Traversable>(world.info(*column).entity);
    let columns = world.relationship_columns().iter().copied().filter(is_tree);
    let mut trees: BTreeMap<_, _> = columns.map(|column| (column, Store::new())).collect();
    // The edges of the entities that a resume leaves in place can close a cycle too.
    if let Some(allocator) = &placed.handles.allocator {
        for entity in matcher.staying(&placed.matches) {
            for (&column, tree) in &mut trees {
                if let Some(target) = world.target_in(column, entity)
                    && allocator.is_alive(target)
                {
                    tree.insert(entity.slot(), target.slot());
                }
            }
        }
    }
    for part in &contents.batch.parts {
        if let Some(&target) = part.targets.first()
            && let Some(tree) = trees.get_mut(&part.column)
        {
            tree.insert(part.entity.slot(), target.slot());
        }
    }
    for (column, tree) in trees {
        let name = world.column_name(column);
        let cycle = || invalid(format!("the `{name}` edges form a cycle"));
        if Depths::height(&tree).ok_or_else(cycle)? > MAX_NESTING && column == IS_A {
            return Err(invalid(format!(
                "templates nest more than {MAX_NESTING} deep"
            )));
        }
    }
    Ok(())
}
