//! Some fields of a reflected value, at any depth.

use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef};

pub(super) type FieldPatches = Vec<(usize, Patch)>;

pub(crate) enum Patch {
    Whole(Box<dyn PartialReflect>),
    /// Fields of a struct, tuple or array, by index.
    Fields(FieldPatches),
    /// Fields, with a `whole` value for when there is none to lay them over, or that is of
    /// another variant.
    Completed {
        whole: Box<dyn PartialReflect>,
        fields: FieldPatches,
    },
}

impl Patch {
    /// `target` must be of the type that the patch was made for.
    pub fn apply(&self, target: &mut dyn PartialReflect) {
        match (self.fields_for(target), self) {
            (Some(fields), _) => {
                for (index, patch) in fields {
                    if let Some(field) = field_mut(target, *index) {
                        patch.apply(field);
                    }
                }
            }
            (None, Self::Completed { whole, .. } | Self::Whole(whole)) => {
                overwrite(target, &**whole);
            }
            (None, Self::Fields(_)) => unreachable!("fields should fit any value of their type"),
        }
    }

    /// The fields that this writes to `target`, or `None` if it replaces `target`.
    pub(super) fn fields_for(&self, target: &dyn PartialReflect) -> Option<&FieldPatches> {
        match self {
            Self::Fields(fields) => Some(fields),
            Self::Completed { whole, fields } if variant(&**whole) == variant(target) => {
                Some(fields)
            }
            Self::Completed { .. } | Self::Whole(_) => None,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::Fields(fields) if fields.is_empty())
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

/// The [`fields`], and also what a map or set holds.
pub(super) fn contents(value: &dyn PartialReflect) -> Vec<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Map(map) => map.iter().flat_map(<[_; 2]>::from).collect(),
        ReflectRef::Set(set) => set.iter().collect(),
        _ => fields(value),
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
    // Reflection cannot clone a value that has an ignored field. It can apply one, but that merges
    // with what a collection holds, at any depth.
    empty_collections(target);
    let applied = target.try_apply(value);
    debug_assert!(applied.is_ok(), "a whole value should fit its own type");
}

fn empty_collections(value: &mut dyn PartialReflect) {
    match value.reflect_mut() {
        ReflectMut::List(list) => drop(list.drain()),
        ReflectMut::Map(map) => drop(map.drain()),
        ReflectMut::Set(set) => drop(set.drain()),
        _ => {
            for index in 0..fields(value).len() {
                field_mut(value, index)
                    .into_iter()
                    .for_each(empty_collections);
            }
        }
    }
}
