//! The calls into each format's own serializer and deserializer.

use std::{cell::Cell, marker::PhantomData, mem};

use ron::{extensions::Extensions, ser::PrettyConfig};
use serde::de::{Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny};

use super::{
    Encoded, ReadError, SaveFormat,
    reading::Reading,
    trace::{TOO_DEEP, Trace},
    watch::Watch,
};
use crate::snapshot::save::codec::{cbor_message, write_cbor};

/// What is left of RON's default recursion limit, 128, inside the eight levels of a document.
const RON_RECURSION_LIMIT: usize = 112;

/// A RON value in [`Style::Buffered`] stands between this and a closing parenthesis.
const RON_MARK: &str = "unwrap_newtypes(";

/// A CBOR value in [`Style::Buffered`] has this tag, whose number spells "vecs".
const CBOR_MARK: &[u8] = b"\xDAvecs";

/// How a value is spelled within its format.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    /// For a value that does not survive the buffer through which serde reads flattened fields
    /// and untagged or internally tagged enums.
    ///
    /// The buffer takes a RON newtype for a tuple and `Some(())` for `None`, so RON is written
    /// without the parentheses of newtypes and with every `Some`. It also claims to be human
    /// readable whatever the format, so CBOR is written as if it were.
    Buffered,
}

impl Style {
    pub fn is_human_readable(self, format: SaveFormat) -> bool {
        format != SaveFormat::Binary || self == Self::Buffered
    }
}

impl Encoded<'_> {
    pub(super) fn format(self) -> SaveFormat {
        match self {
            Self::Ron(_) => SaveFormat::Ron,
            Self::Json(_) => SaveFormat::Json,
            Self::Cbor(_) => SaveFormat::Binary,
        }
    }

    pub(super) fn style(self) -> Style {
        match self {
            Self::Ron(text) if marked_ron(text).is_some() => Style::Buffered,
            Self::Cbor(bytes) if bytes.starts_with(CBOR_MARK) => Style::Buffered,
            _ => Style::Plain,
        }
    }
}

/// The name of a format in messages.
pub(super) fn name(format: SaveFormat) -> &'static str {
    match format {
        SaveFormat::Ron => "RON",
        SaveFormat::Json => "JSON",
        SaveFormat::Binary => "binary",
    }
}

/// The dialect of RON that saves are written in.
pub fn ron_options() -> ron::Options {
    ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME)
}

/// The value that was encoded last.
#[derive(Default)]
pub(super) struct Output {
    text: String,
    bytes: Vec<u8>,
}

impl Output {
    pub fn encoded(&self, format: SaveFormat) -> Encoded<'_> {
        match format {
            SaveFormat::Ron => Encoded::Ron(&self.text),
            SaveFormat::Json => Encoded::Json(&self.text),
            SaveFormat::Binary => Encoded::Cbor(&self.bytes),
        }
    }

    pub fn encode(
        &mut self,
        trace: &Trace,
        format: SaveFormat,
        style: Style,
    ) -> Result<Encoded<'_>, String> {
        self.text.clear();
        self.bytes.clear();
        match format {
            SaveFormat::Ron => (self.encode_ron(trace, style)).map_err(|e| ron_message(&e))?,
            SaveFormat::Json => {
                serde_json::to_writer(&mut self.bytes, &trace.root()).map_err(|e| e.to_string())?;
                self.text += str::from_utf8(&self.bytes).expect("JSON should be UTF-8");
            }
            SaveFormat::Binary => {
                if style == Style::Buffered {
                    self.bytes.extend(CBOR_MARK);
                }
                write_cbor(&trace.root(), &mut self.bytes)?;
            }
        }
        Ok(self.encoded(format))
    }

    fn encode_ron(&mut self, trace: &Trace, style: Style) -> ron::Result<()> {
        let (extensions, before, after) = match style {
            Style::Plain => (Extensions::IMPLICIT_SOME, "", ""),
            Style::Buffered => (Extensions::UNWRAP_NEWTYPES, RON_MARK, ")"),
        };
        let options = ron::Options::default().with_default_extension(extensions);
        let one_line = PrettyConfig::new().depth_limit(0);
        self.text += before;
        options.to_writer_pretty(&mut self.text, &trace.root(), one_line)?;
        self.text += after;
        // RON escapes a line break in a string, but not in a `char`.
        if self.text.contains(['\n', '\r']) {
            self.text = self.text.replace('\n', r"\n").replace('\r', r"\r");
        }
        // The document's parser must be able to step over the value without knowing its type.
        let options = ron_options().with_recursion_limit(RON_RECURSION_LIMIT);
        options.from_str::<IgnoredAny>(&self.text)?;
        Ok(())
    }
}

