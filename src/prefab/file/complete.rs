//! The fields that a file leaves out, where no earlier value has them.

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
    compare::Comparison,
    patch::{FieldPatches, Patch, copy, fields, variant},
    shape::Shape,
    types::{ComponentType, short_name},
};

type Value = Box<dyn PartialReflect>;

pub(super) fn registered(ty: Type, registry: &TypeRegistry) -> Result<&TypeRegistration, String> {
    let unregistered = || format!("`{}` is not in the type registry", ty.path());
    registry.get(ty.id()).ok_or_else(unregistered)
}

/// Makes a whole value. A field that is left out has its `#[reflect(default)]`, or else that of
/// the type's default. Without either, that is an error.
pub(super) fn complete(
    patch: &Patch,
    registration: &TypeRegistration,
    registry: &TypeRegistry,
) -> Result<Value, String> {
    let info = registration.type_info();
    let name = short_name(info);
    let given = match patch {
        Patch::Fields(fields) => fields,
        Patch::Whole(whole) | Patch::Completed { whole, .. } => {
            return copy(&**whole).ok_or_else(|| format!("a `{name}` cannot be copied"));
        }
    };
    if let Some(mut value) = default(registration) {
        let defaults = field_defaults(patch, &*value, registry);
        (defaults.iter().chain([patch])).for_each(|patch| patch.apply(&mut *value));
        return Ok(value);
    }
    let needs_value = || format!("give `{name}` a value, or `#[reflect(Default)]`");
    let shape = Shape::of(info).ok_or_else(needs_value)?;
    let values = given_values(&shape, given, registry)?;
    if let Some(lacking) = values.iter().position(Option::is_none) {
        let partial = named(&shape, values.iter().map(Option::as_deref));
        return from_reflect(&partial, registration).ok_or_else(|| missing(&shape, lacking, name));
    }
    let values = values.into_iter().flatten();
    let dynamic: Value = match info {
        TypeInfo::Struct(_) => Box::new(DynamicStruct::from_iter(
            shape.names.into_iter().zip(values),
        )),
        TypeInfo::TupleStruct(_) => Box::new(DynamicTupleStruct::from_iter(values)),
        TypeInfo::Array(_) => Box::new(DynamicArray::new(values.collect())),
        _ => Box::new(DynamicTuple::from_iter(values)),
    };
    concrete(dynamic, registration)
}

/// A variant has no default, so a field that is left out has its `#[reflect(default)]`, or else the
/// default of its own type.
pub(super) fn complete_variant(
    registration: &TypeRegistration,
    info: &VariantInfo,
    given: &FieldPatches,
    registry: &TypeRegistry,
) -> Result<Value, String> {
    let shape = Shape::of_variant(info);
    let mut values = given_values(&shape, given, registry)?;
    let left_out: Vec<_> = (0..values.len()).filter(|&i| values[i].is_none()).collect();
    if left_out.is_empty() {
        let values = values.into_iter().flatten();
        let variant = match info {
            VariantInfo::Struct(_) => {
                DynamicVariant::Struct(shape.names.into_iter().zip(values).collect())
            }
            VariantInfo::Tuple(_) => DynamicVariant::Tuple(values.collect()),
            VariantInfo::Unit(_) => DynamicVariant::Unit,
        };
        let dynamic = Box::new(DynamicEnum::new(info.name(), variant));
        return concrete(dynamic, registration);
    }
    for &index in &left_out {
        values[index] = default(registered(shape.types[index], registry)?);
    }
    let make = |values: &[Option<Value>]| {
        let fields = named(&shape, values.iter().map(Option::as_deref));
        from_reflect(&DynamicEnum::new(info.name(), fields), registration)
    };
    let mut whole = make(&values).ok_or_else(|| match values.iter().position(Option::is_none) {
        Some(index) => missing(&shape, index, shape.types[index].short_path()),
        None => invalid(registration),
    })?;
    // Reflection does not tell which fields have a default, but it makes a value without those.
    for index in left_out {
        let stand_in = values[index].take();
        match make(&values) {
            Some(value) => whole = value,
            None => values[index] = stand_in,
        }
    }
    Ok(whole)
}

