//! Parsing a save into a compact list of entities. The values stay encoded, because the handles
//! in them can be resolved only once every entity is known.

use std::{cell::RefCell, fmt, mem, ops::Range, sync::Arc};

use foldhash::{HashMap, HashSet};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, value::MapAccessDeserializer},
};

use super::{
    MAX_NESTING,
    codec::{Source, require_version},
    context::with_value,
    document::{Document, Program, Record, Role, WorldState},
    id::Id,
    invalid,
    packed::Packed,
    value::Encoded,
};
use crate::{
    ecs::{Error, Result},
    storage::{Entities, Paged},
};

thread_local! {
    static PARSER: RefCell<Option<Parser>> = const { RefCell::new(None) };
}

/// Where an encoded value lies: in the text, or among the bytes that were set aside.
#[derive(PartialEq)]
pub(super) struct RawValue(pub Range<usize>);

/// An entity of a save. Most have nothing but these fields, and the rest keep their record.
pub(super) struct Entry {
    pub id: Id,
    pub scene: Option<Id>,
    pub parent: Option<Id>,
    values: Range<u32>,
    details: Option<Box<Record<RawValue>>>,
}

static NO_DETAILS: Record<RawValue> = Record::BLANK;

impl Entry {
    /// Its record, without the id, scene, parent and components.
    pub fn details(&self) -> &Record<RawValue> {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }

    pub fn role(&self) -> Role {
        self.details().role
    }

    /// If the entry is a scene, whether that is paused.
    pub fn pause(&self) -> Option<bool> {
        (self.role() == Role::Scene).then(|| self.details().disabled)
    }

    /// Empty if it has none.
    pub fn name(&self) -> &str {
        self.details().name.as_deref().unwrap_or_default()
    }

    pub fn describe(&self) -> String {
        match &self.id {
            Id::Type(name) => self.role().describe(name),
            Id::Handle(..) => self.role().describe(self.name()),
        }
    }

    pub fn blame(&self, why: impl fmt::Display) -> Error {
        match self.name() {
            "" => invalid(format!("entity {}: {why}", self.id)),
            name => invalid(format!("entity {} `{name}`: {why}", self.id)),
        }
    }
}

/// Finds an entry by its handle in the save.
#[derive(Default)]
pub(super) struct Index(Paged<(u32, u32), 256>);

impl Index {
    pub fn get(&self, id: &Id) -> Option<usize> {
        let (slot, generation) = id.handle()?;
        let (listed, index) = self.at(slot)?;
        (listed == generation).then_some(index)
    }

    /// The entry in this slot, with its generation.
    pub fn at(&self, slot: u32) -> Option<(u32, usize)> {
        let (generation, index) = self.0.get(slot);
        (generation != 0).then_some((generation, index as usize))
    }
}

pub(super) struct Save<'a> {
    pub entries: Vec<Entry>,
    pub index: Arc<Index>,
    /// Absent from the save of a subtree.
    pub state: Option<WorldState>,
    source: Source<'a>,
    /// Each with the index of its type in `type_names`.
    values: Vec<(u32, RawValue)>,
    /// Every type that the entities name.
    pub type_names: Vec<Arc<str>>,
    binary_values: Vec<u8>,
}

