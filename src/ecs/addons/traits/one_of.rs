use super::{refuse, relationship, require_unused};
use crate::{
    ecs::{ComponentMut, ErrorKind, Relationship, Result, World, Write, WriteKind},
    storage::Entity,
};

/// The trait of a relationship whose targets must be children of one entity, which is this trait's
/// own target.
///
/// It is refused if the relationship is in use, and cannot be changed or removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OneOf;

impl Relationship for OneOf {}

impl<R: Relationship> ComponentMut<'_, R> {
    /// Adds the [`OneOf`] trait: only children of `parent` can be targets.
    #[track_caller]
    pub fn one_of(self, parent: Entity) -> Self {
        self.world.add_target::<OneOf>(self.id(), parent);
        self
    }
}

pub(super) fn check(world: &World, write: &Write) -> Result {
    if write.edge.old.is_some() {
        return refuse("`OneOf` cannot be changed or removed");
    }
    if write.kind == WriteKind::Add {
        relationship(world, write.entity)?;
        require_unused(world, write.entity)?;
    }
    Ok(())
}

pub(super) fn govern(world: &mut World, write: &Write) -> Result {
    if write.kind == WriteKind::Add {
        world
            .component_by_key(write.entity)
            .guard::<OneOf>(require_listed);
    }
    Ok(())
}

fn require_listed(world: &World, write: &Write) -> Result {
    let list = world.target::<OneOf>(write.component);
    match write.edge.new {
        Some(new) if list.is_none() || world.parent(new) != list => {
            Err(ErrorKind::NotOneOf(new).into())
        }
        _ => Ok(()),
    }
}
