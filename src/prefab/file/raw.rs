//! Reading a value as its text.

use std::{cell::Cell, fmt, sync::LazyLock};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, Visitor},
};

use super::source::Format;

#[derive(Clone, Copy)]
pub(super) struct RawSeed(pub Format);

impl<'a> DeserializeSeed<'a> for RawSeed {
    type Value = &'a str;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<&'a str, D::Error> {
        Ok(match self.0 {
            Format::Ron => deserializer.deserialize_newtype_struct(*RON_RAW_VALUE, self)?,
            Format::Json => <&serde_json::value::RawValue>::deserialize(deserializer)?.get(),
        })
    }
}

impl<'a> Visitor<'a> for RawSeed {
    type Value = &'a str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<&'a str, E> {
        Ok(text)
    }
}

/// The name by which RON's `RawValue` asks for a value's text. `RawValue` itself will not do: it
/// parses the text again without the file's extensions, and refuses what they allow.
static RON_RAW_VALUE: LazyLock<&str> = LazyLock::new(|| {
    let name = Cell::new("");
    _ = <&ron::value::RawValue>::deserialize(NameProbe(&name));
    name.get()
});

/// Notes the name of the newtype struct that it is asked for, and gives nothing.
struct NameProbe<'a>(&'a Cell<&'static str>);

impl<'de> Deserializer<'de> for NameProbe<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("there is no value"))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.0.set(name);
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
