//! The rules of a world that concern several entities at once, and that a save must not break.

use foldhash::{HashMap, HashSet};

use super::{Contents, Placed};
use crate::{
    ecs::{Result, Traversable, host::IS_A},
    snapshot::save::{MAX_NESTING, invalid, matching::Matcher},
    storage::{ColumnId, Entity, Paged},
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
    let mut trees: HashMap<_, _> = columns.map(|column| (column, Tree::default())).collect();
    // The edges of the entities that a resume leaves in place can close a cycle too.
    if let Some(allocator) = &placed.handles.allocator {
        for entity in matcher.staying(&placed.matches) {
            for (&column, tree) in &mut trees {
                let target = world.target_in(column, entity);
                tree.link(entity, target.filter(|&target| allocator.is_alive(target)));
            }
        }
    }
    for part in &contents.batch.parts {
        if let Some(&target) = part.targets.first()
            && let Some(tree) = trees.get_mut(&part.column)
        {
            tree.link(part.entity, Some(target));
        }
    }
    let mut trees: Vec<_> = trees.into_iter().collect();
    trees.sort_by_key(|tree| tree.0);
    for (column, tree) in trees {
        let name = world.column_name(column);
        let cycle = || invalid(format!("the `{name}` edges form a cycle"));
        if tree.height().ok_or_else(cycle)? > MAX_NESTING && column == IS_A {
            return Err(invalid(format!(
                "templates nest more than {MAX_NESTING} deep"
            )));
        }
    }
    Ok(())
}

/// The edges of a one-target relationship, by slot.
#[derive(Default)]
struct Tree {
    sources: Vec<u32>,
    /// Zero for a root, since no entity has that slot.
    targets: Paged<u32>,
}

impl Tree {
    fn link(&mut self, source: Entity, target: Option<Entity>) {
        if let Some(target) = target {
            self.sources.push(source.slot());
            *self.targets.get_mut(source.slot()) = target.slot();
        }
    }

    /// The number of edges on the longest way up. `None` if there is a cycle.
    fn height(&self) -> Option<u32> {
        const CLIMBING: u32 = u32::MAX;
        // Zero until a source has been reached.
        let mut depths = Paged::<u32>::default();
        let (mut path, mut height) = (Vec::new(), 0);
        for &source in &self.sources {
            let mut slot = source;
            while self.targets.get(slot) != 0 && depths.get(slot) == 0 {
                *depths.get_mut(slot) = CLIMBING;
                path.push(slot);
                slot = self.targets.get(slot);
            }
            let mut depth = Some(depths.get(slot)).filter(|&depth| depth != CLIMBING)?;
            while let Some(below) = path.pop() {
                depth += 1;
                *depths.get_mut(below) = depth;
            }
            height = height.max(depth);
        }
        Some(height)
    }
}
