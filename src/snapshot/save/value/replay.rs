//! Making the calls of a trace again, to the serializer of a format.

use serde::{
    Serialize, Serializer,
    ser::{
        SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
        SerializeTupleStruct, SerializeTupleVariant,
    },
};

use super::trace::{Call, Item, Name};

/// Starts a container with its length, and adds each child of the item to it.
macro_rules! replay {
    ($item:ident, $start:expr, $add:ident) => {{
        let mut container = $start($item.children().count())?;
        ($item.children()).try_for_each(|child| container.$add(&child))?;
        container.end()
    }};
    ($item:ident, $start:expr, $add:ident($key:expr)) => {{
        let mut container = $start($item.entries().count())?;
        ($item.entries()).try_for_each(|(key, value)| container.$add($key(&key), &value))?;
        container.end()
    }};
}

impl Serialize for Item<'_> {
    // The arms are spread over several functions to keep the frames of the recursion small.
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.call() {
            Call::Some => to.serialize_some(&self.child()),
            Call::Newtype(Name(name)) => to.serialize_newtype_struct(name, &self.child()),
            Call::Enum(Name(name), index) => variant(self.child(), name, index, to),
            Call::Seq | Call::Tuple | Call::TupleStruct(_) | Call::Map | Call::Struct(_) => {
                container(*self, to)
            }
            _ => leaf(*self, to),
        }
    }
}

fn leaf<S: Serializer>(item: Item<'_>, to: S) -> Result<S::Ok, S::Error> {
    match item.call() {
        Call::Bool(v) => to.serialize_bool(v),
        Call::I8(v) => to.serialize_i8(v),
        Call::I16(v) => to.serialize_i16(v),
        Call::I32(v) => to.serialize_i32(v),
        Call::I64(v) => to.serialize_i64(v),
        Call::I128(v) => to.serialize_i128(i128::from_ne_bytes(v)),
        Call::U8(v) => to.serialize_u8(v),
        Call::U16(v) => to.serialize_u16(v),
        Call::U32(v) => to.serialize_u32(v),
        Call::U64(v) => to.serialize_u64(v),
        Call::U128(v) => to.serialize_u128(u128::from_ne_bytes(v)),
        Call::F32(v) => to.serialize_f32(f32::from_bits(v)),
        Call::F64(v) => to.serialize_f64(f64::from_bits(v)),
        Call::Char(v) => to.serialize_char(v),
        Call::Str(start, end) => to.serialize_str(&item.trace.text[start..end]),
        Call::Bytes(start, end) => to.serialize_bytes(&item.trace.bytes[start..end]),
        Call::None => to.serialize_none(),
        Call::Unit => to.serialize_unit(),
        Call::UnitStruct(Name(name)) => to.serialize_unit_struct(name),
        _ => unreachable!("the item should be a value without children"),
    }
}

fn container<S: Serializer>(item: Item<'_>, to: S) -> Result<S::Ok, S::Error> {
    match item.call() {
        Call::Seq => replay!(item, |len| to.serialize_seq(Some(len)), serialize_element),
        Call::Tuple => replay!(item, |len| to.serialize_tuple(len), serialize_element),
        Call::TupleStruct(Name(name)) => {
            let start = |len| to.serialize_tuple_struct(name, len);
            replay!(item, start, serialize_field)
        }
        Call::Map => {
            let start = |len| to.serialize_map(Some(len));
            replay!(item, start, serialize_entry(std::convert::identity))
        }
        Call::Struct(Name(name)) => {
            let start = |len| to.serialize_struct(name, len);
            replay!(item, start, serialize_field(field_name))
        }
        _ => unreachable!("the item should be a container"),
    }
}

fn variant<S: Serializer>(
    item: Item<'_>,
    name: &'static str,
    index: u32,
    to: S,
) -> Result<S::Ok, S::Error> {
    match item.call() {
        Call::UnitStruct(Name(variant)) => to.serialize_unit_variant(name, index, variant),
        Call::Newtype(Name(variant)) => {
            to.serialize_newtype_variant(name, index, variant, &item.child())
        }
        Call::TupleStruct(Name(variant)) => {
            let start = |len| to.serialize_tuple_variant(name, index, variant, len);
            replay!(item, start, serialize_field)
        }
        Call::Struct(Name(variant)) => {
            let start = |len| to.serialize_struct_variant(name, index, variant, len);
            replay!(item, start, serialize_field(field_name))
        }
        _ => unreachable!("a variant should be recorded as a struct"),
    }
}

fn field_name(key: &Item<'_>) -> &'static str {
    match key.call() {
        Call::Field(Name(name)) => name,
        _ => unreachable!("the key of a struct should be a field"),
    }
}
