//! A finished save, and putting it on the disk.

use std::{
    fs,
    io::{self, Write as _},
    path::{Path, PathBuf},
};

#[cfg(doc)]
use crate::ecs::World;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A saved game, and what it leaves out.
#[derive(Clone, derive_more::Debug)]
#[must_use]
pub struct Saved {
    #[debug("{}", bytes.len())]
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

    /// The names of the types that [`SaveOptions::skip_unsaved`](super::SaveOptions::skip_unsaved)
    /// left out.
    pub fn unsaved(&self) -> &[String] {
        &self.unsaved
    }

    /// The number of edges and tags that were left out because their other end is not in the save.
    pub fn omitted_edges(&self) -> usize {
        self.omitted_edges
    }

    /// Writes the save to a file. An old file is replaced only once the new one is whole, and when
    /// this returns the new one would survive a power cut. A symbolic link is followed, and stays.
    ///
    /// # Errors
    /// Those of the file system. The file then holds the old save or the new one, whole.
    pub fn write_to(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = follow_links(std::path::absolute(path)?)?;
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&self.bytes)?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        let file = file.persist(&path)?;
        // The new name is on the disk only once its folder is. Other systems cannot open a folder,
        // and write the name out with the file.
        if cfg!(unix) {
            fs::File::open(folder)?.sync_all()
        } else {
            file.sync_all()
        }
    }
}

/// Where a chain of symbolic links leads. Unlike `fs::canonicalize`, this needs no file there.
fn follow_links(mut path: PathBuf) -> io::Result<PathBuf> {
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        let target = fs::read_link(&path)?;
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("the path is a loop of symbolic links"))
}
