//! Comparing values and prefabs through reflection.

use std::sync::Arc;

use bevy_reflect::{PartialReflect, ReflectRef, ReflectSerialize, TypeRegistry};

use super::{
    patch::{FieldPatches, Patch, copy, fields, variant},
    types::ComponentType,
};
use crate::prefab::{Prefab, part::Part};

impl Prefab {
    /// Whether both spawn the same tree: the same slots, edges and values, in the same order.
    ///
    /// Values are compared through reflection. Those of a type that files cannot name are equal
    /// only if both prefabs have them from one builder call.
    pub fn equals(&self, other: &Self, registry: &TypeRegistry) -> bool {
        let mut waiting = vec![(self, other)];
        while let Some((a, b)) = waiting.pop() {
            let mut parts = a.parts_in_spawn_order().zip(b.parts_in_spawn_order());
            let children = || a.children().iter().zip(b.children());
            if (a.parts().len(), a.children().len()) != (b.parts().len(), b.children().len())
                || !parts.all(|(a, b)| same_part(a, b, registry))
                || !children().all(|(a, b)| a.slot == b.slot)
            {
                return false;
            }
            waiting.extend(children().map(|(a, b)| (&a.prefab, &b.prefab)));
        }
        true
    }

    /// The root's components, with its edges to slots last.
    pub(super) fn parts_in_spawn_order(&self) -> impl Iterator<Item = &Part> {
        let edges = self.parts().iter().filter(|part| part.slot().is_some());
        self.own_parts().chain(edges)
    }
}

fn same_part(a: &Part, b: &Part, registry: &TypeRegistry) -> bool {
    let same_data = || {
        let component = ComponentType::find(a.type_id, registry)?;
        Some(same(component.data(a)?, component.data(b)?, registry))
    };
    a.type_id == b.type_id
        && a.target() == b.target()
        && (is_untouched(a, b) || same_data() == Some(true))
}

/// Whether two mentions of a component are known to agree without a look at the data.
pub(super) fn is_untouched(a: &Part, b: &Part) -> bool {
    Arc::ptr_eq(&a.value, &b.value) || a.value.data().or(b.value.data()).is_none()
}

/// Unlike `reflect_partial_eq`, this holds for a NaN, and for a type that has no `PartialEq`.
fn same(a: &dyn PartialReflect, b: &dyn PartialReflect, registry: &TypeRegistry) -> bool {
    match (a.reflect_ref(), b.reflect_ref()) {
        (ReflectRef::Opaque(_), _) => {
            a.reflect_partial_eq(b) == Some(true)
                || text(a, registry).is_some_and(|a| Some(a) == text(b, registry))
        }
        (ReflectRef::Map(a), ReflectRef::Map(b)) => {
            let is_in_b = |(key, a)| b.get(key).is_some_and(|b| same(a, b, registry));
            a.len() == b.len() && a.iter().all(is_in_b)
        }
        (ReflectRef::Set(a), ReflectRef::Set(b)) => {
            a.len() == b.len() && a.iter().all(|item| b.contains(item))
        }
        _ => {
            let (a_fields, b_fields) = (fields(a), fields(b));
            (variant(a), a_fields.len()) == (variant(b), b_fields.len())
                && (a_fields.into_iter().zip(b_fields)).all(|(a, b)| same(a, b, registry))
        }
    }
}

fn text(opaque: &dyn PartialReflect, registry: &TypeRegistry) -> Option<String> {
    let value = opaque.try_as_reflect()?;
    let serialize = registry.get_type_data::<ReflectSerialize>(value.as_any().type_id())?;
    ron::to_string(&*serialize.get_serializable(value)).ok()
}

/// The patch that gives only what differs in `new`, if anything does.
pub(super) fn difference(
    old: &dyn PartialReflect,
    new: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Option<Patch> {
    if same(old, new, registry) {
        return None;
    }
    let changed_fields = || -> FieldPatches {
        (fields(old).into_iter().zip(fields(new)).enumerate())
            .filter_map(|(index, (old, new))| Some((index, difference(old, new, registry)?)))
            .collect()
    };
    Some(match new.reflect_ref() {
        ReflectRef::Struct(_)
        | ReflectRef::TupleStruct(_)
        | ReflectRef::Tuple(_)
        | ReflectRef::Array(_) => Patch::Fields(changed_fields()),
        ReflectRef::Enum(_) if variant(old) == variant(new) => Patch::Variant {
            whole: copy(new)?,
            fields: changed_fields(),
        },
        _ => Patch::Whole(copy(new)?),
    })
}
