//! Comparing values and prefabs through reflection.

use std::{any::TypeId, sync::Arc};

use bevy_reflect::{PartialReflect, ReflectRef, ReflectSerialize, TypeRegistry};

use super::{
    handle::as_handle,
    mention::Mention,
    patch::{FieldPatches, Patch, contents, copy, fields, variant},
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
        let found = ComponentType::of(a, registry)?;
        let values = (found.data(a, registry)?, found.data(b, registry)?);
        Some(Comparison::of_parts(a, b, registry).same(&*values.0, &*values.1))
    };
    a.is_for_same_component(b)
        && a.target() == b.target()
        && (is_untouched(a, b) || same_data() == Some(true))
}

/// Whether two mentions of a component are known to agree without a look at the data.
pub(super) fn is_untouched(a: &Part, b: &Part) -> bool {
    Arc::ptr_eq(&a.value, &b.value) || a.value.data().or(b.value.data()).is_none()
}

/// Compares two values of one component.
///
/// Some opaque types, such as `BTreeSet`, can be neither compared nor serialized by reflection.
/// Between two values from files, such a field has changed only if the text that gave it has.
pub(super) struct Comparison<'a> {
    registry: &'a TypeRegistry,
    /// `None` if code made either value, so that there is no text to go by.
    mentions: Option<[&'a [Arc<Mention>]; 2]>,
}

impl<'a> Comparison<'a> {
    /// For values that began as the default. With no mentions, that is all there is to one.
    pub fn of_mentions(
        a: &'a [Arc<Mention>],
        b: &'a [Arc<Mention>],
        registry: &'a TypeRegistry,
    ) -> Self {
        let mentions = Some([a, b]);
        Self { registry, mentions }
    }

    pub fn of_parts(a: &'a Part, b: &'a Part, registry: &'a TypeRegistry) -> Self {
        let is_from_code = |p: &Part| p.value.mentions().is_empty() && p.value.data().is_some();
        // With no text to go by, the incomparable fields count as different.
        let has_text = !is_from_code(a) && !is_from_code(b);
        let mentions = has_text.then(|| [a.value.mentions(), b.value.mentions()]);
        Self { registry, mentions }
    }

    /// Unlike `reflect_partial_eq`, this holds for a NaN, and for a type that has no `PartialEq`.
    pub fn same(&self, a: &dyn PartialReflect, b: &dyn PartialReflect) -> bool {
        match (a.reflect_ref(), b.reflect_ref()) {
            (ReflectRef::Opaque(_), _) => {
                same_opaque(a, b, self.registry).unwrap_or_else(|| self.has_same_text(a))
            }
            (ReflectRef::Map(a), ReflectRef::Map(b)) => {
                let is_in_b = |(key, a)| b.get(key).is_some_and(|b| self.same(a, b));
                a.len() == b.len() && a.iter().all(is_in_b)
            }
            (ReflectRef::Set(a), ReflectRef::Set(b)) => {
                a.len() == b.len() && a.iter().all(|item| b.contains(item))
            }
            (ReflectRef::Enum(_), _) if let Some(a) = as_handle(a, self.registry) => {
                Some(a) == as_handle(b, self.registry)
            }
            _ => {
                let (a_fields, b_fields) = (fields(a), fields(b));
                (variant(a), a_fields.len()) == (variant(b), b_fields.len())
                    && (a_fields.into_iter().zip(b_fields)).all(|(a, b)| self.same(a, b))
            }
        }
    }

    /// The patch that gives only what differs in `new`, if anything does.
    pub fn difference(&self, old: &dyn PartialReflect, new: &dyn PartialReflect) -> Option<Patch> {
        if self.same(old, new) {
            return None;
        }
        let changed_fields = || -> FieldPatches {
            (fields(old).into_iter().zip(fields(new)).enumerate())
                .filter_map(|(index, (old, new))| Some((index, self.difference(old, new)?)))
                .collect()
        };
        Some(match new.reflect_ref() {
            ReflectRef::Struct(_)
            | ReflectRef::TupleStruct(_)
            | ReflectRef::Tuple(_)
            | ReflectRef::Array(_) => Patch::Fields(changed_fields()),
            ReflectRef::Enum(_)
                if variant(old) == variant(new) && as_handle(new, self.registry).is_none() =>
            {
                Patch::Completed {
                    whole: copy(new)?,
                    fields: changed_fields(),
                }
            }
            _ => Patch::Whole(copy(new)?),
        })
    }

    fn has_same_text(&self, opaque: &dyn PartialReflect) -> bool {
        let texts = |mentions: &'a [Arc<Mention>]| {
            let all = mentions.iter().flat_map(|m| &m.notes.incomparable);
            all.filter(|(id, _)| Some(*id) == type_id(opaque))
        };
        self.mentions.is_some_and(|[a, b]| texts(a).eq(texts(b)))
    }
}

/// The types in a value that reflection cannot compare.
pub(super) fn incomparable_types(
    value: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Vec<TypeId> {
    let (mut types, mut waiting) = (Vec::new(), vec![value]);
    while let Some(value) = waiting.pop() {
        let is_opaque = matches!(value.reflect_ref(), ReflectRef::Opaque(_));
        if is_opaque && same_opaque(value, value, registry).is_none() {
            types.extend(type_id(value).filter(|id| !types.contains(id)));
        }
        waiting.extend(contents(value));
    }
    types
}

/// `None` if there is no way to tell.
fn same_opaque(
    a: &dyn PartialReflect,
    b: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Option<bool> {
    let text = |opaque: &dyn PartialReflect| {
        let serialize = registry.get_type_data::<ReflectSerialize>(type_id(opaque)?)?;
        ron::to_string(&*serialize.get_serializable(opaque.try_as_reflect()?)).ok()
    };
    match a.reflect_partial_eq(b) {
        Some(true) => Some(true),
        equal => text(a).map(|a| Some(a) == text(b)).or(equal),
    }
}

fn type_id(value: &dyn PartialReflect) -> Option<TypeId> {
    Some(value.get_represented_type_info()?.type_id())
}
