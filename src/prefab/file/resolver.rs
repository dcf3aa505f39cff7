//! Following a file's references, and building its prefab.
//!
//! The resolver does no I/O: it asks for each file, so that blocking and async callers share it.
//! Every limit is checked before anything is built.

use std::{
    fmt, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy_reflect::TypeRegistry;
use foldhash::{HashMap, HashSet};

use super::{
    Context, Files, MAX_ENTITIES, MAX_EXPANDED_BYTES, MAX_FILE_DEPTH, MAX_FILES, MIB, PrefabError,
    custom::validate,
    document::{Document, Node, normalize, too_many_entities},
    error::unknown,
    twin,
    types::{ComponentType, short_name},
};
use crate::prefab::{
    Prefab,
    builder::Child,
    part::Part,
    plan::{Plan, Unspawnable},
};

/// What a file comes to with its references replaced by the files that they name.
#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    entities: usize,
    /// The files in its longest chain of references.
    depth: usize,
}

/// A file whose references are being followed.
struct Open {
    document: Document,
    path: PathBuf,
    /// How many of the references `extent` includes.
    followed: usize,
    extent: Extent,
}

impl Open {
    /// An error at the reference that is being followed.
    fn error(&self, message: impl Into<String>) -> PrefabError {
        let offset = self.document.index.references[self.followed].offset;
        self.document.source.error(offset, message)
    }
}

#[derive(Default)]
pub(crate) struct Resolver {
    /// Each was asked for by the one before it.
    open: Vec<Open>,
    /// Each comes after the files that it refers to.
    closed: Vec<Document>,
    extents: HashMap<PathBuf, Extent>,
}

impl Resolver {
    pub fn new(path: &Path, bytes: &[u8], context: &Context) -> Result<Self, PrefabError> {
        let mut resolver = Self::default();
        resolver.enter(path, bytes, context)?;
        Ok(resolver)
    }

    /// The file to [provide](Self::provide) next. With none left, call [`Self::finish`].
    pub fn wanted(&mut self) -> Result<Option<PathBuf>, PrefabError> {
        while let Some(mut file) = self.open.pop() {
            let Some(reference) = file.document.index.references.get(file.followed) else {
                self.extents.insert(file.path, file.extent);
                self.closed.push(file.document);
                continue;
            };
            let Some(extent) = self.extents.get(&reference.path) else {
                let path = reference.path.clone();
                self.open.push(file);
                return self.admit(&path).map(|()| Some(path));
            };
            file.extent.bytes += extent.bytes;
            // The other file's root is the node that names it. A bundle's children are counted
            // too, because they are built before they are left out.
            file.extent.entities += extent.entities - 1;
            file.extent.depth = file.extent.depth.max(extent.depth + 1);
            if file.extent.depth > MAX_FILE_DEPTH {
                return Err(file.error(too_many_levels()));
            }
            if file.extent.entities > MAX_ENTITIES {
                return Err(file.error(too_many_entities()));
            }
            if file.extent.bytes > MAX_EXPANDED_BYTES {
                return Err(file.error(too_many_bytes()));
            }
            file.followed += 1;
            self.open.push(file);
        }
        Ok(None)
    }

    /// Takes the outcome of reading the [wanted](Self::wanted) file.
    pub fn provide(
        &mut self,
        bytes: io::Result<Vec<u8>>,
        context: &Context,
    ) -> Result<(), PrefabError> {
        let asking = self.asking();
        let path = asking.document.index.references[asking.followed]
            .path
            .clone();
        let unreadable = |cause| asking.error(format!("cannot read `{}`: {cause}", path.display()));
        let bytes = bytes.map_err(unreadable)?;
        self.enter(&path, &bytes, context)
    }

    pub fn finish(self, registry: &TypeRegistry) -> Result<Prefab, PrefabError> {
        let (mut built, mut prefab) = (HashMap::default(), Prefab::new());
        for document in &self.closed {
            prefab = build(&document.root, &built);
            built.insert(&*document.source.path, prefab.clone());
        }
        match prefab.plan() {
            Ok(plan) => self.check_values(plan, registry)?,
            Err(Unspawnable::NoSuchSlot(name)) => return Err(self.no_such_slot(name)),
            Err(Unspawnable::TooLarge) => return Err(PrefabError::new(too_many_entities())),
        }
        let sources = self.closed.into_iter().map(|document| document.source);
        prefab.files().get_or_init(|| Files::new(sources));
        Ok(prefab)
    }

