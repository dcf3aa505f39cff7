//! Noticing the fields that a type passes over as it is read.
//!
//! `serde_ignored` does the same, but refuses a map whose keys are tuples or structs, such as the
//! cells of a grid.

use std::{cell::RefCell, fmt};

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};

/// Returns the value, and a path such as `.fuel.octane` for each field that it ignored.
pub(super) fn read<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<(T, Vec<String>), D::Error> {
    let trail = RefCell::default();
    let value = T::deserialize(Watch::new(deserializer, &trail))?;
    Ok((value, trail.into_inner().ignored))
}

#[derive(Default)]
struct Trail {
    /// The fields and variants that lead to what is being read.
    path: String,
    ignored: Vec<String>,
}

/// Stands in for any of serde's parts, and wraps each part that it is handed.
struct Watch<'t, Part> {
    inner: Part,
    trail: &'t RefCell<Trail>,
    /// The length of the path at this part.
    base: usize,
    /// It is a visitor, and the string that it gets is the name of a field or variant.
    takes_name: bool,
}

impl<'t, Part> Watch<'t, Part> {
    fn new(inner: Part, trail: &'t RefCell<Trail>) -> Self {
        Self {
            inner,
            trail,
            base: trail.borrow().path.len(),
            takes_name: false,
        }
    }

    /// Wraps the seed of a container's next item.
    fn next<S>(&self, seed: S) -> Watch<'t, S> {
        self.trail.borrow_mut().path.truncate(self.base);
        Watch::new(seed, self.trail)
    }

    fn note(&self, text: &str) {
        if self.takes_name {
            self.trail.borrow_mut().path.extend([".", text]);
        }
    }
}

macro_rules! forward_with_visitor {
    ($($method:ident($($argument:ident: $Type:ty),*))*) => {$(
        fn $method<V>(self, $($argument: $Type,)* visitor: V) -> Result<V::Value, Self::Error>
        where
            V: Visitor<'de>,
        {
            self.inner.$method($($argument,)* Watch::new(visitor, self.trail))
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Watch<'_, D> {
    type Error = D::Error;

    forward_with_visitor! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_tuple(len: usize)
        deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: Names)
        deserialize_enum(name: &'static str, variants: Names)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_identifier(Watch {
            takes_name: true,
            ..Watch::new(visitor, self.trail)
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let path = self.trail.borrow().path.clone();
        self.trail.borrow_mut().ignored.push(path);
        self.inner.deserialize_ignored_any(visitor)
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! forward_values {
    ($($method:ident($($value:ident: $Type:ty)?) $($note:ident)?,)*) => {$(
        fn $method<E: serde::de::Error>(self $(, $value: $Type)?) -> Result<V::Value, E> {
            $(self.note(&$note);)?
            self.inner.$method($($value)?)
        }
    )*};
}

macro_rules! forward_parts {
    ($($method:ident($Part:ident))*) => {$(
        fn $method<P: $Part<'de>>(self, part: P) -> Result<V::Value, P::Error> {
            self.inner.$method(Watch::new(part, self.trail))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Watch<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    forward_values! {
        visit_none(), visit_unit(), visit_bool(v: bool), visit_char(v: char),
        visit_i8(v: i8), visit_i16(v: i16), visit_i32(v: i32), visit_i64(v: i64),
        visit_u8(v: u8), visit_u16(v: u16), visit_u32(v: u32), visit_u64(v: u64),
        visit_i128(v: i128), visit_u128(v: u128), visit_f32(v: f32), visit_f64(v: f64),
        visit_bytes(v: &[u8]), visit_borrowed_bytes(v: &'de [u8]), visit_byte_buf(v: Vec<u8>),
        visit_str(v: &str) v, visit_borrowed_str(v: &'de str) v, visit_string(v: String) v,
    }

    forward_parts! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Watch<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Watch::new(deserializer, self.trail))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Watch<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        self.inner.next_element_seed(self.next(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Watch<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        self.inner.next_key_seed(self.next(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(Watch::new(seed, self.trail))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, 't, A: EnumAccess<'de>> EnumAccess<'de> for Watch<'t, A> {
    type Error = A::Error;
    type Variant = Watch<'t, A::Variant>;

    fn variant_seed<S>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let (name, variant) = self.inner.variant_seed(Watch::new(seed, self.trail))?;
        Ok((name, Watch::new(variant, self.trail)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Watch<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner
            .newtype_variant_seed(Watch::new(seed, self.trail))
    }

    forward_with_visitor! {
        tuple_variant(len: usize)
        struct_variant(fields: Names)
    }
}
