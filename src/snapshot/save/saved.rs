//! A finished save, and putting it on the disk.

use std::{
    fmt, fs,
    io::{self, Write as _},
    path::Path,
};

#[cfg(doc)]
use crate::ecs::World;

/// A saved game, and what it leaves out.
#[derive(Clone)]
#[must_use]
pub struct Saved {
    pub(super) bytes: Vec<u8>,
    pub(super) unsaved: Vec<String>,
    pub(super) omitted_edges: usize,
}

impl Saved {
    /// What [`World::load`] and [`World::resume`] take.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// [`bytes`](Self::bytes), by value.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The types that were met but are not [saveable](crate::vecs::ComponentMut::saveable), by name.
    /// Those marked [`dont_snapshot`](crate::vecs::ComponentMut::dont_snapshot) are not listed.
    pub fn unsaved(&self) -> &[String] {
        &self.unsaved
    }

    /// The number of edges and tags that were left out because their other end is not in the save.
    pub fn omitted_edges(&self) -> usize {
        self.omitted_edges
    }

    /// Writes the save to a file. An old file is replaced only once the new one is whole and on
    /// the disk.
    ///
    /// # Errors
    /// Those of the file system, after which the old file is as it was.
    pub fn write_to(&self, path: impl AsRef<Path>) -> io::Result<()> {
        // A link must go on leading to the save.
        let path = fs::canonicalize(&path).or_else(|_| std::path::absolute(&path))?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(&self.bytes)?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(())
    }
}

impl fmt::Debug for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saved")
            .field("bytes", &self.bytes.len())
            .field("unsaved", &self.unsaved)
            .field("omitted_edges", &self.omitted_edges)
            .finish()
    }
}