    /// Checks what can only be judged once every base and bundle has been merged in. An error
    /// points at the component's last mention.
    fn check_values(&self, plan: &Plan, registry: &TypeRegistry) -> Result<(), PrefabError> {
        let mut seen = HashSet::default();
        for part in plan.nodes.iter().flat_map(|node| &*node.components.parts) {
            if let Some(last) = part.value.mentions().last()
                && seen.insert(Arc::as_ptr(&part.value).cast::<()>())
                && let Some(found) = ComponentType::of(part, registry)
                && let Err(cause) = check_value(part, found, registry)
            {
                let mut sources = self.closed.iter().map(|document| &document.source);
                let source = sources.find(|source| source.path == last.file);
                let source = source.expect("a mention should be from one of the files");
                let name = short_name(found.info());
                return Err(source.error(last.offset, format!("in `{name}`: {cause}")));
            }
        }
        Ok(())
    }

    fn asking(&self) -> &Open {
        self.open.last().expect("a file should be wanted")
    }

    fn admit(&self, path: &Path) -> Result<(), PrefabError> {
        let bytes: usize = self.open.iter().map(|file| file.extent.bytes).sum();
        let message = if let Some(start) = self.open.iter().position(|file| file.path == path) {
            let chain = fmt::from_fn(|f| {
                (self.open[start..].iter())
                    .try_for_each(|file| write!(f, "{} -> ", file.path.display()))
            });
            format!("these files form a loop: {chain}{}", path.display())
        } else if self.open.len() + self.closed.len() >= MAX_FILES {
            format!("the prefab uses more than the limit of {MAX_FILES} files")
        } else if self.open.len() == MAX_FILE_DEPTH {
            too_many_levels()
        } else if bytes > MAX_EXPANDED_BYTES {
            too_many_bytes()
        } else {
            return Ok(());
        };
        Err(self.asking().error(message))
    }

    fn enter(&mut self, path: &Path, bytes: &[u8], context: &Context) -> Result<(), PrefabError> {
        let document = Document::parse(path, bytes, context)?;
        self.open.push(Open {
            path: normalize(path),
            followed: 0,
            extent: Extent {
                bytes: bytes.len(),
                entities: document.index.node_count,
                depth: 1,
            },
            document,
        });
        Ok(())
    }

    fn no_such_slot(&self, name: &Arc<str>) -> PrefabError {
        let slots = self
            .closed
            .iter()
            .flat_map(|document| &document.index.slots);
        let message = if slots.clone().any(|slot| slot == name) {
            format!("slot `{name}` is not in the finished prefab")
        } else {
            unknown("slot", name, slots.map(|slot| &**slot))
        };
        for document in &self.closed {
            let mut targets = document.index.targets.iter();
            if let Some(&(_, offset)) = targets.find(|(target, _)| Arc::ptr_eq(target, name)) {
                return document.source.error(offset, message);
            }
        }
        PrefabError::new(message)
    }
}

fn check_value(part: &Part, found: ComponentType, registry: &TypeRegistry) -> Result<(), String> {
    let mentions = part.value.mentions();
    if found.vecs.is_none() {
        twin::build(mentions, found.registration, registry)?;
    }
    let is_due = mentions
        .iter()
        .any(|mention| mention.notes.needs_validation);
    let value = is_due.then(|| found.data(part, registry)).flatten();
    value.map_or(Ok(()), |value| validate(&*value, registry))
}

fn too_many_levels() -> String {
    format!("bases and bundles nest deeper than the limit of {MAX_FILE_DEPTH} files")
}

fn too_many_bytes() -> String {
    let limit = MAX_EXPANDED_BYTES / MIB;
    format!("the prefab expands to more than the limit of {limit} MiB")
}

fn build(node: &Node, built: &HashMap<&Path, Prefab>) -> Prefab {
    let base = node.base.as_deref().map(|path| built[path].clone());
    let bundles = node.bundles.iter().map(|path| &built[&**path]);
    let parts = bundles
        .flat_map(Prefab::own_parts)
        .chain(&node.components)
        .chain(&node.edges);
    base.unwrap_or_default()
        .merged(parts)
        .adopting(node.children.iter().map(|child| Child {
            slot: child.slot.clone(),
            prefab: build(child, built),
        }))
}
