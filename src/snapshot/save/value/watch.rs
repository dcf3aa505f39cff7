//! A wrapper around a deserializer that sees everything which a type reads.
//!
//! It makes the formats equally strict, and notices when a type may have passed over something.
//! `serde_ignored` does the latter too, but refuses a map whose keys are tuples or structs, and
//! does not see into serde's buffer.
//!
//! The wrapper keeps the `Value` type and the `expecting` text of each visitor, since RON looks at
//! both to support flattened fields and tagged enums.

use std::fmt;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess,
    VariantAccess, Visitor,
    value::{MapAccessDeserializer, StrDeserializer},
};

use super::{outline::Outline, reading::Reading};

/// Stands in for any of serde's parts, and wraps each part that it is handed.
pub(super) struct Watch<'r, Part, const CBOR: bool> {
    inner: Part,
    reading: &'r Reading,
    /// For a visitor: the type asked for an `f32`.
    wants_f32: bool,
}

impl<'r, Part, const CBOR: bool> Watch<'r, Part, CBOR> {
    pub fn new(inner: Part, reading: &'r Reading) -> Self {
        Self {
            inner,
            reading,
            wants_f32: false,
        }
    }
}

macro_rules! forward_with_visitor {
    ($($method:ident($($argument:ident: $Type:ty),*))*) => {$(
        fn $method<V>(self, $($argument: $Type,)* visitor: V) -> Result<V::Value, Self::Error>
        where
            V: Visitor<'de>,
        {
            self.inner.$method($($argument,)* Watch::<_, CBOR>::new(visitor, self.reading))
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>, const CBOR: bool> Deserializer<'de> for Watch<'_, D, CBOR> {
    type Error = D::Error;

    forward_with_visitor! {
        deserialize_bool() deserialize_char() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_tuple(len: usize)
        deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: Names)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.reading.doubt();
        if self.reading.note(Outline::buffer) == Some(true) {
            self.inner.deserialize_ignored_any(IgnoredAny)?;
            // The buffer takes these bytes, but they are no text, number or container.
            return visitor.visit_bytes(b"\xFF");
        }
        (self.inner).deserialize_any(Watch::<_, CBOR>::new(visitor, self.reading))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.reading.doubt();
        self.reading.note(Outline::ignore);
        self.inner.deserialize_ignored_any(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.reading.note(Outline::key_is_name);
        (self.inner).deserialize_identifier(Watch::<_, CBOR>::new(visitor, self.reading))
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let mut visitor = Watch::<_, CBOR>::new(visitor, self.reading);
        visitor.wants_f32 = true;
        // Asked for an `f32`, RON would turn too large a number into infinity unseen.
        if !CBOR && self.reading.is_ron {
            self.inner.deserialize_any(visitor)
        } else {
            self.inner.deserialize_f32(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if CBOR {
            (self.inner).deserialize_any(Watch::<_, CBOR>::new(CborEnum(visitor), self.reading))
        } else {
            let visitor = Watch::<_, CBOR>::new(visitor, self.reading);
            self.inner.deserialize_enum(name, variants, visitor)
        }
    }

    fn is_human_readable(&self) -> bool {
        self.reading.human_readable
    }
}

/// Reads an enum from a name, or from a map of the name to the data.
///
/// ciborium does not check which of the two it has met. A variant that has gained data would take
/// the next item for it, and one that has lost its data would leave it to the next field.
struct CborEnum<V>(V);

impl<'de, V: Visitor<'de>> Visitor<'de> for CborEnum<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<V::Value, E> {
        self.0.visit_enum(StrDeserializer::new(name))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.0.visit_enum(MapAccessDeserializer::new(map))
    }
}

macro_rules! forward_values {
    ($($method:ident($($value:ident: $Type:ty)?) $($note:ident)?,)*) => {$(
        fn $method<E: Error>(self $(, $value: $Type)?) -> Result<V::Value, E> {
            $(note_text(self.reading, &$note);)?
            self.inner.$method($($value)?)
        }
    )*};
}

macro_rules! forward_wrappers {
    ($($method:ident)*) => {$(
        fn $method<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
            self.reading.descend().map_err(D::Error::custom)?;
            let value = self.inner.$method(Watch::<_, CBOR>::new(inner, self.reading));
            self.reading.ascend();
            value
        }
    )*};
}

impl<'de, V: Visitor<'de>, const CBOR: bool> Visitor<'de> for Watch<'_, V, CBOR> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    forward_values! {
        visit_none(), visit_unit(), visit_bool(v: bool), visit_char(v: char), visit_f32(v: f32),
        visit_i8(v: i8), visit_i16(v: i16), visit_i32(v: i32), visit_i64(v: i64),
        visit_u8(v: u8), visit_u16(v: u16), visit_u32(v: u32), visit_u64(v: u64),
        visit_i128(v: i128), visit_u128(v: u128),
        visit_bytes(v: &[u8]), visit_borrowed_bytes(v: &'de [u8]), visit_byte_buf(v: Vec<u8>),
        visit_str(v: &str) v, visit_borrowed_str(v: &'de str) v, visit_string(v: String) v,
    }

    forward_wrappers! { visit_some visit_newtype_struct }

    fn visit_f64<E: Error>(self, number: f64) -> Result<V::Value, E> {
        let number = check_float(number, self.wants_f32, self.reading)?;
        self.inner.visit_f64(number)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let mut items = Items::<_, CBOR>::open(inner, self.reading)?;
        let value = self.inner.visit_seq(&mut items)?;
        if !items.is_over {
            items.inner.next_element_seed(LeftOver)?;
        }
        items.close();
        Ok(value)
    }

    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let mut items = Items::<_, CBOR>::open(inner, self.reading)?;
        let value = self.inner.visit_map(&mut items)?;
        if !items.is_over {
            items.inner.next_key_seed(LeftOver)?;
        }
        items.close();
        Ok(value)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let level = Items::<_, CBOR>::open((), self.reading)?;
        let value = (self.inner).visit_enum(Watch::<_, CBOR>::new(inner, self.reading))?;
        level.close();
        Ok(value)
    }
}

#[inline]
fn note_text(reading: &Reading, text: &str) {
    reading.note(|outline| outline.text(text));
}

/// Returns the number to hand on, unless it is meant for an `f32` and too large for one.
#[inline]
fn check_float<E: Error>(number: f64, wants_f32: bool, reading: &Reading) -> Result<f64, E> {
    /// The bits of an `f64` that an `f32` has no room for.
    const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;

    if number.is_finite() && (number as f32).is_infinite() {
        if wants_f32 {
            return Err(E::custom(format_args!("{number:e} does not fit in an f32")));
        }
        if reading.note(|outline| outline.zero_huge_floats) == Some(true) {
            return Ok(0.0);
        }
    } else if wants_f32 && number.to_bits().trailing_zeros() == EXTRA_BITS - 1 {
        // The number is halfway between two `f32`s, so only its digits tell which is nearer.
        return Ok(number.to_string().parse::<f32>().map_or(number, f64::from));
    }
    Ok(number)
}

/// Refuses whatever item it is given.
struct LeftOver;

impl<'de> DeserializeSeed<'de> for LeftOver {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, _: D) -> Result<(), D::Error> {
        Err(D::Error::custom("there are more items than the type holds"))
    }
}

impl<'de, S: DeserializeSeed<'de>, const CBOR: bool> DeserializeSeed<'de> for Watch<'_, S, CBOR> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        (self.inner).deserialize(Watch::<_, CBOR>::new(deserializer, self.reading))
    }
}

