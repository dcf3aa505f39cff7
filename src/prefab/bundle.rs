use std::sync::Arc;

use super::part::Part;
use crate::{
    ecs::{Component, Relationship, Result, World},
    storage::Entity,
};

/// A reusable set of components, for [prefabs](super::Prefab::with) and for
/// [existing entities](World::apply_bundle).
///
/// A bundle is immutable and cheap to clone: each call returns a new one. It holds a component
/// once, and a later mention overrides the fields that it gives.
///
/// ```
/// use bevy_vecs::vecs::{Bundle, World};
///
/// #[derive(Clone, Default)]
/// struct Health {
///     now: i32,
///     max: i32,
/// }
/// #[derive(Default)]
/// struct Armoured;
///
/// let armour = Bundle::new().add::<Armoured>().patch(|health: &mut Health| health.max = 50);
///
/// let mut world = World::new();
/// let ship = world.spawn_with((Health { now: 7, max: 10 },));
/// world.apply_bundle(ship, &armour);
/// let health = world.get::<Health>(ship).unwrap();
/// assert_eq!((health.now, health.max), (7, 50));
/// ```
#[derive(Clone, Default, derive_more::Debug)]
#[debug("{parts:?}")]
#[must_use = "a bundle is immutable: each call returns a new one"]
pub struct Bundle {
    /// In order of first mention.
    pub(super) parts: Arc<[Part]>,
}

impl Bundle {
    /// A bundle with no components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a whole value.
    pub fn set<T: Component + Clone>(&self, value: T) -> Self {
        self.merged([&Part::set(value)])
    }

    /// Gives a `T` with no data: whatever data it has so far stays, or else it gets the default.
    pub fn add<T: Component + Default>(&self) -> Self {
        self.merged([&Part::add::<T>()])
    }

    /// Gives some fields: `edit` gets the value so far, or else a default one. It runs again for
    /// each value that the bundle is laid over, so it should depend on nothing else.
    pub fn patch<T: Component + Clone + Default>(
        &self,
        edit: impl Fn(&mut T) + Send + Sync + 'static,
    ) -> Self {
        self.merged([&Part::patch(edit)])
    }

    /// Gives a one-target relationship with its data. This ties the bundle to `target`'s world.
    pub fn relate<R: Relationship + Clone>(&self, data: R, target: Entity) -> Self {
        self.merged([&Part::set(data).pointing::<R>(target.into())])
    }

    /// Gives all that `later` gives.
    pub fn with(&self, later: &Self) -> Self {
        self.merged(&*later.parts)
    }

    pub(super) fn merged<'a>(&self, later: impl IntoIterator<Item = &'a Part>) -> Self {
        let mut parts = self.parts.to_vec();
        for later in later {
            match parts
                .iter_mut()
                .find(|part| part.is_for_same_component(later))
            {
                Some(part) => part.merge(later),
                None => parts.push(later.clone()),
            }
        }
        Self {
            parts: parts.into(),
        }
    }
}

impl World {
    /// Writes the bundle's components as one unbroken run of commands: what their callbacks write
    /// comes after the last. Fields that the bundle does not give keep their values.
    #[track_caller]
    pub fn apply_bundle(&mut self, entity: Entity, bundle: &Bundle) {
        let applied = self.try_apply_bundle(entity, bundle);
        self.keep_write(applied);
    }

    /// [`apply_bundle`](Self::apply_bundle), failing if the entity is dead. A component that is
    /// refused is an error of the next flush or frame, as for any queued command.
    #[track_caller]
    pub fn try_apply_bundle(&mut self, entity: Entity, bundle: &Bundle) -> Result {
        self.require_alive(entity)?;
        self.in_one_run(|world| {
            for part in &*bundle.parts {
                part.apply_to(world, entity);
            }
        });
        Ok(())
    }
}
