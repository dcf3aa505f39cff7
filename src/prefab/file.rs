//! Prefab files, in RON and JSON.
//!
//! [`source`] turns bytes into text, [`document`] and [`value`] parse one file, and [`resolver`]
//! follows its references and builds the prefab. [`mod@write`] goes the other way.
//! [`reflected`] offers the same names and values to tools.

mod companions;
mod compare;
mod complete;
mod component;
mod custom;
mod document;
mod entity;
mod error;
mod files;
mod handle;
mod mention;
mod number;
mod parser;
mod patch;
mod raw;
mod reflected;
mod resolver;
mod seed;
mod shape;
mod source;
mod twin;
mod types;
mod update;
mod value;
mod write;

use std::{
    any::TypeId,
    cell::OnceCell,
    fs::File,
    io::{self, Read},
    path::Path,
};

use bevy_asset::{AssetPath, AssetServer, UntypedHandle};
use bevy_reflect::TypeRegistry;

pub(super) use self::mention::Mention;
use self::types::Catalog;
pub(crate) use self::{
    complete::is_default,
    files::Files,
    patch::Patch,
    resolver::Resolver,
    twin::{ResolvedComponent, TwinComponent, TwinComponents},
    types::NotForFiles,
};
pub use self::{
    error::PrefabError,
    reflected::{ReflectedComponent, ReflectedComponents},
    types::{ReflectVecsComponent, ReflectVecsRelationship},
};
use super::Prefab;

const MIB: usize = 1 << 20;

/// The format that this release writes, and the newest that it reads.
const VERSION: u64 = 1;
pub(crate) const MAX_FILE_BYTES: usize = 16 * MIB;
/// For a file with each reference replaced by the file that it names. This bounds the time and
/// memory that building a prefab takes.
const MAX_EXPANDED_BYTES: usize = 64 * MIB;
const MAX_ENTITIES: usize = 100_000;
const MAX_FILES: usize = 4096;
/// Files in a row, each of which refers to the next.
const MAX_FILE_DEPTH: usize = 64;
/// Levels of children in one file.
const MAX_CHILD_DEPTH: usize = 60;
const MAX_VALUE_DEPTH: usize = 32;

/// Starts to load an asset of some type. `None` if its path is refused.
type LoadAsset<'a> = &'a dyn Fn(TypeId, AssetPath<'static>) -> Option<UntypedHandle>;

/// What the names in a file refer to.
pub(crate) struct Context<'a> {
    pub registry: &'a TypeRegistry,
    /// Made on demand, because it takes a pass over the whole registry.
    catalog: OnceCell<Catalog<'a>>,
    load_asset: Option<LoadAsset<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(registry: &'a TypeRegistry, load_asset: Option<LoadAsset<'a>>) -> Self {
        Self {
            registry,
            catalog: OnceCell::new(),
            load_asset,
        }
    }

    /// Runs `body` with a context whose assets come from `server`.
    pub fn with_server<R>(
        registry: &TypeRegistry,
        server: Option<&AssetServer>,
        body: impl FnOnce(&Context) -> R,
    ) -> R {
        let load = |type_id, path| Some(server?.load_builder().load_erased(type_id, path));
        body(&Context::new(registry, server.and(Some(&load))))
    }

    fn catalog(&self) -> &Catalog<'a> {
        self.catalog.get_or_init(|| Catalog::new(self.registry))
    }
}

impl Prefab {
    /// Reads a `.ron` or `.json` prefab file from disk, with the files that it refers to. In an
    /// app, load it through the `AssetServer` instead.
    ///
    /// # Errors
    /// The first fault, with its file, line and column. The path of an asset is one, because there
    /// is nothing to load it.
    pub fn read(path: impl AsRef<Path>, registry: &TypeRegistry) -> Result<Self, PrefabError> {
        Self::read_with(path, registry, read_from_disk)
    }

    /// [`read`](Self::read) for files that name assets, which `server` starts to load.
    pub fn read_with_assets(
        path: impl AsRef<Path>,
        registry: &TypeRegistry,
        server: &AssetServer,
    ) -> Result<Self, PrefabError> {
        Context::with_server(registry, Some(server), |context| {
            Self::read_in(path.as_ref(), context, read_from_disk)
        })
    }

    /// [`read`](Self::read), with `open` giving the bytes of each file, once.
    ///
    /// ```
    /// use bevy_reflect::{Reflect, TypeRegistry};
    /// use bevy_vecs::vecs::{Prefab, ReflectVecsComponent};
    ///
    /// #[derive(Clone, Default, Reflect)]
    /// #[reflect(VecsComponent)]
    /// struct Speed(f32);
    ///
    /// let mut registry = TypeRegistry::new();
    /// registry.register::<Speed>();
    /// let text = r#"(components: { "Speed": 9 })"#;
    /// let scout = Prefab::read_with("scout.prefab.ron", &registry, |_| Ok(text.into()))?;
    /// assert!(scout.equals(&Prefab::new().set(Speed(9.0)), &registry));
    /// # Ok::<(), bevy_vecs::vecs::PrefabError>(())
    /// ```
    pub fn read_with(
        path: impl AsRef<Path>,
        registry: &TypeRegistry,
        open: impl FnMut(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Self, PrefabError> {
        Self::read_in(path.as_ref(), &Context::new(registry, None), open)
    }

    fn read_in(
        path: &Path,
        context: &Context,
        mut open: impl FnMut(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Self, PrefabError> {
        let bytes = open(path).map_err(|cause| PrefabError::unreadable(path, &cause))?;
        let mut resolver = Resolver::new(path, &bytes, context)?;
        while let Some(path) = resolver.wanted()? {
            resolver.provide(open(&path), context)?;
        }
        resolver.finish(context.registry)
    }
}

/// Reads enough to tell that a file is too large, and no more.
fn read_from_disk(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_FILE_BYTES as u64 + 1);
    file.read_to_end(&mut bytes).map(|_| bytes)
}
