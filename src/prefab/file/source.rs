//! A file's text, whatever editor saved it.

use std::path::{Path, PathBuf};

use super::{MAX_FILE_BYTES, MIB, PrefabError};

#[derive(Clone, Copy, PartialEq, Eq)]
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
    pub path: PathBuf,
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
        let mut text = String::with_capacity(bytes.len());
        // Without a byte-order mark the zero bytes tell, because a file begins with ASCII.
        let decoded = match bytes {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
                Err("the file is UTF-32; save it as UTF-8")
            }
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => {
                decode_utf16(bytes, u16::from_le_bytes, &mut text)
            }
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => {
                decode_utf16(bytes, u16::from_be_bytes, &mut text)
            }
            _ => decode_utf8(bytes, &mut text),
        };
        let text = text.trim_start_matches('\u{FEFF}');
        let source = Self {
            path: path.into(),
            format,
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
        };
        match decoded {
            Err(message) => Err(source.error(source.text.len(), message)),
            Ok(()) if source.text.trim().is_empty() => Err(source.error(0, "the file is empty")),
            Ok(()) => Ok(source),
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

/// On failure `text` has what came before the fault.
fn decode_utf8(bytes: &[u8], text: &mut String) -> Result<(), &'static str> {
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            return Err("the text is not valid UTF-8; save the file as UTF-8");
        }
    }
    Ok(())
}

fn decode_utf16(
    bytes: &[u8],
    unit: fn([u8; 2]) -> u16,
    text: &mut String,
) -> Result<(), &'static str> {
    const INVALID: &str = "the text is not valid UTF-16; save the file as UTF-8";
    let (pairs, odd_byte) = bytes.as_chunks();
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| INVALID)?);
    }
    odd_byte.is_empty().then_some(()).ok_or(INVALID)
}
