//! The built-in traits: components that govern the component whose entity they are put on.
//!
//! Each is a guard and an effect on its own column, which install rules on the column that they
//! land on. A component with no trait has no rules, and its writes pay nothing for them.

mod exclusive;
mod implements;
mod multi_target;
mod one_of;
mod owned_target;
mod singleton;
mod traversable;
mod with;

pub use implements::Implements;
pub(crate) use implements::{Alias, Aliases};
pub use multi_target::MultiTarget;
pub use one_of::OneOf;
pub use owned_target::OwnedTarget;
pub use singleton::Singleton;
pub use traversable::Traversable;
pub use with::{Requires, With};

use crate::{
    ecs::{ErrorKind, Result, World, Write, WriteKind, world::relationship::Edges},
    storage::{ColumnId, Entity},
};

pub(crate) fn install(world: &mut World) -> Result {
    singleton::install(world)?;
    implements::install(world)?;
    multi_target::install(world)?;
    traversable::install(world)?;
    owned_target::install(world)?;
    one_of::install(world)?;
    with::install(world)
}

fn refuse<T>(why: &'static str) -> Result<T> {
    Err(ErrorKind::TraitRefused(why).into())
}

/// The relationship that `component` stands for.
fn relationship(world: &World, component: Entity) -> Result<(ColumnId, &Edges)> {
    let column = world.lookup(component.into());
    let edges = column.and_then(|column| Some((column, world.registry[column].edges.as_deref()?)));
    edges.ok_or_else(|| ErrorKind::NotARelationship.into())
}

fn require_unused(world: &World, component: Entity) -> Result {
    match world.usage_count(component) {
        0 => Ok(()),
        _ => Err(ErrorKind::InUse.into()),
    }
}

/// Whether the write is the arrival of a trait that can never be taken away.
fn arrives_for_good(write: &Write) -> Result<bool> {
    match write.kind {
        WriteKind::Remove => refuse("it cannot be removed"),
        kind => Ok(kind == WriteKind::Add),
    }
}
