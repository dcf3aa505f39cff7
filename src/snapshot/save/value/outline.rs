//! The keys that a pass over a value met, and how the type took each one's value.

use std::iter;

use foldhash::HashSet;

use super::compare::hash;

/// How a type took the value of an entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Taken {
    /// It asked for a value of some type.
    Typed,
    /// It asked for whatever is there, which it may use or drop later.
    Buffered,
    Ignored,
}

/// A field of a struct, an entry of a map, or the variant of an enum.
pub(super) struct Entry {
    pub key: String,
    /// The key is the name of a field or a variant, or may be one, so paths show it.
    is_name: bool,
    /// The index of the entry within whose value this one lies.
    pub parent: Option<usize>,
    /// A hash of the keys and positions that lead here, by which another pass knows the entry.
    pub place: u64,
    /// The index of its container in [`Outline::shapes`].
    container: usize,
    pub depth: usize,
    pub taken: Taken,
}

/// A container that is being read.
struct Level {
    place: u64,
    parent: Option<usize>,
    /// Its index in [`Outline::shapes`].
    container: usize,
    /// How many items or keys have been started.
    count: usize,
    at: At,
}

enum At {
    Item,
    Key {
        text: String,
        is_name: bool,
    },
    /// Has the index of the entry.
    Value(usize),
}

/// Follows a pass over a value. It can also have the pass alter the value, to see what depends
/// on what.
#[derive(Default)]
pub(super) struct Outline {
    /// Parents come before their children.
    pub entries: Vec<Entry>,
    /// For each container, a hash of its keys, and of its first value if that is text, as the tag
    /// of an enum is.
    shapes: Vec<u64>,
    levels: Vec<Level>,
    /// The places of the buffered values to replace with something that no type accepts.
    spoiled: HashSet<u64>,
    /// Replaces with zero each float that is too large for an `f32`.
    pub zero_huge_floats: bool,
}

impl Outline {
    pub fn spoiling(places: impl Iterator<Item = u64>) -> Self {
        Self {
            spoiled: places.collect(),
            ..Self::default()
        }
    }

    /// Starts a container, and returns its level.
    pub fn open(&mut self) -> usize {
        let place = match self.levels.last() {
            Some(&Level {
                at: At::Value(entry),
                ..
            }) => self.entries[entry].place,
            Some(level) => hash((level.place, level.count)),
            None => 0,
        };
        self.levels.push(Level {
            place,
            parent: self.innermost_entry(),
            container: self.shapes.len(),
            count: 0,
            at: At::Item,
        });
        self.shapes.push(0);
        self.levels.len() - 1
    }

    pub fn close(&mut self, level: usize) {
        self.levels.truncate(level);
    }

    pub fn start_item(&mut self) {
        self.start(At::Item);
    }

    pub fn start_key(&mut self) {
        self.start(At::Key {
            text: String::new(),
            is_name: false,
        });
    }

    fn start(&mut self, at: At) {
        if let Some(level) = self.levels.last_mut() {
            level.count += 1;
            level.at = at;
        }
    }

    pub fn key_is_name(&mut self) {
        if let Some(At::Key { is_name, .. }) = self.levels.last_mut().map(|level| &mut level.at) {
            *is_name = true;
        }
    }

    /// The type has been given a string.
    pub fn text(&mut self, given: &str) {
        let Some(level) = self.levels.last_mut() else {
            return;
        };
        match &mut level.at {
            At::Key { text, .. } => *text += given,
            At::Value(_) if level.count == 1 => self.shapes[level.container] ^= hash((1, given)),
            _ => {}
        }
    }

    pub fn start_value(&mut self) {
        let depth = self.levels.len();
        let Some(level) = self.levels.last_mut() else {
            return;
        };
        let at = std::mem::replace(&mut level.at, At::Value(self.entries.len()));
        let (key, is_name) = match at {
            At::Key { text, is_name } if !text.is_empty() => (text, is_name),
            _ => (level.count.to_string(), false),
        };
        self.shapes[level.container] ^= hash(&key);
        self.entries.push(Entry {
            place: hash((level.place, &key)),
            key,
            is_name,
            parent: level.parent,
            container: level.container,
            depth,
            taken: Taken::Typed,
        });
    }

    /// The type asks for whatever comes next. Returns whether to spoil it.
    pub fn buffer(&mut self) -> bool {
        self.key_is_name();
        let place = self.take(Taken::Buffered);
        place.is_some_and(|place| self.spoiled.contains(&place))
    }

    /// The type passes over what comes next.
    pub fn ignore(&mut self) {
        self.take(Taken::Ignored);
    }

    /// Returns the place of the entry, if the value of one comes next.
    fn take(&mut self, how: Taken) -> Option<u64> {
        let At::Value(entry) = self.levels.last()?.at else {
            return None;
        };
        self.entries[entry].taken = how;
        Some(self.entries[entry].place)
    }

    fn innermost_entry(&self) -> Option<usize> {
        let level = self.levels.last()?;
        match level.at {
            At::Value(entry) => Some(entry),
            _ => level.parent,
        }
    }

    /// A hash that is the same for one field of one type, wherever in a collection it stands.
    pub fn signature(&self, entry: &Entry) -> u64 {
        hash((&entry.key, entry.depth, self.shapes[entry.container]))
    }

    /// The entry and those around it, from the inside out.
    pub fn ancestry(&self, entry: Option<usize>) -> impl Iterator<Item = usize> {
        iter::successors(entry, |&entry| self.entries[entry].parent)
    }

    /// The fields and variants that lead to an entry, such as `.fuel.octane`.
    pub fn path(&self, entry: Option<usize>) -> String {
        let steps: Vec<_> = self.ancestry(entry).map(|at| &self.entries[at]).collect();
        let names = steps.iter().rev().filter(|step| step.is_name);
        names.flat_map(|step| [".", &step.key]).collect()
    }

    /// The path at which the pass has stopped.
    pub fn current_path(&self) -> String {
        self.path(self.innermost_entry())
    }
}
