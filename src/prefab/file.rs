//! Prefab files, in RON and JSON.
//!
//! [`source`] turns bytes into text, [`document`] and [`value`] parse one file, and [`resolver`]
//! follows its references and builds the prefab. [`mod@write`] goes the other way.

mod compare;
mod complete;
mod component;
mod document;
mod error;
mod number;
mod parser;
mod patch;
mod resolver;
mod shape;
mod source;
mod types;
mod update;
mod value;
mod write;

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use bevy_reflect::TypeRegistry;

pub(crate) use self::resolver::Resolver;
pub use self::{
    error::PrefabError,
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

impl Prefab {
    /// Reads a `.ron` or `.json` prefab file from disk, with the files that it refers to. In an
    /// app, load it through the `AssetServer` instead.
    ///
    /// # Errors
    /// The first fault, with its file, line and column.
    pub fn read(path: impl AsRef<Path>, registry: &TypeRegistry) -> Result<Self, PrefabError> {
        Self::read_with(path, registry, |path| {
            let mut bytes = Vec::new();
            let mut file = File::open(path)?.take(MAX_FILE_BYTES as u64 + 1);
            file.read_to_end(&mut bytes).map(|_| bytes)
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
        mut open: impl FnMut(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Self, PrefabError> {
        let path = path.as_ref();
        let bytes = open(path).map_err(|cause| PrefabError::unreadable(path, &cause))?;
        let mut resolver = Resolver::new(path, &bytes, registry)?;
        while let Some(path) = resolver.wanted()? {
            resolver.provide(open(&path), registry)?;
        }
        resolver.finish()
    }
}
