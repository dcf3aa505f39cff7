//! How each type's values get into a snapshot and out again.

use std::{any::Any, sync::Arc};

use crate::{
    ecs::{
        Component, ComponentMut, DontSave, ErrorKind, Key, World,
        host::{Boxed, Cloner},
    },
    storage::{ColumnId, Entity},
};

type Convert = Arc<dyn Fn(&dyn Any) -> Boxed + Send + Sync>;
type Remap = Arc<dyn Fn(&mut dyn Any, &dyn Fn(Entity) -> Entity) + Send + Sync>;

/// The trait that holds a type's policy. With none, a cloneable type is cloned.
#[derive(Clone)]
enum OnSnapshot {
    Skip,
    Convert(Conversion),
}

/// The trait that says where a type's handles are.
struct Handles(Remap);

/// Turns a value into detached data, and that into any number of new values.
#[derive(Clone)]
pub(super) struct Conversion {
    pub key: Key,
    pub capture: Convert,
    pub materialize: Convert,
}

impl From<Cloner> for Conversion {
    fn from(cloner: Cloner) -> Self {
        Self {
            key: cloner.key,
            capture: Arc::new(cloner.clone),
            materialize: Arc::new(cloner.clone),
        }
    }
}

/// The policy that was in force for a type when a snapshot was taken.
pub(super) struct Policy {
    pub conversion: Conversion,
    pub remap: Option<Remap>,
}

/// Snapshot policies. Like any trait, they are queued while the world is deferred.
impl<C: Component> ComponentMut<'_, C> {
    /// Leaves `C` out of snapshots, and refuses to restore one that holds a `C`. Unless it is
    /// `saveable` too, saved games leave it out as well.
    #[track_caller]
    pub fn dont_snapshot(self) -> Self {
        self.set(OnSnapshot::Skip)
    }

    /// Captures `C` by cloning, in place of any other policy. For a type that has no other,
    /// [`cloneable`](Self::cloneable) does the same.
    #[track_caller]
    pub fn snapshot_by_clone(self) -> Self
    where
        C: Clone,
    {
        self.set(OnSnapshot::Convert(Cloner::of::<C>().into()))
    }

    /// Captures `C` as the data that `capture` makes of it. Each restore calls `materialize` for
    /// a new value.
    #[track_caller]
    pub fn snapshot_with<Data: Send + Sync + 'static>(
        self,
        capture: impl Fn(&C) -> Data + Send + Sync + 'static,
        materialize: impl Fn(&Data) -> C + Send + Sync + 'static,
    ) -> Self {
        self.set(OnSnapshot::Convert(Conversion {
            key: Key::of::<C>(),
            capture: erase(capture),
            materialize: erase(materialize),
        }))
    }

    /// Says where a `C` holds handles, so that a restore can point them at the copies. Saved games
    /// find handles without this.
    ///
    /// ```
    /// use bevy_vecs::vecs::{Entity, World};
    ///
    /// #[derive(Clone)]
    /// struct Aim(Entity);
    ///
    /// let mut world = World::new();
    /// world.component::<Aim>().cloneable().map_handles(|aim, map| aim.0 = map(aim.0));
    /// ```
    #[track_caller]
    pub fn map_handles(
        self,
        remap: impl Fn(&mut C, &dyn Fn(Entity) -> Entity) + Send + Sync + 'static,
    ) -> Self {
        self.set(Handles(Arc::new(move |value, map| {
            remap(value.downcast_mut().expect(OWN_TYPE), map);
        })))
    }
}

const OWN_TYPE: &str = "a policy should be given values of its own type";

fn erase<From: Any, To: Component>(
    convert: impl Fn(&From) -> To + Send + Sync + 'static,
) -> Convert {
    Arc::new(move |value| Box::new(convert(value.downcast_ref().expect(OWN_TYPE))))
}

impl World {
    pub(super) fn skips_snapshots(&self, column: ColumnId) -> bool {
        let policy = self.get(self.info(column).entity);
        matches!(policy, Some(OnSnapshot::Skip))
    }

    /// The policy of a type that is not skipped.
    pub(super) fn snapshot_policy(&self, column: ColumnId) -> Result<Policy, ErrorKind> {
        let info = self.info(column);
        let conversion = match self.get(info.entity) {
            Some(OnSnapshot::Convert(conversion)) => conversion.clone(),
            _ if self.lookup(Key::of::<DontSave>()) == Some(column) => {
                Cloner::of::<DontSave>().into()
            }
            _ => info.cloner.ok_or(ErrorKind::NotCloneable)?.into(),
        };
        let remap = self.get(info.entity).map(|Handles(remap)| remap.clone());
        Ok(Policy { conversion, remap })
    }
}
