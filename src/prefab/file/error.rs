use std::{
    fmt, io,
    path::{Path, PathBuf},
};

/// Why a prefab could not be read or written. It prints as `file:line:column: message`.
#[derive(Clone, PartialEq, Eq, derive_more::Debug)]
#[debug("{self}")]
pub struct PrefabError {
    pub(super) file: Option<PathBuf>,
    pub(super) position: Option<(usize, usize)>,
    pub(super) message: String,
}

impl PrefabError {
    /// The file with the fault, which may be one that the loaded file refers to. `None` for a
    /// failure to write.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line and the column, in characters, both from 1. `None` if the fault is in no one place.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            file: None,
            position: None,
            message: message.into(),
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::in_file(path, format!("cannot read the file: {cause}"))
    }

    pub(super) fn in_file(path: &Path, message: impl Into<String>) -> Self {
        Self {
            file: Some(path.into()),
            ..Self::new(message)
        }
    }
}

impl fmt::Display for PrefabError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.position) {
            (Some(file), Some((line, column))) => {
                write!(f, "{}:{line}:{column}: ", file.display())?
            }
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for PrefabError {}

/// The message for a name that is not among the `known` ones. It offers the nearest.
pub(super) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    // Comparing costs the product of the lengths, and a damaged file can hold a huge name.
    let name: String = name.chars().take(200).collect();
    let lowercase = name.to_lowercase();
    let distance = |known: &str| strsim::osa_distance(&lowercase, &known.to_lowercase());
    // Escaped, so that a name which only looks like a known one shows how it differs.
    let name = format!("{name:?}");
    let name = &name[1..name.len() - 1];
    match known
        .into_iter()
        .min_by_key(|&known| (distance(known), known))
    {
        Some(nearest) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
        None => format!("unknown {what} `{name}`; there are no {what}s"),
    }
}
