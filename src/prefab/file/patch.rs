//! Some fields of a reflected value, at any depth.

use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef};

pub(super) type FieldPatches = Vec<(usize, Patch)>;

pub(super) enum Patch {
    Whole(Box<dyn PartialReflect>),
    /// Fields of a struct, tuple or array, by index.
    Fields(FieldPatches),
    /// Fields of an enum's variant. `whole` replaces a value that is of another variant.
    Variant {
        whole: Box<dyn PartialReflect>,
        fields: FieldPatches,
    },
}

impl Patch {
    /// `target` must be of the type that the patch was made for.
    pub fn apply(&self, target: &mut dyn PartialReflect) {
        let fields = match self {
            Self::Fields(fields) => fields,
            Self::Variant { whole, fields } if variant(&**whole) == variant(target) => fields,
            Self::Variant { whole, .. } | Self::Whole(whole) => return overwrite(target, &**whole),
        };
        for (index, patch) in fields {
            if let Some(field) = field_mut(target, *index) {
                patch.apply(field);
            }
        }
    }
}

pub(super) fn variant(value: &dyn PartialReflect) -> Option<&str> {
    Some(value.reflect_ref().as_enum().ok()?.variant_name())
}

/// The fields or items, in order. Maps, sets and opaque values have none.
pub(super) fn fields(value: &dyn PartialReflect) -> Vec<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Struct(value) => (0..).map_while(|index| value.field_at(index)).collect(),
        ReflectRef::TupleStruct(value) => value.iter_fields().collect(),
        ReflectRef::Tuple(value) => value.iter_fields().collect(),
        ReflectRef::Array(value) => value.iter().collect(),
        ReflectRef::List(value) => value.iter().collect(),
        ReflectRef::Enum(value) => value.iter_fields().map(|field| field.value()).collect(),
        _ => Vec::new(),
    }
}

fn field_mut(value: &mut dyn PartialReflect, index: usize) -> Option<&mut dyn PartialReflect> {
    match value.reflect_mut() {
        ReflectMut::Struct(value) => value.field_at_mut(index),
        ReflectMut::TupleStruct(value) => value.field_mut(index),
        ReflectMut::Tuple(value) => value.field_mut(index),
        ReflectMut::Array(value) => value.get_mut(index),
        ReflectMut::Enum(value) => value.field_at_mut(index),
        _ => None,
    }
}

/// A copy of the same type if reflection can make one, or else a dynamic one.
pub(super) fn copy(value: &dyn PartialReflect) -> Option<Box<dyn PartialReflect>> {
    match value.reflect_clone() {
        Ok(copy) => Some(copy.into_partial_reflect()),
        Err(_) => value.to_dynamic().ok(),
    }
}

fn overwrite(target: &mut dyn PartialReflect, value: &dyn PartialReflect) {
    if let (Some(target), Ok(copy)) = (target.try_as_reflect_mut(), value.reflect_clone())
        && target.set(copy).is_ok()
    {
        return;
    }
    // Applying a shorter list would leave the old one's tail.
    if let ReflectMut::List(list) = target.reflect_mut() {
        list.drain();
    }
    let applied = target.try_apply(value);
    debug_assert!(applied.is_ok(), "a whole value should fit its own type");
}
