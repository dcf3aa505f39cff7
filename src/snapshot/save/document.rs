//! The layout of a save, which is the same in every format. Saves of each version must stay
//! readable, so any change here needs a new [`VERSION`].
//!
//! `V` is a component's value: on its way out, skipped, or read.

use std::{fmt, marker::PhantomData, sync::Arc, time::Duration};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, IgnoredAny, MapAccess, SeqAccess},
};

use super::{ambient, id::Id};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "V: Entry"), rename = "Save")]
#[serde(expecting = "a save")]
pub(super) struct Document<V> {
    pub version: u32,
    #[serde(deserialize_with = "read_records")]
    pub entities: Vec<Record<V>>,
    /// Absent from the save of a subtree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub world: Option<WorldState>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "V: Entry"))]
#[serde(expecting = "an entity")]
pub(super) struct Record<V> {
    pub id: Id,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Box<str>>,
    /// A look-up of its name does not give this entity.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shadowed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scene: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<Id>,
    /// The types that it has removed, and so does not inherit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<String>,
    /// Relationships' data too.
    #[serde(default, skip_serializing_if = "ByType::is_empty")]
    pub components: ByType<V>,
    #[serde(default, skip_serializing_if = "ByType::is_empty")]
    pub edges: ByType<Vec<Id>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Id>,
    /// A paused scene, or a disabled system.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
    /// A query or system that has yet to take in its first members.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unbuilt: bool,
    /// A system's own clock, then that one's source, and so on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clocks: Vec<ClockRecord>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub inbox: Vec<EventRecord<V>>,
}

impl<V> Record<V> {
    pub fn new(id: Id, role: Role) -> Self {
        Self {
            id,
            role,
            name: None,
            shadowed: false,
            uid: None,
            scene: None,
            parent: None,
            template: None,
            hidden: Vec::new(),
            components: ByType::default(),
            edges: ByType::default(),
            tags: Vec::new(),
            disabled: false,
            unbuilt: false,
            clocks: Vec::new(),
            inbox: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Role {
    #[default]
    Entity,
    Scene,
    Component,
    Module,
    Phase,
    Query,
    System,
}

impl Role {
    /// Whether only the program can make such an entity.
    pub fn needs_code(self) -> bool {
        !matches!(self, Self::Entity | Self::Scene)
    }

    pub fn describe(self, name: &str) -> String {
        let role = match self {
            Self::Entity => "entity",
            Self::Scene => "scene",
            Self::Component => "component",
            Self::Module => "module",
            Self::Phase => "phase",
            Self::Query => "query",
            Self::System => "system",
        };
        match name {
            "" => format!("an unnamed {role}"),
            name => format!("{role} `{name}`"),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a clock")]
pub(super) struct ClockRecord {
    #[serde(skip_serializing_if = "is_default")]
    pub stopped: bool,
    pub sum: Duration,
    pub count: u32,
    pub since_tick: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "V: Entry"))]
#[serde(expecting = "an event")]
pub(super) struct EventRecord<V> {
    pub event: EventKind,
    pub entity: Id,
    /// The injected values that the entity has lost since.
    #[serde(default, skip_serializing_if = "ByType::is_empty")]
    pub last: ByType<V>,
    /// The optional ones that it has gained only since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum EventKind {
    Enter,
    Exit,
    /// With the place of the `update` among the system's.
    Update(u16),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the state of a world")]
pub(super) struct WorldState {
    pub frame: u64,
    pub now: Duration,
    pub delta: Duration,
    pub first_slot: u32,
    /// Absent until one has been generated, so that a random namespace does not tell equal worlds
    /// apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uids: Option<UidState>,
    /// The last occupant of each empty slot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vacant: Vec<Id>,
    /// The same for slots that are held back, each with the frames that it has yet to wait.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<(Id, u32)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the state of the UIDs")]
pub(super) struct UidState {
    pub namespace: String,
    pub generated: u64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A map from the names of saved types, in their order.
pub(super) struct ByType<T>(pub Vec<(Arc<str>, T)>);

impl<T> ByType<T> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sort(&mut self) {
        self.0.sort_by(|a, b| a.0.cmp(&b.0));
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        let index = self.0.binary_search_by(|entry| (*entry.0).cmp(name));
        Some(&self.0[index.ok()?].1)
    }
}

impl<T> Default for ByType<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Serialize> Serialize for ByType<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (&**name, value)))
    }
}

/// A value of a [`ByType`], which may need its key to be read.
pub(super) trait Entry: Sized {
    /// `None` if it is passed over.
    fn read<'de, A: MapAccess<'de>>(name: &str, map: &mut A) -> Result<Option<Self>, A::Error>;
}

impl Entry for IgnoredAny {
    fn read<'de, A: MapAccess<'de>>(_: &str, map: &mut A) -> Result<Option<Self>, A::Error> {
        map.next_value().map(Some)
    }
}

impl Entry for Vec<Id> {
    fn read<'de, A: MapAccess<'de>>(_: &str, map: &mut A) -> Result<Option<Self>, A::Error> {
        map.next_value().map(Some)
    }
}

struct Visitor<T>(PhantomData<T>);

impl<'de, T: Entry> Deserialize<'de> for ByType<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Visitor::<Self>(PhantomData))
    }
}

impl<'de, T: Entry> de::Visitor<'de> for Visitor<ByType<T>> {
    type Value = ByType<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map whose keys are the names of types")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ByType<T>, A::Error> {
        let mut entries = ByType::default();
        while let Some(name) = map.next_key::<String>()? {
            if let Some(value) = T::read(&name, &mut map)? {
                entries.0.push((name.into(), value));
            }
        }
        entries.sort();
        match entries.0.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(de::Error::custom(format!("`{}` is given twice", pair[0].0))),
            None => Ok(entries),
        }
    }
}

/// Counts the entities as they are read, so that an error can say which it is about.
fn read_records<'de, D: Deserializer<'de>, V: Entry>(list: D) -> Result<Vec<Record<V>>, D::Error> {
    list.deserialize_seq(Visitor::<Record<V>>(PhantomData))
}

impl<'de, V: Entry> de::Visitor<'de> for Visitor<Record<V>> {
    type Value = Vec<Record<V>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of entities")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut records = Vec::new();
        while let Some(record) = list.next_element()? {
            records.push(record);
            ambient::reader(|reader| reader.record = records.len());
        }
        Ok(records)
    }
}
