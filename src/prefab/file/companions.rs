//! Components that others bring along, through `With` or `Requires`.

use std::any::TypeId;

use bevy_reflect::TypeRegistry;

use super::{TwinComponent, compare::Comparison, types::ComponentType};
use crate::{
    ecs::{IsA, World},
    prefab::{Prefab, part::Part},
    storage::Entity,
};

impl World {
    /// These components and all that they bring, directly or through others, as component entities.
    pub(super) fn with_companions(&self, components: impl Iterator<Item = Entity>) -> Vec<Entity> {
        let (mut all, mut next): (Vec<_>, _) = (components.collect(), 0);
        while let Some(&bringer) = all.get(next) {
            for brought in self.brought_by(bringer) {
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
    /// A default value that is there only because another component needs it does not count, and
    /// neither does a copy of a template's value. `is_required` tells whether the host needs one.
    pub(crate) fn overrides_of(
        &self,
        root: Entity,
        prefab: &Prefab,
        registry: &TypeRegistry,
        is_required: impl Fn(TypeId) -> bool,
    ) -> Vec<TypeId> {
        let is_incidental = |part: &Part| {
            let found = ComponentType::of(part, registry)?;
            let vecs = found.vecs?;
            let template = self.target::<IsA>(root);
            let is_needed = self.is_brought_on(root, part.key) || is_required(part.type_id);
            let inherited = template.and_then(|template| (vecs.current)(self, template));
            let unasked = inherited.or_else(|| is_needed.then(vecs.add))?;
            let data = |part| found.data(&part, registry).unwrap_or_else(vecs.default);
            let (own, unasked) = (data((vecs.current)(self, root)?), data(unasked));
            Some(Comparison::of_mentions(&[], &[], registry).same(&*own, &*unasked))
        };
        let is_override = |part: &&Part| {
            TwinComponent::of(part).is_none()
                && self.owns_key(root, part.key)
                && is_incidental(part) != Some(true)
        };
        let overrides = prefab.parts().iter().filter(is_override);
        overrides.map(|part| part.type_id).collect()
    }
}
