//! The structure of one file: its entities, and the files that they refer to.

use std::{
    cell::RefCell,
    fmt,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use foldhash::HashSet;
use serde::{
    Deserializer,
    de::{
        self, DeserializeSeed, EnumAccess, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor,
    },
};

use super::{
    Context, MAX_CHILD_DEPTH, MAX_ENTITIES, PrefabError, VERSION,
    component::read_component,
    error::unknown,
    number::WholeNumber,
    parser::Parser,
    seed,
    source::{Format, Source},
};
use crate::prefab::{EdgeTarget, part::Part};

const KEYS: [&str; 7] = [
    "version",
    "slot",
    "base",
    "bundles",
    "components",
    "edges",
    "children",
];

pub(super) const CONTROL_IN_PATH: &str =
    "the path holds a control character; write `/` or `\\\\` between folders";

pub(super) struct Document {
    pub source: Source,
    pub root: Node,
    pub index: Index,
}

#[derive(Default)]
pub(super) struct Node {
    pub slot: Option<Arc<str>>,
    pub base: Option<PathBuf>,
    pub bundles: Vec<PathBuf>,
    pub components: Vec<Part>,
    pub edges: Vec<Part>,
    pub children: Vec<Node>,
}

/// What the resolver needs to know of all the nodes.
#[derive(Default)]
pub(super) struct Index {
    pub node_count: usize,
    pub references: Vec<Reference>,
    /// Each edge's target, with its offset.
    pub targets: Vec<(Arc<str>, usize)>,
    pub slots: Vec<Arc<str>>,
}

pub(super) struct Reference {
    pub path: PathBuf,
    pub offset: usize,
}

impl Document {
    pub fn parse(path: &Path, bytes: &[u8], context: &Context) -> Result<Self, PrefabError> {
        let source = Source::decode(path, bytes)?;
        let index = RefCell::default();
        let parser = Parser::new(&source, context);
        let root = NodeReader {
            parser: &parser,
            index: &index,
            depth: 0,
            sibling_slots: &RefCell::default(),
        };
        let root = parser.parse(&source.text, root);
        Ok(Self {
            root: root.map_err(|fault| source.error(fault.offset, fault.message))?,
            source,
            index: index.into_inner(),
        })
    }
}

/// Reads one node.
#[derive(Clone, Copy)]
struct NodeReader<'p, 'a> {
    parser: &'p Parser<'a>,
    index: &'p RefCell<Index>,
    depth: usize,
    sibling_slots: &'p RefCell<HashSet<Arc<str>>>,
}

impl<'a> DeserializeSeed<'a> for NodeReader<'_, 'a> {
    type Value = Node;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.index.borrow_mut().node_count += 1;
        if self.index.borrow().node_count > MAX_ENTITIES {
            return Err(de::Error::custom(too_many_entities()));
        }
        if self.depth > MAX_CHILD_DEPTH {
            return Err(de::Error::custom(children_too_deep()));
        }
        match self.parser.source.format {
            // RON insists on a struct's one name. Read as a variant, an entity may have any.
            Format::Ron => deserializer.deserialize_enum("", &[], self),
            Format::Json => deserializer.deserialize_map(self),
        }
    }
}

/// Passes over the name before a RON struct, if there is one.
struct AnyName;

impl<'a> DeserializeSeed<'a> for AnyName {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        _ = deserializer.deserialize_identifier(IgnoredAny);
        Ok(())
    }
}

pub(super) fn children_too_deep() -> String {
    format!("children nest deeper than the limit of {MAX_CHILD_DEPTH} levels")
}

pub(super) fn too_many_entities() -> String {
    format!("the prefab expands to more than the limit of {MAX_ENTITIES} entities")
}

impl<'a> Visitor<'a> for NodeReader<'_, 'a> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity, with keys such as `components` and `children`")
    }

    fn visit_enum<A: EnumAccess<'a>>(self, named: A) -> Result<Node, A::Error> {
        named.variant_seed(AnyName)?.1.struct_variant(&KEYS, self)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Node, A::Error> {
        let (parser, mut node, mut seen) = (self.parser, Node::default(), Vec::new());
        let parts = |section| seed::Map(Parts(self, section));
        while let Some(key) = map.next_key_seed(parser.key())? {
            let refuse = |message: &str| Err(parser.fail(key.offset, message));
            if seen.contains(&key.text) {
                return refuse(&format!("`{}` is given twice", key.text));
            }
            match &*key.text {
                "version" if self.depth > 0 => return refuse("a child has no `version`"),
                "version" => match map.next_value_seed(seed::Any(WholeNumber::U64))? as u64 {
                    1..=VERSION => {}
                    other => {
                        return refuse(&format!(
                            "format version {other} is unknown; this release reads version {VERSION}"
                        ));
                    }
                },
                "slot" if self.depth == 0 => return refuse("only a child has a `slot`"),
                "slot" => node.slot = Some(self.slot(map.next_value_seed(parser.raw())?)?),
                "base" => node.base = Some(self.refer(map.next_value_seed(parser.raw())?)?),
                "bundles" => node.bundles = map.next_value_seed(seed::Seq(Bundles(self)))?,
                "components" => {
                    node.components = map.next_value_seed(parts(Section::Components))?
                }
                "edges" => node.edges = map.next_value_seed(parts(Section::Edges))?,
                "children" => node.children = map.next_value_seed(seed::Seq(Children(self)))?,
                other if parser.catalog.named(other).is_ok() => {
                    return refuse(&format!("`{other}` belongs under `components`"));
                }
                other => return refuse(&unknown("key", other, KEYS)),
            }
            seen.push(key.text);
        }
        Ok(node)
    }
}