/// The items of a container that is being read.
struct Items<'r, A, const CBOR: bool> {
    inner: A,
    reading: &'r Reading,
    /// The container's level in the outline.
    level: usize,
    /// The format has said that there are no more, and must not be asked again.
    is_over: bool,
}

impl<'r, A, const CBOR: bool> Items<'r, A, CBOR> {
    fn open<E: Error>(inner: A, reading: &'r Reading) -> Result<Self, E> {
        reading.descend().map_err(E::custom)?;
        Ok(Self {
            inner,
            reading,
            level: reading.note(Outline::open).unwrap_or_default(),
            is_over: false,
        })
    }

    /// After an error this is not called, so that the outline still shows where the error was.
    fn close(&self) {
        self.reading.note(|outline| outline.close(self.level));
    }
}

impl<A, const CBOR: bool> Drop for Items<'_, A, CBOR> {
    fn drop(&mut self) {
        self.reading.ascend();
    }
}

impl<'de, A: SeqAccess<'de>, const CBOR: bool> SeqAccess<'de> for Items<'_, A, CBOR> {
    type Error = A::Error;

    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        if self.is_over {
            return Ok(None);
        }
        self.reading.note(Outline::start_item);
        let item = (self.inner).next_element_seed(Watch::<_, CBOR>::new(seed, self.reading));
        self.is_over = matches!(item, Ok(None));
        item
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>, const CBOR: bool> MapAccess<'de> for Items<'_, A, CBOR> {
    type Error = A::Error;

    fn next_key_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        if self.is_over {
            return Ok(None);
        }
        self.reading.note(Outline::start_key);
        let key = (self.inner).next_key_seed(Watch::<_, CBOR>::new(seed, self.reading));
        self.is_over = matches!(key, Ok(None));
        key
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.reading.note(Outline::start_value);
        (self.inner).next_value_seed(Watch::<_, CBOR>::new(seed, self.reading))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, 'r, A: EnumAccess<'de>, const CBOR: bool> EnumAccess<'de> for Watch<'r, A, CBOR> {
    type Error = A::Error;
    type Variant = Watch<'r, A::Variant, CBOR>;

    fn variant_seed<S>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        self.reading.note(Outline::start_key);
        let (name, data) = (self.inner).variant_seed(Watch::<_, CBOR>::new(seed, self.reading))?;
        self.reading.note(Outline::start_value);
        Ok((name, Watch::new(data, self.reading)))
    }
}

impl<'de, A: VariantAccess<'de>, const CBOR: bool> VariantAccess<'de> for Watch<'_, A, CBOR> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        (self.inner).newtype_variant_seed(Watch::<_, CBOR>::new(seed, self.reading))
    }

    forward_with_visitor! {
        tuple_variant(len: usize)
        struct_variant(fields: Names)
    }
}
