//! How a save refers to an entity.

use std::sync::Arc;

use arrayvec::ArrayString;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{context, parse::FromText};
use crate::{
    ecs::{Query, Scene, System},
    storage::Entity,
};

const TYPE_PREFIX: &str = "type:";

#[derive(Clone, PartialEq, Eq, Hash, derive_more::Display)]
pub(super) enum Id {
    /// The slot and generation in the world that was saved: `1004v2`.
    #[display("{_0}v{_1}")]
    Handle(u32, u32),
    /// The component entity of the type that is saved under this name: `type:Position`.
    #[display("{TYPE_PREFIX}{_0}")]
    Type(Arc<str>),
}

impl Id {
    pub const DEAD: Self = Self::Handle(0, 0);

    pub fn of(entity: Entity) -> Self {
        Self::Handle(entity.slot(), entity.generation())
    }

    pub fn handle(&self) -> Option<(u32, u32)> {
        match *self {
            Self::Handle(slot, generation) => Some((slot, generation)),
            Self::Type(_) => None,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        if let Some(name) = text.strip_prefix(TYPE_PREFIX) {
            return Some(Self::Type(name.into()));
        }
        let middle = text.bytes().position(|byte| byte == b'v')?;
        let (slot, generation) = (&text[..middle], &text[middle + 1..]);
        Some(Self::Handle(slot.parse().ok()?, generation.parse().ok()?))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A save holds millions of these, and `Display` would take much of its time.
        let Self::Handle(slot, generation) = *self else {
            return serializer.collect_str(self);
        };
        let mut text = ArrayString::<24>::new();
        text.push_str(itoa::Buffer::new().format(slot));
        text.push('v');
        text.push_str(itoa::Buffer::new().format(generation));
        serializer.serialize_str(&text)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(FromText("an entity id such as \"1004v2\"", Self::parse))
    }
}

/// A handle is written as a string. In a save, one of another world is written as a dead one.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let append = |table: &mut Vec<_>| {
            table.push(*self);
            table.len() - 1
        };
        match context::with_table(append) {
            Some(index) => index.serialize(serializer),
            None => context::id_of(*self).serialize(serializer),
        }
    }
}

/// A handle means nothing without its world, so it can be read only as part of a save, or
/// [with a table](super::with_handle_table).
impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if context::with_table(|_| ()).is_some() {
            let index = usize::deserialize(deserializer)?;
            return context::with_table(|table| table.get(index).copied())
                .flatten()
                .ok_or_else(|| de::Error::custom("a vecs handle is not in the table of handles"));
        }
        let id = Id::deserialize(deserializer)?;
        context::entity_of(&id)
            .ok_or_else(|| de::Error::custom("a vecs handle can be read only as part of a save"))
    }
}

macro_rules! save_as_entity {
    ($($Handle:ty: $wrap:expr,)*) => {$(
        /// As its [`Entity`].
        impl Serialize for $Handle {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.entity().serialize(serializer)
            }
        }

        /// As its [`Entity`].
        impl<'de> Deserialize<'de> for $Handle {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Entity::deserialize(deserializer).map($wrap)
            }
        }
    )*};
}

save_as_entity! {
    Scene: Scene,
    Query: Query,
    System: |entity| System(Query(entity)),
}
