use super::{arrives_for_good, refuse, relationship};
use crate::ecs::{ErrorKind, Result, World, Write, WriteKind};

/// The trait of a one-target relationship that forms trees: an edge that would close a cycle is an
/// error, each entity has a [depth](World::depth), and queries can `cascade` along it.
///
/// It cannot be removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traversable;

pub(super) fn check(world: &World, write: &Write) -> Result {
    if !arrives_for_good(write)? {
        return Ok(());
    }
    let (column, edges) = relationship(world, write.entity)?;
    if edges.many {
        return refuse("a many-target relationship cannot be `Traversable`");
    }
    if edges.has_cycle() {
        return Err(world.value_error(ErrorKind::Cycle, write.entity, column));
    }
    Ok(())
}

pub(super) fn govern(world: &mut World, write: &Write) -> Result {
    if write.kind == WriteKind::Add {
        world
            .component_by_key(write.entity)
            .guard::<Traversable>(refuse_cycle);
    }
    Ok(())
}

fn refuse_cycle(world: &World, write: &Write) -> Result {
    let edges = world.edges(write.column);
    match write.edge.new {
        Some(new) if edges.would_cycle(write.entity.slot(), new.slot()) => {
            Err(ErrorKind::Cycle.into())
        }
        _ => Ok(()),
    }
}
