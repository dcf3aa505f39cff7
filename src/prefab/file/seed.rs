//! Seeds that ask the parser for one kind of value, and hand it to the visitor that they hold.

use serde::de::{DeserializeSeed, Deserializer, Visitor};

macro_rules! seeds {
    ($($Seed:ident => $method:ident,)*) => {$(
        pub(super) struct $Seed<V>(pub V);

        impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for $Seed<V> {
            type Value = V::Value;

            fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<V::Value, D::Error> {
                parser.$method(self.0)
            }
        }
    )*};
}

seeds! {
    Any => deserialize_any,
    Seq => deserialize_seq,
    Map => deserialize_map,
    Str => deserialize_str,
    Identifier => deserialize_identifier,
}
