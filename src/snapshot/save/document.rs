//! The layout of a save, which is the same in every format. Saves of each version must stay
//! readable, so any change here needs a new [`VERSION`].
//!
//! Version 2 only adds keys to version 1, so one set of types reads both. `V` is a component's
//! value, which is encoded by itself.

use std::{fmt, marker::PhantomData, sync::Arc, time::Duration};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, MapAccess},
};

use super::{id::Id, parse::TypeName};
use crate::ecs::host::Event;

pub(super) const VERSION: u32 = 2;

/// `E` is the list of [`Record`]s and `W` the [`WorldState`], in forms that can be streamed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename = "Save", expecting = "a save")]
pub(super) struct Document<E, W> {
    pub version: u32,
    pub entities: E,
    /// Absent from the save of a subtree.
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub world: Option<W>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entity")]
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
    #[serde(default = "ByType::default", skip_serializing_if = "ByType::is_empty")]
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
    /// What a module, query or system is made of, which tells it from others of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Box<str>>,
    /// What each `update` of a system watches: a type's name, or a tag's id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watches: Vec<String>,
    /// A system's own clock, then that one's source, and so on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clocks: Vec<ClockRecord>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub inbox: Vec<EventRecord<V>>,
}

impl<V> Record<V> {
    pub const BLANK: Self = Self {
        id: Id::DEAD,
        role: Role::Entity,
        name: None,
        shadowed: false,
        uid: None,
        scene: None,
        parent: None,
        template: None,
        hidden: Vec::new(),
        components: ByType(Vec::new()),
        edges: ByType(Vec::new()),
        tags: Vec::new(),
        disabled: false,
        unbuilt: false,
        code: None,
        watches: Vec::new(),
        clocks: Vec::new(),
        inbox: Vec::new(),
    };

    /// Whether it holds more than an id.
    pub fn has_details(&self) -> bool
    where
        V: PartialEq,
    {
        let id = self.id.clone();
        *self != Self { id, ..Self::BLANK }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Role {
    #[default]
    Entity,
    Scene,
    Component,
    Module,
    Phase,
    Query,
    System,
    /// It is marked `DontSave`. Its id is listed so that others can refer to it.
    LeftOut,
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
            Self::LeftOut => "`DontSave` entity",
        };
        match name {
            "" => format!("an unnamed {role}"),
            name => format!("{role} `{name}`"),
        }
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a clock")]
pub(super) struct ClockRecord {
    #[serde(skip_serializing_if = "is_default")]
    pub stopped: bool,
    pub sum: Duration,
    pub count: u32,
    pub since_tick: Duration,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an event")]
pub(super) struct EventRecord<V> {
    #[serde(with = "EventKind")]
    pub event: Event,
    pub entity: Id,
    /// The injected values that the entity has lost since.
    #[serde(default = "ByType::default", skip_serializing_if = "ByType::is_empty")]
    pub last: ByType<V>,
    /// The injected values that it inherited, each with the template that still owns it.
    #[serde(default, skip_serializing_if = "ByType::is_empty")]
    pub shared: ByType<Id>,
    /// The types in `last` that it inherited from a template that has lost them since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<String>,
    /// The optional ones that it has gained only since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// The edges that the callback follows, as they were: source, relationship and any target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edges: Vec<(Id, String, Option<Id>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Event")]
enum EventKind {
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
    /// Ranges of slots, first and last, each with the last generation of its empty slots.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub generations: Vec<(u32, u32, u32)>,
    /// The last occupant of each empty slot that those do not cover.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vacant: Vec<Id>,
    /// The same for slots that are held back, each with the frames that it has yet to wait.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<(Id, u32)>,
    /// Empty for a small world, which does not place its entities by kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<KindState>,
    /// Absent from version 1.
    #[serde(default)]
    pub program: Option<Program>,
    /// Each reason why no resume of this save can be exact.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inexact: Vec<String>,
}

/// The slots of one kind of entity.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the slots of a kind")]
pub(super) struct KindState {
    pub hash: u32,
    /// The first slot of each block that the kind has to itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<u32>,
    /// The slots outside those that count towards its being numerous.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counted: Vec<u32>,
}

/// What the program that made the save had set up, by which a later one tells what it has added.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "the set-up of a program")]
pub(super) struct Program {
    /// The names of the saved types.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<String>,
    /// Each component with one that it brings along.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub brings: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entities: Vec<SetUpGroup>,
}

/// Entities that set-up made alike, as they were when it ended.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a group of entities")]
pub(super) struct SetUpGroup {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scene: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub adopted: bool,
    /// Their types and named tags, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub has: Vec<String>,
    /// How queries use them as tags, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    pub members: Vec<MemberRun>,
    /// A checksum of each member's first values. A large group has only the first few.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub digests: Vec<u32>,
}

/// Members that follow each other in their group: how many, the first one's slot, the step from
/// one slot to the next, and their generation. For destroyed members all but the count is zero.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct MemberRun(pub u32, pub u32, pub u32, pub u32);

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
#[derive(PartialEq)]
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

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByType<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ByTypeVisitor(PhantomData))
    }
}

struct ByTypeVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for ByTypeVisitor<T> {
    type Value = ByType<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map whose keys are the names of types")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ByType<T>, A::Error> {
        let mut entries = ByType::default();
        while let Some((TypeName(name), value)) = map.next_entry()? {
            entries.0.push((name, value));
        }
        entries.sort();
        match entries.0.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(de::Error::custom(format!("`{}` is given twice", pair[0].0))),
            None => Ok(entries),
        }
    }
}