impl<'a> Save<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let source = Source::open(bytes)?;
        let parse = || source.parse::<Document<Entries, WorldState>>();
        let (parser, document) = with_value(&PARSER, Parser::new(&source), parse);
        let document = document.or_else(|why| {
            source.version().map(require_version).transpose()?;
            Err(invalid(why))
        })?;
        require_version(document.version)?;
        let Entries { entries, values } = document.entities;
        let save = Self {
            index: Arc::new(index(&entries)?),
            entries,
            state: document.world,
            source,
            values,
            binary_values: parser.binary_values,
            type_names: parser.type_names,
        };
        save.check_scenes()?;
        Ok(save)
    }

    /// What the program had set up. The save of a subtree, or one of version 1, does not say.
    pub fn program(&self) -> Option<&Program> {
        self.state.as_ref()?.program.as_ref()
    }

    /// The entry's components in the order of their names, each with the index of that.
    pub fn values_of(&self, entry: &Entry) -> &[(u32, RawValue)] {
        &self.values[entry.values.start as usize..entry.values.end as usize]
    }

    /// The entries with their indices: the scenes, and then the rest.
    pub fn scenes_first(&self) -> impl Iterator<Item = (usize, &Entry)> {
        let all = self.entries.iter().enumerate();
        let scenes = all.clone().filter(|entry| entry.1.role() == Role::Scene);
        scenes.chain(all.filter(|entry| entry.1.role() != Role::Scene))
    }

    /// About how many values and edges there are.
    pub fn part_count(&self) -> usize {
        let children = self.entries.iter().filter(|entry| entry.parent.is_some());
        self.values.len() + children.count()
    }

    pub fn holds_type(&self, name: &str) -> bool {
        self.type_names.iter().any(|held| **held == *name)
    }

    pub fn encoded(&self, RawValue(range): &RawValue) -> Encoded<'_> {
        match &self.source {
            Source::Ron(text) => Encoded::Ron(&text[range.clone()]),
            Source::Json(text) => Encoded::Json(&text[range.clone()]),
            Source::Cbor(..) => Encoded::Cbor(&self.binary_values[range.clone()]),
        }
    }

    /// Where a value, or a place in it, lies in the text. Empty for a binary save.
    pub fn place(&self, RawValue(range): &RawValue, offset: Option<usize>) -> String {
        let before = self.source.text().get(..range.start + offset.unwrap_or(0));
        match before.and_then(|before| before.split('\n').enumerate().last()) {
            Some((line, start)) if !self.source.text().is_empty() => {
                format!(" at line {} column {}", line + 1, start.chars().count() + 1)
            }
            _ => String::new(),
        }
    }

    /// Each entry must lie in a scene of the save, and each scene in one that is listed earlier.
    fn check_scenes(&self) -> Result {
        let mut depths = HashMap::default();
        for (_, entry) in self.scenes_first() {
            let (id, mut depth) = (&entry.id, 0);
            if let Some(scene) = &entry.scene {
                let unknown = || invalid(format!("{id} lies in {scene}, which is no scene"));
                depth = *depths.get(scene).ok_or_else(unknown)?;
            }
            if depth > MAX_NESTING {
                return Err(invalid(format!("scenes nest more than {MAX_NESTING} deep")));
            }
            if entry.role() == Role::Scene {
                depths.insert(id, depth + 1);
            }
        }
        Ok(())
    }
}

fn index(entries: &[Entry]) -> Result<Index> {
    let (mut index, mut types) = (Index::default(), HashSet::default());
    for (position, entry) in entries.iter().enumerate() {
        let id = &entry.id;
        if matches!(id, Id::Type(_)) != (entry.role() == Role::Component) {
            return Err(invalid(format!(
                "{id} has the wrong kind of id for its role"
            )));
        }
        let is_new = match *id {
            Id::Type(_) => types.insert(id),
            Id::Handle(slot, generation) if Entities::is_valid(slot, generation) => {
                mem::replace(index.0.get_mut(slot), (generation, position as u32)).0 == 0
            }
            Id::Handle(..) => return Err(invalid(format!("no entity can have the handle {id}"))),
        };
        if !is_new {
            return Err(invalid(format!("{id} is listed twice")));
        }
    }
    Ok(index)
}

/// How a value lies in the document.
#[derive(Clone, Copy)]
enum Embedding {
    Ron,
    Json,
    /// As a string of bytes, in a packed list of entities.
    CborBytes,
    /// As CBOR items, in the plain list of version 1.
    CborItems,
}

struct Parser {
    embedding: Embedding,
    text_address: usize,
    binary_values: Vec<u8>,
    type_names: Vec<Arc<str>>,
    /// Where each is in `type_names`.
    type_indices: HashMap<Arc<str>, u32>,
}

impl Parser {
    fn new(source: &Source<'_>) -> Self {
        Self {
            embedding: match source {
                Source::Ron(_) => Embedding::Ron,
                Source::Json(_) => Embedding::Json,
                Source::Cbor(_) => Embedding::CborItems,
            },
            text_address: source.text().as_ptr().addr(),
            binary_values: Vec::new(),
            type_names: Vec::new(),
            type_indices: HashMap::default(),
        }
    }

