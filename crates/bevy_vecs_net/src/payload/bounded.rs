//! A deserializer that limits depth and work.
//!
//! Postcard limits neither. A few kilobytes of a recursive type overflow the stack, and ten bytes
//! can claim a list of more empty elements than could ever be counted.

use std::{cell::Cell, fmt};

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::DecodeError;

/// How many elements and fields a value may have for each of its bytes.
const ELEMENTS_PER_BYTE: usize = 64;

pub(super) fn deserialize<'de, T: Deserialize<'de>>(
    reader: impl Deserializer<'de, Error = postcard::Error>,
    nesting: u32,
    len: usize,
) -> Result<T, DecodeError> {
    let budget = Budget {
        nesting,
        depth: Cell::new(0),
        elements: Cell::new((len + 1).saturating_mul(ELEMENTS_PER_BYTE)),
        passed: Cell::new(None),
    };
    T::deserialize(budget.wrap(reader))
        .map_err(|error| budget.passed.take().unwrap_or(error.into()))
}

struct Budget {
    nesting: u32,
    depth: Cell<u32>,
    elements: Cell<usize>,
    /// Postcard's errors drop their messages, so the limit that was passed is kept here.
    passed: Cell<Option<DecodeError>>,
}

impl Budget {
    fn wrap<T>(&self, inner: T) -> Bounded<'_, T> {
        Bounded {
            inner,
            budget: self,
        }
    }

    fn descend<T, E: de::Error>(&self, visit: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let (depth, limit) = (self.depth.get(), self.nesting);
        if depth == limit {
            return Err(self.refuse(DecodeError::TooDeep { limit }));
        }
        self.depth.set(depth + 1);
        let value = visit();
        self.depth.set(depth);
        value
    }

    fn count_element<E: de::Error>(&self) -> Result<(), E> {
        let left = self.elements.get().checked_sub(1);
        let left = left.ok_or_else(|| self.refuse(DecodeError::TooManyElements))?;
        self.elements.set(left);
        Ok(())
    }

    fn refuse<E: de::Error>(&self, why: DecodeError) -> E {
        let error = E::custom(&why);
        self.passed.set(Some(why));
        error
    }
}

/// Wraps each of serde's parts, so that whatever it hands on is wrapped too.
struct Bounded<'b, T> {
    inner: T,
    budget: &'b Budget,
}

/// Passes on methods that end in a visitor. `$how` says whether the value has parts to watch.
macro_rules! forward {
    ($how:ident: $($method:ident($($argument:ident: $Type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $Type,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.inner.$method($($argument,)* forward!($how self.budget, visitor))
        }
    )*};
    (plain $budget:expr, $visitor:ident) => { $visitor };
    (compound $budget:expr, $visitor:ident) => { $budget.wrap($visitor) };
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Bounded<'_, D> {
    type Error = D::Error;

    // Postcard refuses `any`, `ignored_any` and `identifier`, so no value hides behind them.
    forward! { plain:
        deserialize_any() deserialize_ignored_any() deserialize_identifier() deserialize_bool()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_char() deserialize_str()
        deserialize_string() deserialize_bytes() deserialize_byte_buf() deserialize_unit()
        deserialize_unit_struct(name: &'static str)
    }

    forward! { compound:
        deserialize_option() deserialize_seq() deserialize_map() deserialize_tuple(len: usize)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

/// Passes on the visits that go one level down.
macro_rules! descend {
    ($($method:ident: $Parts:ident)*) => {$(
        fn $method<P: $Parts<'de>>(self, parts: P) -> Result<V::Value, P::Error> {
            self.budget.descend(|| self.inner.$method(self.budget.wrap(parts)))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Bounded<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    descend! {
        visit_some: Deserializer
        visit_newtype_struct: Deserializer
        visit_seq: SeqAccess
        visit_map: MapAccess
        visit_enum: EnumAccess
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Bounded<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<S::Value, D::Error> {
        self.budget.count_element()?;
        self.inner.deserialize(self.budget.wrap(reader))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Bounded<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        self.inner.next_element_seed(self.budget.wrap(seed))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Bounded<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        self.inner.next_key_seed(self.budget.wrap(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(self.budget.wrap(seed))
    }
}

impl<'de, 'b, A: EnumAccess<'de>> EnumAccess<'de> for Bounded<'b, A> {
    type Error = A::Error;
    type Variant = Bounded<'b, A::Variant>;

    fn variant_seed<S>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let (tag, variant) = self.inner.variant_seed(seed)?;
        Ok((tag, self.budget.wrap(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Bounded<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(self.budget.wrap(seed))
    }

    forward! { compound:
        tuple_variant(len: usize) struct_variant(fields: &'static [&'static str])
    }
}
