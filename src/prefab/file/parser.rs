//! One interface to the RON and JSON parsers, which gives every error a position in the text.

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
    fmt,
    marker::PhantomData,
};

use ron::extensions::Extensions;
use serde::de::{self, DeserializeSeed, Visitor};

use super::{
    Context, LoadAsset, MAX_VALUE_DEPTH,
    entity::Handles,
    mention::Notes,
    raw::RawSeed,
    seed,
    source::{Format, Source},
    types::Catalog,
};

/// In RON's own units, of which a level of children takes five. Our limits are reached first,
/// except inside a value that is being skipped over.
const RON_RECURSION_LIMIT: usize = 448;

const BAD_ESCAPE: &str = "invalid escape; write a backslash as `\\\\`, or in a path as `/`";

pub(super) fn value_too_deep() -> String {
    format!("the value nests deeper than the limit of {MAX_VALUE_DEPTH} levels")
}

pub(super) struct Fault {
    pub offset: usize,
    pub message: String,
}

pub(super) struct Parser<'a> {
    pub source: &'a Source,
    pub catalog: &'a Catalog<'a>,
    pub load_asset: Option<LoadAsset<'a>>,
    /// The entities that the text may name by their handles. A file has none.
    pub handles: Option<&'a Handles<'a>>,
    /// About the component that is being read.
    pub notes: RefCell<Notes>,
    /// Those of the file's RON extensions that change how a value is written. Each value is parsed
    /// apart from the file, and so from the header that enables them.
    extensions: Cell<Extensions>,
    /// Where the fault that is being returned lies, if that is not where the parser stands.
    blame: Cell<Option<usize>>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, context: &'a Context<'_>) -> Self {
        let enabled = match (source.format, ron::Deserializer::from_str(&source.text)) {
            (Format::Ron, Ok(header)) => header.extensions(),
            _ => Extensions::empty(),
        };
        let relevant = Extensions::UNWRAP_NEWTYPES | Extensions::UNWRAP_VARIANT_NEWTYPES;
        Self {
            source,
            catalog: context.catalog(),
            load_asset: context.load_asset,
            handles: None,
            notes: RefCell::default(),
            extensions: Cell::new(enabled & relevant),
            blame: Cell::new(None),
        }
    }

    /// Whether the value in a variant such as `Some(..)` may go without brackets of its own.
    pub fn unwraps_variants(&self) -> bool {
        (self.extensions.get()).contains(Extensions::UNWRAP_VARIANT_NEWTYPES)
    }

    /// Runs `read` as if the file enabled no extension, unless that is so already. The brackets
    /// that an extension saves may thus still be written.
    pub fn without_extensions<T>(&self, read: impl FnOnce() -> Result<T, Fault>) -> Option<T> {
        let enabled = self.extensions.replace(Extensions::empty());
        let value = (!enabled.is_empty()).then(read).and_then(Result::ok);
        self.extensions.set(enabled);
        value
    }

    /// The text from its first token on, with no comment or header before that.
    pub fn skip_blank(&self, text: &'a str) -> &'a str {
        match self.source.format {
            Format::Ron => ron::Deserializer::from_str(text).map_or(text, |ron| ron.remainder()),
            Format::Json => text.trim_start(),
        }
    }

    /// A value's text, with the header that it needs to mean the same outside its file.
    pub fn excerpt(&self, text: &str) -> (Format, String) {
        let enabled = self.extensions.get().iter_names();
        let header = enabled.map(|(name, _)| format!("#![enable({})] ", name.to_lowercase()));
        (self.source.format, header.collect::<String>() + text)
    }

    /// Passes on a fault from a part of the text that was parsed apart.
    pub fn raise<E: de::Error>(&self, fault: Fault) -> E {
        self.fail(Some(fault.offset), fault.message)
    }

    /// An error for a seed to return. With no offset it lies where the parser stands.
    pub fn fail<E: de::Error>(&self, offset: Option<usize>, message: impl fmt::Display) -> E {
        self.blame.set(offset);
        E::custom(message)
    }

    /// Parses a part of the source's text.
    pub fn parse<S: DeserializeSeed<'a>>(&self, text: &'a str, seed: S) -> Result<S::Value, Fault> {
        let parsed = match self.source.format {
            Format::Ron => parse_ron(text, self.extensions.get(), seed),
            Format::Json => parse_json(text, seed),
        };
        parsed.map_err(|fault| {
            let offset = (self.blame.take()).unwrap_or(self.offset_of(text) + fault.offset);
            let rest = self.source.text.get(offset..).unwrap_or_default();
            let message = stray_character(rest).unwrap_or(fault.message);
            Fault { offset, message }
        })
    }

    pub fn offset_of(&self, text: &str) -> usize {
        self.source.offset_of(text).unwrap_or_default()
    }

    /// Reads the name of a field, key or component.
    pub fn key(&self) -> seed::Str<NameReader<'a>> {
        seed::Str(NameReader(self.source))
    }

    pub fn variant(&self) -> seed::Identifier<NameReader<'a>> {
        seed::Identifier(NameReader(self.source))
    }

    /// Reads a value as its text.
    pub fn raw(&self) -> RawSeed {
        RawSeed(self.source.format)
    }

    /// The string in a value's text, with its offset.
    pub fn string<E: de::Error>(&self, raw: &'a str) -> Result<(String, usize), E> {
        match self.parse(raw, PhantomData) {
            Ok(string) => Ok((string, self.offset_of(raw))),
            Err(fault) => Err(self.raise(fault)),
        }
    }
}

