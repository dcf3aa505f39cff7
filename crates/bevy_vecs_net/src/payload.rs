//! A game's value as it travels: postcard bytes, and beside them the handles that it holds.

mod bounded;

use std::fmt;

use bevy_vecs::vecs::{Entity, with_handle_table};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned},
    ser::SerializeTuple,
};
use smallvec::SmallVec;

use crate::CloseReason;

/// A handle of the server's vecs world, by which both ends name an entity. The default names none.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct ServerId {
    pub slot: u32,
    generation: u32,
}

impl ServerId {
    pub fn of(entity: Entity) -> Self {
        Self {
            slot: entity.slot(),
            generation: entity.generation(),
        }
    }
}

/// A restart count of the server's vecs world. A resume gives out handles again, so a [`ServerId`]
/// names one entity only within one epoch.
pub(crate) type Epoch = u64;

/// An encoded value. Comparing two of these tells whether a value has changed, so a networked type
/// needs neither `Clone` nor `PartialEq`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Payload {
    /// A handle stands here as its index in `handles`.
    bytes: SmallVec<[u8; 24]>,
    handles: Option<Box<HandleList>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct HandleList {
    ids: Box<[ServerId]>,
    /// The latest epoch that the sender knew of. A component's value has none, because it travels
    /// in step with the entities that it names.
    epoch: Option<Epoch>,
}

impl Payload {
    pub fn encode(
        value: &impl Serialize,
        id_of: impl Fn(Entity) -> ServerId,
    ) -> postcard::Result<Self> {
        let mut table = Vec::new();
        let bytes = with_handle_table(&mut table, || postcard::to_extend(value, SmallVec::new()))?;
        let handles = (!table.is_empty()).then(|| {
            let ids = table.into_iter().map(id_of).collect();
            Box::new(HandleList { ids, epoch: None })
        });
        Ok(Self { bytes, handles })
    }

    /// Says when the handles were taken, for an input, a call or a reply.
    pub fn dated(mut self, epoch: Epoch) -> Self {
        if let Some(handles) = &mut self.handles {
            handles.epoch = Some(epoch);
        }
        self
    }

    /// The handles cannot mean an entity that has appeared after this epoch.
    pub fn epoch(&self) -> Epoch {
        let epoch = self.handles.as_ref().and_then(|handles| handles.epoch);
        epoch.unwrap_or(Epoch::MAX)
    }

    pub fn handles(&self) -> &[ServerId] {
        self.handles.as_ref().map_or(&[], |handles| &handles.ids)
    }

    /// Translates the handles into those of the receiving world.
    pub fn resolve(&self, entity_of: impl Fn(ServerId) -> Entity) -> Resolved<'_> {
        Resolved {
            bytes: &self.bytes,
            handles: self.handles().iter().copied().map(entity_of).collect(),
            nesting: None,
        }
    }
}

/// A value that waits to be encoded, whatever its type.
pub(crate) trait Encode: Send + Sync {
    fn encode(&self, id_of: &dyn Fn(Entity) -> ServerId) -> postcard::Result<Payload>;
}

impl<T: Serialize + Send + Sync> Encode for T {
    fn encode(&self, id_of: &dyn Fn(Entity) -> ServerId) -> postcard::Result<Payload> {
        Payload::encode(self, id_of)
    }
}

/// A payload that is ready to be decoded.
pub(crate) struct Resolved<'a> {
    bytes: &'a [u8],
    handles: Vec<Entity>,
    nesting: Option<u32>,
}

impl Resolved<'_> {
    /// Bounds the stack and the time that decoding may take, for bytes that come from a client.
    pub fn untrusted(mut self, nesting: u32) -> Self {
        self.nesting = Some(nesting);
        self
    }

    pub fn decode<T: DeserializeOwned>(mut self) -> Result<T, DecodeError> {
        let mut reader = postcard::Deserializer::from_bytes(self.bytes);
        let value = with_handle_table(&mut self.handles, || match self.nesting {
            Some(nesting) => bounded::deserialize(&mut reader, nesting, self.bytes.len()),
            None => Ok(T::deserialize(&mut reader)?),
        })?;
        whole(value, reader.finalize()?)
    }
}

/// Decodes one of the crate's own messages, which have a fixed depth.
pub(crate) fn decode_message<M: DeserializeOwned>(bytes: &[u8]) -> Result<M, DecodeError> {
    let (message, rest) = postcard::take_from_bytes(bytes)?;
    whole(message, rest)
}

fn whole<T>(value: T, rest: &[u8]) -> Result<T, DecodeError> {
    (rest.is_empty().then_some(value)).ok_or(DecodeError::TrailingBytes)
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error(transparent)]
    Postcard(#[from] postcard::Error),
    #[error("bytes are left over after the value")]
    TrailingBytes,
    #[error("it has far more elements than bytes")]
    TooManyElements,
    #[error("it nests more than {limit} levels deep")]
    TooDeep { limit: u32 },
    #[error("it names a type that is not listed")]
    Unlisted,
}

impl From<DecodeError> for CloseReason {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::TooDeep { limit } => Self::TooDeep { limit },
            other => Self::Malformed(other.to_string()),
        }
    }
}

/// Most values hold no handle, so the lowest bit of the length says whether a list of them follows
/// the bytes. That saves a byte in each update.
impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let has_handles = usize::from(self.handles.is_some());
        let mut parts = serializer.serialize_tuple(1 + self.bytes.len() + has_handles)?;
        parts.serialize_element(&(self.bytes.len() << 1 | has_handles))?;
        for byte in &self.bytes {
            parts.serialize_element(byte)?;
        }
        if let Some(handles) = &self.handles {
            parts.serialize_element(handles)?;
        }
        parts.end()
    }
}

impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Payload;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an encoded value")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut parts: A) -> Result<Payload, A::Error> {
                let short = || de::Error::custom("the value ends early");
                let header: usize = parts.next_element()?.ok_or_else(short)?;
                // The length is the sender's claim, so no memory is reserved for it.
                let mut bytes = SmallVec::new();
                for _ in 0..header >> 1 {
                    bytes.push(parts.next_element()?.ok_or_else(short)?);
                }
                let handles = match header & 1 {
                    0 => None,
                    _ => Some(parts.next_element()?.ok_or_else(short)?),
                };
                Ok(Payload { bytes, handles })
            }
        }

        deserializer.deserialize_tuple(usize::MAX, Visitor)
    }
}
