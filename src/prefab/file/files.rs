//! The text that a prefab was read from.
//!
//! A save keeps it for live instances. After a resume they can then be given exactly what has
//! changed in their files since, even in a new process.

use std::{hash::BuildHasher, io, path::Path, sync::Arc};

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::{Context, PrefabError, source::Source};
use crate::prefab::Prefab;

/// Each file's path and text, with the prefab's own file last.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Texts", into = "Texts")]
pub(crate) struct Files {
    texts: Arc<Texts>,
    revision: u64,
}

type Texts = Vec<(String, String)>;

impl Files {
    pub(super) fn new(sources: impl Iterator<Item = Source>) -> Self {
        let path = |source: &Source| source.path.to_string_lossy().replace('\\', "/");
        let entry = |source: Source| (path(&source), source.text);
        Self::from(sources.map(entry).collect::<Texts>())
    }

    /// A hash of the paths and texts.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn read(&self, context: &Context) -> Result<Prefab, PrefabError> {
        let own = self.texts.last().map_or("", |(path, _)| path);
        Prefab::read_in(own.as_ref(), context, |wanted| {
            let file = self
                .texts
                .iter()
                .find(|(path, _)| wanted == Path::new(path));
            Ok(file.ok_or(io::ErrorKind::NotFound)?.1.clone().into())
        })
    }
}

impl From<Texts> for Files {
    fn from(texts: Texts) -> Self {
        Self {
            revision: FixedState::default().hash_one(&texts),
            texts: Arc::new(texts),
        }
    }
}

impl From<Files> for Texts {
    fn from(files: Files) -> Self {
        Arc::unwrap_or_clone(files.texts)
    }
}
