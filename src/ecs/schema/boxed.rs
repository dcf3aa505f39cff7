//! Values that belong to no world for the moment, such as those of a snapshot or a save.

use std::any::Any;

use super::Key;
use crate::{
    ecs::Component,
    storage::{ColumnId, Detached, Values},
};

/// A value of any component type.
pub(crate) type Boxed = Box<dyn Stageable>;

pub(crate) trait Stageable: Any + Send + Sync {
    /// Makes the value a detached one of its type's column. The caller must use it up or release it.
    fn stage(self: Box<Self>, values: &mut Values, column: ColumnId) -> Detached;
}

impl<T: Component> Stageable for T {
    fn stage(self: Box<Self>, values: &mut Values, column: ColumnId) -> Detached {
        values.stage(column, *self)
    }
}

/// Copies the values of one type out of a world.
#[derive(Clone, Copy)]
pub(crate) struct Cloner {
    /// Names the type in any world.
    pub key: Key,
    pub clone: fn(&dyn Any) -> Boxed,
}

impl Cloner {
    pub fn of<T: Component + Clone>() -> Self {
        Self {
            key: Key::of::<T>(),
            clone: |value| {
                let value = value.downcast_ref::<T>();
                Box::new(value.expect("the value should be of this type").clone())
            },
        }
    }
}
