//! Making a whole value from a patch, where there is no earlier value to lay it over.

use bevy_reflect::{
    PartialReflect, ReflectFromReflect, Type, TypeInfo, TypeRegistration, TypeRegistry,
    array::DynamicArray,
    enums::{DynamicEnum, DynamicVariant, VariantInfo},
    std_traits::ReflectDefault,
    structs::DynamicStruct,
    tuple::DynamicTuple,
    tuple_struct::DynamicTupleStruct,
};

use super::{
    patch::{FieldPatches, Patch, copy},
    shape::Shape,
    types::short_name,
};

type Value = Box<dyn PartialReflect>;

pub(super) fn registered(ty: Type, registry: &TypeRegistry) -> Result<&TypeRegistration, String> {
    let unregistered = || format!("`{}` is not in the type registry", ty.path());
    registry.get(ty.id()).ok_or_else(unregistered)
}

/// Fields that are left out come from the type's default. Without one, that is an error.
pub(super) fn complete(
    patch: &Patch,
    registration: &TypeRegistration,
    registry: &TypeRegistry,
) -> Result<Value, String> {
    let (info, name) = (
        registration.type_info(),
        short_name(registration.type_info()),
    );
    let fields = match patch {
        Patch::Fields(fields) => fields,
        Patch::Whole(whole) | Patch::Variant { whole, .. } => {
            return copy(&**whole).ok_or_else(|| format!("a `{name}` cannot be copied"));
        }
    };
    if let Some(mut value) = default(registration) {
        patch.apply(&mut *value);
        return Ok(value);
    }
    let shape = Shape::of(info).unwrap_or_default();
    let values = field_values(&shape, fields, registry, |_| Err(name))?;
    let dynamic: Value = match info {
        TypeInfo::Struct(_) => Box::new(named(&shape, values)),
        TypeInfo::TupleStruct(_) => Box::new(DynamicTupleStruct::from_iter(values)),
        TypeInfo::Array(_) => Box::new(DynamicArray::new(values.into())),
        _ => Box::new(DynamicTuple::from_iter(values)),
    };
    concrete(dynamic, registration)
}

/// A variant has no default, so each field that is left out gets its own type's.
pub(super) fn complete_variant(
    registration: &TypeRegistration,
    info: &VariantInfo,
    fields: &FieldPatches,
    registry: &TypeRegistry,
) -> Result<Value, String> {
    let shape = Shape::of_variant(info);
    let values = field_values(&shape, fields, registry, |field| {
        default(field).ok_or(short_name(field.type_info()))
    })?;
    let variant = match info {
        VariantInfo::Struct(_) => DynamicVariant::Struct(named(&shape, values)),
        VariantInfo::Tuple(_) => DynamicVariant::Tuple(DynamicTuple::from_iter(values)),
        VariantInfo::Unit(_) => DynamicVariant::Unit,
    };
    concrete(
        Box::new(DynamicEnum::new(info.name(), variant)),
        registration,
    )
}

/// The value as its own type, if reflection can make one. Tuples and arrays stay dynamic.
pub(super) fn concrete(dynamic: Value, registration: &TypeRegistration) -> Result<Value, String> {
    let Some(convert) = registration.data::<ReflectFromReflect>() else {
        return Ok(dynamic);
    };
    match convert.from_reflect(&*dynamic) {
        Some(value) => Ok(value),
        None => Err(format!(
            "this is not a valid `{}`",
            short_name(registration.type_info())
        )),
    }
}

fn default(registration: &TypeRegistration) -> Option<Value> {
    Some(registration.data::<ReflectDefault>()?.default())
}

/// `missing` gives a field that is left out, or else the name of the type that lacks a default.
fn field_values(
    shape: &Shape,
    given: &FieldPatches,
    registry: &TypeRegistry,
    missing: impl Fn(&TypeRegistration) -> Result<Value, &'static str>,
) -> Result<Vec<Value>, String> {
    let mut patches = vec![None; shape.types.len()];
    for (index, patch) in given {
        patches[*index] = Some(patch);
    }
    let value = |(index, patch): (usize, Option<&Patch>)| {
        let field = registered(shape.types[index], registry)?;
        match patch {
            Some(patch) => complete(patch, field, registry),
            None => missing(field).map_err(|lacking| {
                let name = shape.names.get(index).unwrap_or(&"_");
                format!(
                    "field `{name}` is missing; give it, or give `{lacking}` `#[reflect(Default)]`"
                )
            }),
        }
    };
    patches.into_iter().enumerate().map(value).collect()
}

fn named(shape: &Shape, values: Vec<Value>) -> DynamicStruct {
    shape.names.iter().copied().zip(values).collect()
}
