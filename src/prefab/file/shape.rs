//! How a type is laid out in a file.

use bevy_reflect::{NamedField, Type, TypeInfo, UnnamedField, enums::VariantInfo};

/// The fields of a struct, tuple, array or variant.
#[derive(Default)]
pub(super) struct Shape {
    pub types: Vec<Type>,
    /// Empty if the fields have none.
    pub names: Vec<&'static str>,
}

impl Shape {
    pub fn of(info: &TypeInfo) -> Option<Self> {
        Some(match info {
            TypeInfo::Struct(info) => Self::named(info.iter()),
            TypeInfo::TupleStruct(info) => Self::unnamed(info.iter()),
            TypeInfo::Tuple(info) => Self::unnamed(info.iter()),
            TypeInfo::Array(info) => Self {
                types: vec![info.item_ty(); info.capacity()],
                names: Vec::new(),
            },
            _ => return None,
        })
    }

    pub fn of_variant(info: &VariantInfo) -> Self {
        match info {
            VariantInfo::Struct(info) => Self::named(info.iter()),
            VariantInfo::Tuple(info) => Self::unnamed(info.iter()),
            VariantInfo::Unit(_) => Self::default(),
        }
    }

    fn named<'a>(fields: impl Iterator<Item = &'a NamedField>) -> Self {
        let (types, names) = fields.map(|field| (*field.ty(), field.name())).unzip();
        Self { types, names }
    }

    fn unnamed<'a>(fields: impl Iterator<Item = &'a UnnamedField>) -> Self {
        Self {
            types: fields.map(|field| *field.ty()).collect(),
            names: Vec::new(),
        }
    }
}

/// The field of a struct that has one unnamed field. A file gives such a struct as that field.
pub(super) fn newtype_field(info: &TypeInfo) -> Option<&UnnamedField> {
    let info = info.as_tuple_struct().ok()?;
    info.field_at(0).filter(|_| info.field_len() == 1)
}

pub(super) fn without_newtypes(mut info: &'static TypeInfo) -> &'static TypeInfo {
    while let Some(inner) = newtype_field(info).and_then(UnnamedField::type_info) {
        info = inner;
    }
    info
}

pub(super) fn is_option(info: &TypeInfo) -> bool {
    info.type_path().starts_with("core::option::Option<")
}

/// A field's name as files have it. Reflection keeps the `r#` of one such as `r#type`.
pub(super) fn plain_name(name: &str) -> &str {
    name.strip_prefix("r#").unwrap_or(name)
}