impl<'a> NodeReader<'_, 'a> {
    fn slot<E: de::Error>(self, raw: &'a str) -> Result<Arc<str>, E> {
        let (name, offset) = self.parser.string(raw)?;
        let name = Arc::<str>::from(name);
        if !self.sibling_slots.borrow_mut().insert(name.clone()) {
            let message = format!("slot `{name}` is given twice");
            return Err(self.parser.fail(Some(offset), message));
        }
        self.index.borrow_mut().slots.push(name.clone());
        Ok(name)
    }

    fn refer<E: de::Error>(self, raw: &'a str) -> Result<PathBuf, E> {
        let (written, offset) = self.parser.string(raw)?;
        let path = resolve(&self.parser.source.path, &written)
            .map_err(|message| self.parser.fail(Some(offset), message))?;
        self.index.borrow_mut().references.push(Reference {
            path: path.clone(),
            offset,
        });
        Ok(path)
    }
}

/// The file that `written` names in the file at `from`.
fn resolve(from: &Path, written: &str) -> Result<PathBuf, &'static str> {
    if written.contains(char::is_control) {
        return Err(CONTROL_IN_PATH);
    }
    let written = written.replace('\\', "/");
    if written.starts_with('/') || written.contains(':') {
        return Err("the path must be relative to this file");
    }
    Format::of(written.as_ref())?;
    Ok(normalize(&from.with_file_name(written)))
}

/// Takes out `.` and `..`, so that a file has one path.
pub(super) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

struct Bundles<'p, 'a>(NodeReader<'p, 'a>);

impl<'a> Visitor<'a> for Bundles<'_, 'a> {
    type Value = Vec<PathBuf>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of paths")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let (parser, mut paths, mut seen) = (self.0.parser, Vec::new(), HashSet::default());
        while let Some(raw) = seq.next_element_seed(parser.raw())? {
            let path = self.0.refer(raw)?;
            if !seen.insert(path.clone()) {
                let message = format!("bundle `{}` is given twice", path.display());
                return Err(parser.fail(Some(parser.offset_of(raw)), message));
            }
            paths.push(path);
        }
        Ok(paths)
    }
}

struct Children<'p, 'a>(NodeReader<'p, 'a>);

impl<'a> Visitor<'a> for Children<'_, 'a> {
    type Value = Vec<Node>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of children")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Vec<Node>, A::Error> {
        let child = NodeReader {
            depth: self.0.depth + 1,
            sibling_slots: &RefCell::default(),
            ..self.0
        };
        std::iter::from_fn(|| seq.next_element_seed(child).transpose()).collect()
    }
}

#[derive(Clone, Copy)]
enum Section {
    Components,
    Edges,
}

/// Reads a map whose keys are the names of components.
struct Parts<'p, 'a>(NodeReader<'p, 'a>, Section);

impl<'a> Visitor<'a> for Parts<'_, 'a> {
    type Value = Vec<Part>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.1 {
            Section::Components => "a map from components to their values",
            Section::Edges => "a map from relationships to slots",
        })
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Vec<Part>, A::Error> {
        let Self(NodeReader { parser, index, .. }, section) = self;
        let mut parts = Vec::<Part>::new();
        while let Some(key) = map.next_key_seed(parser.key())? {
            let (name, refuse) = (&key.text, |message| parser.fail(key.offset, message));
            let found = parser.catalog.named(name).map_err(refuse)?;
            let type_id = found.info().type_id();
            if parts.iter().any(|part| part.type_id == type_id) {
                return Err(refuse(format!("component `{name}` is given twice")));
            }
            parts.push(match (section, found.relationship()) {
                (Section::Components, _) => {
                    let raw = map.next_value_seed(parser.raw())?;
                    read_component(parser, found, raw).map_err(|fault| {
                        let message = format!("in `{name}`: {}", fault.message);
                        parser.fail(Some(fault.offset), message)
                    })?
                }
                (Section::Edges, Some(relationship)) => {
                    let (slot, offset) = parser.string(map.next_value_seed(parser.raw())?)?;
                    let slot = Arc::<str>::from(slot);
                    index.borrow_mut().targets.push((slot.clone(), offset));
                    (relationship.edge)(EdgeTarget::Slot(slot))
                }
                (Section::Edges, None) => {
                    return Err(refuse(format!(
                        "`{name}` is not registered as a relationship; give it \
                         `#[reflect(VecsRelationship)]`"
                    )));
                }
            });
        }
        Ok(parts)
    }
}
