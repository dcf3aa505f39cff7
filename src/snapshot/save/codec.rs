//! The three formats, and telling them apart.

use std::{borrow::Cow, hash::BuildHasher};

use ron::ser::PrettyConfig;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{document::VERSION, invalid, value::ron_options};
use crate::ecs::{ErrorKind, Result};

/// A binary save is this, the version, the CRC-32 of the rest, and the document in CBOR.
const MAGIC: &[u8; 8] = b"\x89VECSAV\n";

/// How a save is written. Reading tells the format from the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveFormat {
    /// Text that reads like Rust.
    Ron,
    /// Text for other tools. It cannot hold an infinite or NaN float, nor a map whose keys are
    /// structs or sequences.
    Json,
    /// CBOR with a checksum: the smallest, and the only one that always notices damage.
    Binary,
}

impl SaveFormat {
    pub(super) fn encode(self, document: &impl Serialize) -> Result<Vec<u8>, String> {
        let text = match self {
            Self::Ron => {
                let style = PrettyConfig::new().new_line("\n").depth_limit(3);
                let text = ron_options().to_string_pretty(document, style);
                text.map_err(|error| error.to_string())?
            }
            Self::Json => serde_json::to_string_pretty(document).map_err(|e| e.to_string())?,
            Self::Binary => return encode_binary(document),
        };
        Ok((text + "\n").into_bytes())
    }
}

fn encode_binary(document: &impl Serialize) -> Result<Vec<u8>, String> {
    let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &[0; 4]].concat();
    let body = bytes.len();
    write_cbor(document, &mut bytes)?;
    let checksum = crc32fast::hash(&bytes[body..]).to_le_bytes();
    bytes[body - checksum.len()..body].copy_from_slice(&checksum);
    Ok(bytes)
}

pub(super) fn write_cbor(value: &impl Serialize, bytes: &mut Vec<u8>) -> Result<(), String> {
    ciborium::into_writer(value, bytes).map_err(|error| match error {
        ciborium::ser::Error::Value(why) => why,
        ciborium::ser::Error::Io(error) => error.to_string(),
    })
}

/// A save's document, still to be parsed.
pub(super) enum Source<'a> {
    Ron(Cow<'a, str>),
    Json(Cow<'a, str>),
    Cbor(&'a [u8]),
}

impl<'a> Source<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        if let Some(rest) = bytes.strip_prefix(MAGIC) {
            return Self::open_binary(rest);
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            return Err(invalid(
                "it is not a binary save, and not valid UTF-8 or UTF-16",
            ));
        }
        let lines = text.lines().map(str::trim_start);
        let mut code = lines.filter(|line| !line.is_empty() && !line.starts_with("//"));
        match code.next().and_then(|line| line.chars().next()) {
            None => Err(invalid("it is empty")),
            Some('{') if text.trim_start().starts_with('{') => Ok(Self::Json(text)),
            Some('{') => Err(invalid(
                "it starts with a comment, which JSON does not allow",
            )),
            // RON may also start with a block comment, an attribute or the name `Save`.
            Some('(' | '/' | '#' | 'S') => Ok(Self::Ron(text)),
            Some(other) => Err(invalid(format!(
                "it starts with {other:?}, and so is not a save in RON, JSON or binary"
            ))),
        }
    }

    fn open_binary(bytes: &'a [u8]) -> Result<Self> {
        let number = |bytes: &'a [u8]| match bytes.split_first_chunk() {
            Some((&number, rest)) => Ok((u32::from_le_bytes(number), rest)),
            None => Err(invalid("it is cut short")),
        };
        let (version, rest) = number(bytes)?;
        require_version(version)?;
        let (checksum, body) = number(rest)?;
        if crc32fast::hash(body) != checksum {
            return Err(invalid("it is damaged or cut short: its checksum is wrong"));
        }
        Ok(Self::Cbor(body))
    }

    /// The error says what is wrong, and in text where.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        match self {
            Self::Ron(text) => ron_options().from_str(text).map_err(|error| {
                let place = error.span.start;
                format!("{} at line {} column {}", error.code, place.line, place.col)
            }),
            Self::Json(text) => serde_json::from_str(text).map_err(|error| error.to_string()),
            Self::Cbor(bytes) => parse_cbor(bytes),
        }
    }

    /// Empty for a binary save.
    pub fn text(&self) -> &str {
        match self {
            Self::Ron(text) | Self::Json(text) => text,
            Self::Cbor(..) => "",
        }
    }

    /// The version, whatever the rest of the document looks like.
    pub fn version(&self) -> Option<u32> {
        #[derive(Deserialize)]
        struct Save {
            version: u32,
        }
        self.parse().ok().map(|Save { version }| version)
    }
}

pub(super) fn parse_cbor<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    ciborium::from_reader(bytes).map_err(cbor_message)
}

pub(super) fn cbor_message(error: ciborium::de::Error<std::io::Error>) -> String {
    match error {
        ciborium::de::Error::Semantic(_, why) => why,
        ciborium::de::Error::Syntax(offset) => format!("byte {offset} is not valid CBOR"),
        ciborium::de::Error::RecursionLimitExceeded => "it is nested too deeply".into(),
        ciborium::de::Error::Io(_) => "it is cut short".into(),
    }
}

pub(super) fn require_version(found: u32) -> Result {
    let supported = VERSION;
    match found {
        0 => Err(invalid("there is no format version 0")),
        1..=VERSION => Ok(()),
        _ => Err(ErrorKind::NewerSave { found, supported }.into()),
    }
}

/// Tells the saves that a world has met from all others. It is never stored.
pub(super) fn checksum(save: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(save)
}