/// Reads the whole of `encoded` as a `T`.
pub(super) fn decode<T: DeserializeOwned>(
    encoded: Encoded<'_>,
    reading: &mut Reading,
    strings: &mut Vec<u8>,
) -> Result<T, ReadError> {
    match encoded {
        Encoded::Ron(text) => decode_ron(text, reading),
        Encoded::Json(text) => decode_json(text, reading),
        Encoded::Cbor(bytes) => decode_cbor(bytes, reading, strings),
    }
}

/// The value inside the mark of [`Style::Buffered`] and its offset, if it has that mark.
fn marked_ron(text: &str) -> Option<(&str, usize)> {
    let rest = text.trim_start().strip_prefix(RON_MARK)?;
    Some((rest.trim_end().strip_suffix(')')?, text.len() - rest.len()))
}

fn decode_ron<T: DeserializeOwned>(text: &str, reading: &Reading) -> Result<T, ReadError> {
    let mut options = ron_options();
    let marked = marked_ron(text);
    if marked.is_some() {
        options.default_extensions |= Extensions::UNWRAP_NEWTYPES;
    }
    let (text, start) = marked.unwrap_or((text, 0));
    let seed = Watch::<_, false>::new(PhantomData::<T>, reading);
    (options.from_str_seed(text, seed)).map_err(|error| ron_error(&error, text, start))
}

fn ron_error(error: &ron::error::SpannedError, text: &str, start: usize) -> ReadError {
    let place = error.span.start;
    let line = line_start(text, place.line);
    let before = text[line..].chars().take(place.col.saturating_sub(1));
    ReadError {
        message: ron_message(&error.code),
        offset: Some(start + line + before.map(char::len_utf8).sum::<usize>()),
    }
}

fn ron_message(error: &ron::Error) -> String {
    match error {
        ron::Error::ExceededRecursionLimit => TOO_DEEP.into(),
        other => other.to_string(),
    }
}

fn decode_json<T: DeserializeOwned>(text: &str, reading: &Reading) -> Result<T, ReadError> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = Watch::<_, false>::new(PhantomData::<T>, reading).deserialize(&mut parser);
    (value.and_then(|value| parser.end().map(|()| value))).map_err(|e| json_error(&e, text))
}

fn json_error(error: &serde_json::Error, text: &str) -> ReadError {
    let (line, column) = (error.line(), error.column());
    let message = error.to_string();
    // The position within the value would mislead the reader of a whole save.
    let message = match message.trim_end_matches(&format!(" at line {line} column {column}")) {
        "recursion limit exceeded" => TOO_DEEP,
        other => other,
    };
    let offset = line_start(text, line) + column.saturating_sub(1);
    ReadError {
        message: message.into(),
        offset: (line > 0).then(|| text.floor_char_boundary(offset)),
    }
}

/// The byte offset of a line, whose numbers start at 1.
fn line_start(text: &str, line: usize) -> usize {
    let before = text.split_inclusive('\n').take(line.saturating_sub(1));
    before.map(str::len).sum()
}

fn decode_cbor<T: DeserializeOwned>(
    bytes: &[u8],
    reading: &mut Reading,
    strings: &mut Vec<u8>,
) -> Result<T, ReadError> {
    let mut rest = bytes.strip_prefix(CBOR_MARK).unwrap_or(bytes);
    // ciborium refuses to lend a string that is longer than this buffer.
    if strings.len() < rest.len() {
        strings.resize(rest.len(), 0);
    }
    LENT.set(mem::take(reading));
    let value = ciborium::de::from_reader_with_buffer(&mut rest, strings);
    *reading = LENT.take();
    match value {
        Ok(Watched(value)) if rest.is_empty() => Ok(value),
        Ok(_) => Err(ReadError::new("bytes are left over after the value")),
        // Its offset counts from the start of the value, and would mislead.
        Err(ciborium::de::Error::Syntax(_)) => Err(ReadError::new("it is not valid CBOR")),
        Err(error) => Err(ReadError::new(cbor_message(error))),
    }
}

thread_local! {
    /// Carries the reading to [`Watched`] and back, because ciborium takes no seed.
    static LENT: Cell<Reading> = Cell::default();
}

struct Watched<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Watched<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let reading = LENT.take();
        let value = T::deserialize(Watch::<_, true>::new(deserializer, &reading));
        LENT.set(reading);
        value.map(Self)
    }
}
