//! Whole numbers, which some tools write with a point.

use std::fmt;

use bevy_reflect::TypeInfo;
use serde::de::{self, Unexpected, Visitor};

/// Up to here an `f64` holds every whole number exactly.
const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Reads `3` or `3.0`, if it is in the range.
#[derive(Clone, Copy)]
pub(super) struct WholeNumber {
    min: i128,
    max: i128,
}

impl WholeNumber {
    pub const U64: Self = Self {
        min: 0,
        max: u64::MAX as i128,
    };

    /// `None` unless the type is an integer of at most 64 bits.
    pub fn of(info: &TypeInfo) -> Option<Self> {
        macro_rules! first_of {
            ($($integer:ty),*) => {
                $(if info.is::<$integer>() {
                    return Some(Self { min: <$integer>::MIN as i128, max: <$integer>::MAX as i128 });
                })*
            };
        }
        first_of!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
        None
    }
}

impl Visitor<'_> for WholeNumber {
    type Value = i128;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number")
    }

    fn visit_i128<E: de::Error>(self, number: i128) -> Result<i128, E> {
        let Self { min, max } = self;
        let outside = || E::custom(format!("{number} is not between {min} and {max}"));
        (min..=max)
            .contains(&number)
            .then_some(number)
            .ok_or_else(outside)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<i128, E> {
        self.visit_i128(number.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<i128, E> {
        self.visit_i128(number.into())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<i128, E> {
        if number.fract() == 0.0 && number.abs() < MAX_EXACT {
            return self.visit_i128(number as i128);
        }
        Err(E::invalid_value(Unexpected::Float(number), &self))
    }
}
