//! Components that others bring along, through `With` or `Requires`.

use std::any::TypeId;

use bevy_reflect::TypeRegistry;

use super::{complete::is_default, types::ComponentType};
use crate::{
    ecs::{Requires, With, World},
    prefab::{Prefab, part::Part},
    storage::Entity,
};

impl World {
    /// These components and all that they bring, at any remove, as component entities.
    pub(super) fn with_companions(&self, components: impl Iterator<Item = Entity>) -> Vec<Entity> {
        let (mut all, mut next): (Vec<_>, _) = (components.collect(), 0);
        while let Some(&bringer) = all.get(next) {
            for brought in self
                .targets::<With>(bringer)
                .chain(self.targets::<Requires>(bringer))
            {
                if !all.contains(&brought) {
                    all.push(brought);
                }
            }
            next += 1;
        }
        all
    }

    /// The components of the prefab's root that the game has given `root` while it waited for that
    /// prefab.
    ///
    /// A default value that is there only because another component needs it does not count.
    /// `is_required` tells whether the host needs it.
    pub(crate) fn overrides_of(
        &self,
        root: Entity,
        prefab: &Prefab,
        registry: &TypeRegistry,
        is_required: impl Fn(TypeId) -> bool,
    ) -> Vec<TypeId> {
        let holds_default = |part: &Part| {
            let found = ComponentType::of(part, registry)?;
            let current = (found.vecs()?.current)(self, root)?;
            Some(
                found
                    .data(&current, registry)
                    .is_none_or(|data| is_default(&*data, registry)),
            )
        };
        let is_override = |part: &&Part| {
            let is_needed = self.is_brought_on(root, part.key) || is_required(part.type_id);
            super::TwinComponent::of(part).is_none()
                && self.owns_key(root, part.key)
                && !(is_needed && holds_default(part) == Some(true))
        };
        let overrides = prefab.parts().iter().filter(is_override);
        overrides.map(|part| part.type_id).collect()
    }
}