pub(super) fn ron_options() -> ron::Options {
    ron::Options::default().with_recursion_limit(RON_RECURSION_LIMIT)
}

fn parse_ron<'a, S: DeserializeSeed<'a>>(
    text: &'a str,
    extensions: Extensions,
    seed: S,
) -> Result<S::Value, Fault> {
    let options = ron_options().with_default_extension(extensions | Extensions::IMPLICIT_SOME);
    options.from_str_seed(text, seed).map_err(|error| {
        let ron::de::Position { line, col } = error.span.end;
        let line = line_start(text, line);
        let before = text[line..].chars().take(col.saturating_sub(1));
        let message = error.code.to_string();
        let offset = line + before.map(char::len_utf8).sum::<usize>();
        Fault {
            offset,
            message: match error.code {
                ron::Error::InvalidEscape(_) => BAD_ESCAPE.into(),
                ron::Error::ExpectedString => "expected a string in double quotes".into(),
                ron::Error::UnclosedLineComment => "the file ends too soon".into(),
                // RON's advice is to raise a limit that is ours. It can come wrapped in any error.
                _ if message.contains("recursion_limit") => value_too_deep(),
                _ => lowercase_first(&message),
            },
        }
    })
}

fn parse_json<'a, S: DeserializeSeed<'a>>(text: &'a str, seed: S) -> Result<S::Value, Fault> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let value = seed.deserialize(&mut deserializer);
    value
        .and_then(|value| deserializer.end().map(|()| value))
        .map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let offset = line_start(text, line) + column.saturating_sub(1);
            let message = error.to_string();
            let message = match text.as_bytes().get(offset..) {
                Some([b'/', b'/' | b'*', ..]) if error.is_syntax() => {
                    "JSON has no comments; remove it, or use a RON file"
                }
                Some([b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..]) if error.is_syntax() => {
                    "JSON has no NaN or infinity; use a RON file"
                }
                _ if error.is_syntax() && message.starts_with("invalid escape") => BAD_ESCAPE,
                _ => message.trim_end_matches(&format!(" at line {line} column {column}")),
            };
            Fault {
                offset,
                message: message.into(),
            }
        })
}

/// Names the cause of a fault that lies at a character which is hard to see, or to tell from the
/// right one. The parser would only say what it expected.
fn stray_character(rest: &str) -> Option<String> {
    if rest.bytes().take(2).any(|byte| byte == 0) {
        return Some("the text holds a zero character; save the file as UTF-8".into());
    }
    Some(match rest.chars().next()? {
        '`' => "a backtick is not part of the format; remove any code fence".into(),
        quote @ ('‘'..='‟' | '«' | '»') => {
            format!("`{quote}` is not a quote here; write `\"`")
        }
        '−' | '–' => "this dash is not a minus sign; write `-`".into(),
        space if space.is_whitespace() && !space.is_ascii() => {
            let code = u32::from(space);
            format!("U+{code:04X} is not a space here; write a plain one")
        }
        _ => return None,
    })
}

fn line_start(text: &str, line: usize) -> usize {
    let before = text.split_inclusive('\n').take(line.saturating_sub(1));
    before.map(str::len).sum()
}

fn lowercase_first(message: &str) -> String {
    let mut chars = message.chars();
    let first = chars.next().into_iter().flat_map(char::to_lowercase);
    first.chain(chars).collect()
}

pub(super) struct Name<'a> {
    pub text: Cow<'a, str>,
    /// Unknown for a name that has escapes.
    pub offset: Option<usize>,
}

pub(super) struct NameReader<'a>(&'a Source);

impl<'a> Visitor<'a> for NameReader<'a> {
    type Value = Name<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Name<'a>, E> {
        let at_quote = |offset| offset - usize::from(self.0.text[..offset].ends_with('"'));
        Ok(Name {
            text: text.into(),
            offset: self.0.offset_of(text).map(at_quote),
        })
    }

    fn visit_str<E>(self, text: &str) -> Result<Name<'a>, E> {
        Ok(Name {
            text: text.to_owned().into(),
            offset: None,
        })
    }
}
