//! Many reads of one component type.

use crate::{
    ecs::{Component, World},
    storage::{Entity, Generations, NearValues},
};

/// Reads one component type by handle. It has found the type's storage already, so in a loop it is
/// quicker than [`World::get`].
///
/// ```
/// use bevy_vecs::vecs::World;
///
/// struct Mass(f32);
///
/// let mut world = World::new();
/// let cargo = world.spawn_batch([(Mass(2.0),), (Mass(3.0),)]);
/// let masses = world.view::<Mass>();
/// let total: f32 = cargo.iter().filter_map(|&item| masses.get(item)).map(|mass| mass.0).sum();
/// approx::assert_relative_eq!(total, 5.0);
/// ```
#[derive(derive_more::Debug)]
#[debug("View<{}>", disqualified::ShortName::of::<T>())]
pub struct View<'w, T> {
    world: &'w World,
    generations: Generations<'w>,
    values: NearValues<'w, T>,
}

impl World {
    /// A [`View`] of every entity's `T`.
    #[inline]
    pub fn view<T: Component>(&self) -> View<'_, T> {
        View {
            world: self,
            generations: self.entities.generations(),
            values: self.values.near_values(),
        }
    }
}

impl<'w, T: Component> View<'w, T> {
    /// The same as [`World::get`], its panic included.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, entity: Entity) -> Option<&'w T> {
        if self.generations.vouch_for(entity)
            && let Some(value) = self.values.get(entity.slot())
        {
            return Some(value);
        }
        std::hint::cold_path();
        self.world.get(entity)
    }
}
