use super::require_unused;
use crate::ecs::{Component, ComponentMut, ErrorKind, Result, World, Write, WriteKind};

/// The trait of a component that only its own component entity may carry.
///
/// Adding it gives that entity a default value, which [`World::global`] reads. It is refused if the
/// component is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Singleton;

impl<C: Component + Default> ComponentMut<'_, C> {
    /// Adds the [`Singleton`] trait.
    #[track_caller]
    pub fn singleton(self) -> Self {
        self.defaultable().add::<Singleton>()
    }
}

pub(super) fn check(world: &World, write: &Write) -> Result {
    let column = world.lookup(write.entity.into());
    let Some(column) = column.filter(|_| write.kind == WriteKind::Add) else {
        return Ok(());
    };
    let info = &world.registry[column];
    if info.edges.is_some() || info.builtin {
        return super::refuse("a relationship or built-in component cannot be a `Singleton`");
    }
    if info.make_default.is_none() {
        return Err(world.value_error(ErrorKind::NoDefault, write.entity, column));
    }
    require_unused(world, write.entity)
}

pub(super) fn govern(world: &mut World, write: &Write) -> Result {
    let component = write.entity;
    match write.kind {
        WriteKind::Add => {
            world
                .component_by_key(component)
                .guard::<Singleton>(only_on_itself);
            return world.try_add_key(component, component);
        }
        WriteKind::Remove if world.is_alive(component) => {
            world
                .component_by_key(component)
                .remove_rules::<Singleton>();
        }
        _ => {}
    }
    Ok(())
}

fn only_on_itself(_: &World, write: &Write) -> Result {
    if write.kind == WriteKind::Add && write.entity != write.component {
        return Err(ErrorKind::Singleton.into());
    }
    Ok(())
}
