//! Components that bring others along.

use smallvec::SmallVec;

use super::{MultiTarget, refuse, relationship, require_unused};
use crate::{
    ecs::{
        Component, ComponentMut, ErrorKind, Key, Relationship, Result, Stage, World, Write,
        WriteKind, world::write::WriteMode,
    },
    storage::Entity,
};

/// The trait of a component that brings others, its targets, along: adding it adds them where they
/// are missing, and a relationship gives them its own targets. Removing it leaves them.
///
/// It must be declared before the component is used, and cannot be undone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct With;

impl Relationship for With {}

/// Like [`With`] for plain components, but removing the component from a live entity also removes
/// what it brought, unless another component there brings that too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requires;

impl Relationship for Requires {}

impl<C: ?Sized> ComponentMut<'_, C> {
    /// Adds the [`With`] trait for `T`. If this is a relationship, `T` must be declared one already.
    #[track_caller]
    pub fn with<T: Component + Default>(self) -> Self {
        let brought = self.world.component::<T>().defaultable().id();
        self.world.add_target::<With>(self.id(), brought);
        self
    }

    /// Adds the [`Requires`] trait for `T`.
    #[track_caller]
    pub fn requires<T: Component + Default>(self) -> Self {
        let brought = self.world.component::<T>().defaultable().id();
        self.world.add_target::<Requires>(self.id(), brought);
        self
    }
}

impl World {
    /// The components that one brings along directly, through [`With`] or [`Requires`].
    pub(crate) fn brought_by(&self, component: Entity) -> impl Iterator<Item = Entity> {
        (self.targets::<With>(component)).chain(self.targets::<Requires>(component))
    }

    /// Whether the entity has a component that brings this one, through [`With`] or [`Requires`].
    pub fn is_brought_on(&self, entity: Entity, key: impl Into<Key>) -> bool {
        self.component_entity(key).is_some_and(|brought| {
            let mut bringers = self
                .sources::<With>(brought)
                .chain(self.sources::<Requires>(brought));
            bringers.any(|bringer| self.has_key(entity, bringer))
        })
    }
}

pub(super) fn install(world: &mut World) -> Result {
    install_one::<With>(world)?;
    install_one::<Requires>(world)
}

fn install_one<R: Relationship + Default + Clone>(world: &mut World) -> Result {
    world.builtin_relationship::<R>()?;
    (world.component::<R>())
        .add::<MultiTarget>()
        .guard::<R>(check)
        .effect::<R>(Stage::After, govern);
    Ok(())
}

fn check(world: &World, write: &Write) -> Result {
    if write.kind == WriteKind::Remove || write.edge.old.is_some() {
        return refuse("`With` and `Requires` cannot be undone");
    }
    let Some(brought) = write.edge.new else {
        return Ok(());
    };
    let is_relationship = |component| relationship(world, component).is_ok();
    if is_relationship(write.entity) != is_relationship(brought) {
        return refuse("a relationship and a plain component cannot bring each other");
    }
    if is_relationship(brought) && world.declared::<Requires>() == Some(write.column) {
        return refuse("`Requires` is for plain components");
    }
    if let Some(column) = world.lookup(brought.into())
        && world.registry[column].make_default.is_none()
    {
        return Err(world.value_error(ErrorKind::NoDefault, write.entity, column));
    }
    require_unused(world, write.entity)
}

fn govern(world: &mut World, write: &Write) -> Result {
    /// The key under which the one effect that serves both traits is registered.
    struct Brings;
    if write.edge.new.is_some() {
        world
            .component_by_key(write.entity)
            .effect::<Brings>(Stage::After, bring);
    }
    Ok(())
}

fn bring(world: &mut World, write: &Write) -> Result {
    let (entity, component) = (write.entity, write.component);
    let mut brought: SmallVec<[Entity; 4]> = world.targets::<Requires>(component).collect();
    if write.kind != WriteKind::Remove {
        brought.extend(world.targets::<With>(component));
        brought.sort_unstable();
    }
    for other in brought {
        if !world.is_alive(entity) {
            break;
        }
        match (write.kind, write.edge.new) {
            (_, Some(target)) => {
                let column = world.resolve(other.into())?;
                world.apply_link(entity, column, target, None, WriteMode::Add)?;
            }
            (WriteKind::Add, None) => world.try_add_key(entity, other)?,
            (WriteKind::Remove, None) if !world.is_brought_on(entity, other) => {
                world.try_remove_key(entity, other)?;
            }
            _ => {}
        }
    }
    Ok(())
}
