//! The list of entities in a binary save.
//!
//! Spelling out each entity's keys and ids would take most of the time of a large save. So what
//! nearly every entity has is packed into a row with postcard, and only the rest is a record.

use std::mem;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    codec::{parse_cbor, write_cbor},
    document::Record,
    id::Id,
    parse::{Entries, RawValue, TypeName, type_index},
};

const UNLISTED_TYPE: &str = "a row has a type that is not listed";

/// A slot and a generation.
type Handle = (u32, u32);

/// It is followed by `value_count` pairs: the index of a type's name, and the bytes of the value.
#[derive(Serialize, Deserialize)]
struct Row<'a> {
    id: Option<Handle>,
    scene: Option<Handle>,
    parent: Option<Handle>,
    value_count: u32,
    /// The rest of the record in CBOR. Empty if there is none.
    #[serde(with = "serde_bytes")]
    details: &'a [u8],
}

#[derive(Default, Serialize)]
pub(super) struct Packer {
    types: Vec<String>,
    #[serde(with = "serde_bytes")]
    rows: Vec<u8>,
    /// By the address of the name, which all the values of a type share.
    #[serde(skip)]
    type_indices: HashMap<usize, u32>,
}

impl Packer {
    /// Packs a record, and leaves it blank. `V` must serialize as a string of bytes.
    pub fn take<V: Serialize + PartialEq>(&mut self, record: &mut Record<V>) -> Result<(), String> {
        let take_handle = |id: &mut Option<Id>| id.take_if(|id| id.handle().is_some())?.handle();
        let (scene, parent) = (
            take_handle(&mut record.scene),
            take_handle(&mut record.parent),
        );
        let id = record.id.handle();
        let mut values = mem::take(&mut record.components.0);
        let mut details = Vec::new();
        // The id of a type does not fit in a row.
        if record.has_details() || id.is_none() {
            write_cbor(record, &mut details)?;
            *record = Record::BLANK;
        }
        let value_count = values.len() as u32;
        self.write(&Row {
            id,
            scene,
            parent,
            value_count,
            details: &details,
        })?;
        for (name, value) in &values {
            let address = name.as_ptr().addr();
            let index = *self.type_indices.entry(address).or_insert_with(|| {
                self.types.push(name.to_string());
                self.types.len() as u32 - 1
            });
            self.write(&(index, value))?;
        }
        values.clear();
        record.components.0 = values;
        Ok(())
    }

    fn write(&mut self, item: &impl Serialize) -> Result<(), String> {
        let rows = postcard::to_extend(item, std::mem::take(&mut self.rows));
        self.rows = rows.map_err(|error| error.to_string())?;
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "packed entities")]
pub(super) struct Packed {
    types: Vec<TypeName>,
    rows: serde_bytes::ByteBuf,
}

impl Packed {
    pub fn unpack(self, entries: &mut Entries) -> Result<(), String> {
        let (rows, damaged) = (&self.rows, |_| "a row is damaged".to_owned());
        let start = RawValue::set_aside(rows).0.start;
        let types: Vec<_> = self.types.iter().map(|name| type_index(&name.0)).collect();
        let id = |(slot, generation)| Id::Handle(slot, generation);
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let row: Row<'_>;
            (row, rest) = postcard::take_from_bytes(rest).map_err(damaged)?;
            let mut previous = None;
            for _ in 0..row.value_count {
                let (index, bytes): (usize, &[u8]);
                ((index, bytes), rest) = postcard::take_from_bytes(rest).map_err(damaged)?;
                let TypeName(name) = self.types.get(index).ok_or(UNLISTED_TYPE)?;
                if previous.replace(name) >= Some(name) {
                    return Err(format!("`{name}` is given twice, or out of order"));
                }
                let end = start + rows.len() - rest.len();
                let value = RawValue(end - bytes.len()..end);
                entries.values.push((types[index], value));
            }
            let mut details: Option<Box<Record<RawValue>>> = match row.details {
                [] => None,
                bytes => Some(parse_cbor(bytes)?),
            };
            let own_in_details = || Some(details.as_ref()?.id.clone());
            let own = (row.id.map(id).or_else(own_in_details)).ok_or("a row has no id")?;
            let parent = (row.parent.map(id)).or_else(|| details.as_mut()?.parent.take());
            entries.push(own, row.scene.map(id), parent, details);
        }
        Ok(())
    }
}
