//! A file's text, whatever editor saved it.

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{MAX_FILE_BYTES, MIB, PrefabError};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Format {
    Ron,
    Json,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, &'static str> {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("ron") => Ok(Self::Ron),
            Some(extension) if extension.eq_ignore_ascii_case("json") => Ok(Self::Json),
            _ => Err("a prefab file's name must end in `.prefab.ron` or `.prefab.json`"),
        }
    }
}

pub(super) struct Source {
    pub path: Arc<Path>,
    pub format: Format,
    /// With no byte-order mark, and `\n` for every line end.
    pub text: String,
}

impl Source {
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self, PrefabError> {
        let refuse = |message: &str| PrefabError::in_file(path, message);
        let format = Format::of(path).map_err(refuse)?;
        if bytes.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES / MIB;
            return Err(refuse(&format!(
                "the file is larger than the limit of {limit} MiB"
            )));
        }
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Self {
            path: path.into(),
            format,
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
        };
        if is_malformed {
            let offset = source.text.find(char::REPLACEMENT_CHARACTER);
            let name = encoding.name();
            let message = format!("the text is not valid {name}; save the file as UTF-8");
            return Err(source.error(offset.unwrap_or_default(), message));
        }
        if source.text.trim().is_empty() {
            return Err(source.error(0, "the file is empty"));
        }
        Ok(source)
    }

    /// A value's text, apart from the file that it stood in.
    pub fn excerpt(format: Format, text: &str) -> Self {
        Self {
            path: Path::new("").into(),
            format,
            text: text.into(),
        }
    }

    /// Where a part of the text begins.
    pub fn offset_of(&self, part: &str) -> Option<usize> {
        let offset = part.as_ptr().addr().checked_sub(self.text.as_ptr().addr());
        offset.filter(|&offset| offset <= self.text.len())
    }

    pub fn error(&self, offset: usize, message: impl Into<String>) -> PrefabError {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        PrefabError {
            position: Some((line, column)),
            ..PrefabError::in_file(&self.path, message)
        }
    }
}