/// Gives `start` the `#[reflect(default)]` of each field that `patch` leaves out, at any depth that
/// it reaches. `None` if there is no such field.
pub(super) fn field_defaults(
    patch: &Patch,
    start: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Option<Patch> {
    let (given, present) = (patch.fields_for(start)?, fields(start));
    let default_at = |index: usize| match given.iter().find(|(given, _)| *given == index) {
        Some((_, patch)) => field_defaults(patch, present[index], registry),
        None => field_default(start, index, registry).map(Patch::Whole),
    };
    let found: FieldPatches = (0..present.len())
        .filter_map(|index| Some((index, default_at(index)?)))
        .collect();
    (!found.is_empty()).then_some(Patch::Fields(found))
}

/// The `#[reflect(default)]` of a named field, found by making a `value` without that field.
fn field_default(
    value: &dyn PartialReflect,
    index: usize,
    registry: &TypeRegistry,
) -> Option<Value> {
    let info = value.get_represented_type_info()?;
    let registration = registry.get(info.type_id())?;
    let others = fields(value).into_iter().enumerate();
    let others = others.map(|(other, field)| (other != index).then_some(field));
    let made = match (info, variant(value)) {
        (TypeInfo::Struct(_), _) => from_reflect(&named(&Shape::of(info)?, others), registration)?,
        (TypeInfo::Enum(info), Some(name)) => {
            let others = named(&Shape::of_variant(info.variant(name)?), others);
            from_reflect(&DynamicEnum::new(name, others), registration)?
        }
        _ => return None,
    };
    let field = fields(&*made)[index];
    // A struct with `#[reflect(Default)]` can be made without any field, so only a value that is
    // not the default's shows that the field has one of its own.
    let comparison = Comparison::of_mentions(&[], &[], registry);
    let usual = default(registration).filter(|_| variant(value).is_none());
    let is_usual = usual.is_some_and(|usual| comparison.same(fields(&*usual)[index], field));
    copy(field).filter(|_| !is_usual && !comparison.same(fields(value)[index], field))
}

/// Whether the value is its type's default, as far as reflection can tell.
pub(crate) fn is_default(value: &dyn PartialReflect, registry: &TypeRegistry) -> bool {
    let type_id = value.get_represented_type_info().map(TypeInfo::type_id);
    let found = type_id.and_then(|id| ComponentType::find_either(id, registry));
    let default = found.and_then(ComponentType::default);
    default
        .is_some_and(|default| Comparison::of_mentions(&[], &[], registry).same(value, &*default))
}

/// The value as its own type, if reflection can make one. Tuples and arrays stay dynamic.
pub(super) fn concrete(dynamic: Value, registration: &TypeRegistration) -> Result<Value, String> {
    if !registration.contains::<ReflectFromReflect>() {
        return Ok(dynamic);
    }
    from_reflect(&*dynamic, registration).ok_or_else(|| invalid(registration))
}

pub(super) fn default(registration: &TypeRegistration) -> Option<Value> {
    Some(registration.data::<ReflectDefault>()?.default())
}

fn from_reflect(dynamic: &dyn PartialReflect, registration: &TypeRegistration) -> Option<Value> {
    let convert = registration.data::<ReflectFromReflect>()?;
    Some(convert.from_reflect(dynamic)?)
}

/// The whole value of each field that is given.
fn given_values(
    shape: &Shape,
    given: &FieldPatches,
    registry: &TypeRegistry,
) -> Result<Vec<Option<Value>>, String> {
    let mut values: Vec<_> = shape.types.iter().map(|_| None).collect();
    for (index, patch) in given {
        let field = registered(shape.types[*index], registry)?;
        values[*index] = Some(complete(patch, field, registry)?);
    }
    Ok(values)
}

/// Copies of the values that are present, under their fields' names.
fn named<'a>(
    shape: &Shape,
    values: impl Iterator<Item = Option<&'a dyn PartialReflect>>,
) -> DynamicStruct {
    let fields = shape.names.iter().zip(values);
    (fields.filter_map(|(&name, value)| Some((name, copy(value?)?)))).collect()
}

fn missing(shape: &Shape, index: usize, lacks_default: &str) -> String {
    let name = shape.names.get(index).unwrap_or(&"_");
    format!("field `{name}` is missing; give it, or give `{lacks_default}` `#[reflect(Default)]`")
}

fn invalid(registration: &TypeRegistration) -> String {
    let name = short_name(registration.type_info());
    format!("this is not a valid `{name}`")
}
