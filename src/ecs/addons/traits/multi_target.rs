use super::{OwnedTarget, Traversable, refuse, relationship, require_unused};
use crate::ecs::{Result, World, Write, WriteKind};

/// The trait of a relationship that holds many targets. Its data belongs to the component, not to
/// an edge.
///
/// It cannot be added or removed while the relationship is in use, nor be combined with
/// [`Traversable`] or [`OwnedTarget`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MultiTarget;

pub(super) fn check(world: &World, write: &Write) -> Result {
    if write.kind == WriteKind::Change {
        return Ok(());
    }
    let (column, _) = relationship(world, write.entity)?;
    if world.has::<Traversable>(write.entity) || world.has::<OwnedTarget>(write.entity) {
        return refuse("a `Traversable` or `OwnedTarget` relationship has one target");
    }
    // The built-in ones that have many targets get the trait as the world is made.
    if world.registry[column].builtin && world.pipeline.is_installed() {
        return refuse("a built-in relationship keeps its number of targets");
    }
    require_unused(world, write.entity)
}

pub(super) fn govern(world: &mut World, write: &Write) -> Result {
    if world.is_alive(write.entity) {
        let (column, _) = relationship(world, write.entity)?;
        world.edges_mut(column).many = write.kind != WriteKind::Remove;
    }
    Ok(())
}