    /// The index of a name in `type_names`, to which it is added if it is new.
    fn type_index(&mut self, name: &str) -> u32 {
        self.type_indices.get(name).copied().unwrap_or_else(|| {
            let (name, index) = (Arc::<str>::from(name), self.type_names.len() as u32);
            self.type_names.push(name.clone());
            self.type_indices.insert(name, index);
            index
        })
    }

    fn with<R>(body: impl FnOnce(&mut Self) -> R) -> R {
        PARSER.with_borrow_mut(|parser| body(parser.as_mut().expect("a save should be parsing")))
    }
}

impl RawValue {
    /// `value` must be a slice of the text.
    fn in_text(value: &str) -> Self {
        let start = value.as_ptr().addr() - Parser::with(|parser| parser.text_address);
        Self(start..start + value.len())
    }

    /// Keeps a copy of the bytes with the save that is being parsed.
    pub fn set_aside(value: &[u8]) -> Self {
        Parser::with(|Parser { binary_values, .. }| {
            binary_values.extend_from_slice(value);
            Self(binary_values.len() - value.len()..binary_values.len())
        })
    }
}

impl<'de> Deserialize<'de> for RawValue {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(match Parser::with(|parser| parser.embedding) {
            Embedding::Ron => Self::in_text(<&ron::value::RawValue>::deserialize(from)?.get_ron()),
            Embedding::Json => {
                Self::in_text(<&serde_json::value::RawValue>::deserialize(from)?.get())
            }
            Embedding::CborBytes => Self::set_aside(&serde_bytes::ByteBuf::deserialize(from)?),
            Embedding::CborItems => {
                let (value, mut bytes) = (ciborium::Value::deserialize(from)?, Vec::new());
                ciborium::into_writer(&value, &mut bytes).map_err(de::Error::custom)?;
                Self::set_aside(&bytes)
            }
        })
    }
}

/// The name of a saved type. All uses of one name share its memory.
pub(super) struct TypeName(pub Arc<str>);

impl<'de> Deserialize<'de> for TypeName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let share = |name: &str| {
            Parser::with(|parser| {
                let index = parser.type_index(name);
                Some(Self(parser.type_names[index as usize].clone()))
            })
        };
        deserializer.deserialize_str(FromText("the name of a type", share))
    }
}

/// Reads a string without copying it. It has what is expected, and the function that parses that.
pub(super) struct FromText<F>(pub &'static str, pub F);

impl<T, F: Fn(&str) -> Option<T>> de::Visitor<'_> for FromText<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.1(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

#[derive(Default)]
pub(super) struct Entries {
    entries: Vec<Entry>,
    /// The values of an entry are added before it is.
    pub values: Vec<(u32, RawValue)>,
}

/// The index of a name in [`Save::type_names`].
pub(super) fn type_index(name: &str) -> u32 {
    Parser::with(|parser| parser.type_index(name))
}

impl Entries {
    pub fn push(
        &mut self,
        id: Id,
        scene: Option<Id>,
        parent: Option<Id>,
        details: Option<Box<Record<RawValue>>>,
    ) {
        let first_value = self.entries.last().map_or(0, |entry| entry.values.end);
        let values = first_value..self.values.len() as u32;
        self.entries.push(Entry {
            id,
            scene,
            parent,
            values,
            details,
        });
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_seq(Self::default()),
            false => deserializer.deserialize_any(Self::default()),
        }
    }
}

impl<'de> de::Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of entities")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(mut record) = list.next_element::<Record<RawValue>>()? {
            for (name, value) in mem::take(&mut record.components.0) {
                self.values.push((type_index(&name), value));
            }
            let id = mem::replace(&mut record.id, Id::DEAD);
            let (scene, parent) = (record.scene.take(), record.parent.take());
            let details = record.has_details().then(|| Box::new(record));
            self.push(id, scene, parent, details);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, map: A) -> Result<Self, A::Error> {
        let packed = Packed::deserialize(MapAccessDeserializer::new(map))?;
        Parser::with(|parser| parser.embedding = Embedding::CborBytes);
        packed.unpack(&mut self).map_err(de::Error::custom)?;
        Ok(self)
    }
}
