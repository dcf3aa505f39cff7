use super::{arrives_for_good, refuse, relationship};
use crate::ecs::{ErrorKind, Result, Stage, World, Write, WriteKind, world::builtins::CHILD_OF};

/// The trait of a one-target relationship whose source owns its target.
///
/// The target becomes the source's child, and is destroyed when it is displaced, when the
/// relationship is removed and when the source dies. Adding the relationship with no target makes
/// one. The trait cannot be removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OwnedTarget;

pub(super) fn check(world: &World, write: &Write) -> Result {
    if !arrives_for_good(write)? {
        return Ok(());
    }
    let (column, edges) = relationship(world, write.entity)?;
    if edges.many || world.registry[column].builtin {
        return refuse("a many-target or built-in relationship cannot own its target");
    }
    Ok(())
}

pub(super) fn govern(world: &mut World, write: &Write) -> Result {
    if write.kind == WriteKind::Add {
        let (column, _) = relationship(world, write.entity)?;
        world.edges_mut(column).makes_targets = true;
        (world.component_by_key(write.entity))
            .guard::<OwnedTarget>(can_adopt)
            .effect::<OwnedTarget>(Stage::After, adopt_and_release);
    }
    Ok(())
}

fn can_adopt(world: &World, write: &Write) -> Result {
    let hierarchy = world.edges(CHILD_OF);
    match write.edge.new {
        Some(new) if hierarchy.would_cycle(new.slot(), write.entity.slot()) => {
            Err(ErrorKind::Cycle.into())
        }
        Some(new)
            if world.scene_of(new) != world.scene_of(write.entity)
                && !world.can_change_scene(new) =>
        {
            Err(ErrorKind::AcrossScenes.into())
        }
        _ => Ok(()),
    }
}

fn adopt_and_release(world: &mut World, write: &Write) -> Result {
    // Adopting comes first, in case the new target lies below the old one.
    let adopted = (write.edge.new).map_or(Ok(()), |new| {
        world.change_scene(new, world.scene_of(write.entity));
        world.apply_parent(new, write.entity)
    });
    match write.edge.old {
        // A chain of owners is then torn down by a loop, not by recursion.
        Some(old) if world.is_dying(write.entity) => world.destroy_afterwards(old),
        Some(old) => world.apply_destroy(old)?,
        None => {}
    }
    adopted
}
