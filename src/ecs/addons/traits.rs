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
    ecs::{
        Component, ErrorKind, Result, Stage, World, Write, WriteKind, world::relationship::Edges,
    },
    storage::{ColumnId, Entity},
};

pub(crate) fn install(world: &mut World) -> Result {
    declare::<Singleton>(world, singleton::check, singleton::govern)?;
    implements::install(world)?;
    declare::<MultiTarget>(world, multi_target::check, multi_target::govern)?;
    declare::<Traversable>(world, traversable::check, traversable::govern)?;
    declare::<OwnedTarget>(world, owned_target::check, owned_target::govern)?;
    world.builtin_relationship::<OneOf>()?;
    declare::<OneOf>(world, one_of::check, one_of::govern)?;
    with::install(world)
}

/// Makes `T` a built-in trait. `check` guards its writes, and `govern` follows each of them.
fn declare<T: Component + Default + Clone>(
    world: &mut World,
    check: impl Fn(&World, &Write) -> Result + Send + Sync + 'static,
    govern: impl Fn(&mut World, &Write) -> Result + Send + Sync + 'static,
) -> Result {
    world.builtin_marker::<T>()?;
    (world.component::<T>())
        .guard::<T>(check)
        .effect::<T>(Stage::After, govern);
    Ok(())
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
