//! One component's value, written so that it comes back equal and read so that nothing is lost.
//!
//! A saved type need not be `PartialEq`, so values are compared by what they tell serde. Writing
//! records those calls as a [`Trace`], replays the trace into the format, reads the result back,
//! and compares the two traces. Reading goes through a wrapper that refuses left-over items and
//! notices the fields that a type passes over.
//!
//! Every saved type pays for the generic code here in compile time, so the generic functions only
//! hand the type on, and functions that are compiled once do the work.

mod compare;
mod format;
mod outline;
mod reading;
mod replay;
mod trace;
mod unknown;
mod watch;

use serde::{Serialize, de::DeserializeOwned};

pub(super) use self::format::ron_options;
use self::{
    format::{Output, Style},
    outline::Outline,
    reading::Reading,
    trace::Trace,
};
use super::SaveFormat;

/// One value as a save holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Encoded<'a> {
    Ron(&'a str),
    Json(&'a str),
    Cbor(&'a [u8]),
}

/// Why a value could not be read.
#[derive(Debug)]
pub(super) struct ReadError {
    pub message: String,
    /// A byte offset into the text of the value, where known.
    pub offset: Option<usize>,
}

impl ReadError {
    fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            offset: None,
        }
    }
}

/// Buffers that are kept between calls, so that a small value needs no allocation.
#[derive(Default)]
pub(super) struct Scratch {
    original: Trace,
    output: Output,
    reader: Reader,
}

/// What reading a value needs, and leaves behind.
#[derive(Default)]
struct Reader {
    /// Where the CBOR parser puts the string that it is reading.
    strings: Vec<u8>,
    /// That of the value which was [reread] last.
    trace: Trace,
}

/// [`reread`] for the type at hand.
type Reread = fn(Encoded<'_>, &mut Reading, &mut Reader) -> Result<(), ReadError>;

/// The value at hand, with its type erased.
#[derive(Clone, Copy)]
struct Subject<'a> {
    record: Record<'a>,
    reread: Reread,
}

/// Records a value, in its human-readable form or not.
type Record<'a> = &'a dyn Fn(&mut Trace, bool) -> Result<(), String>;

/// Encodes the value, as one line if the format is text.
///
/// Fails unless the result reads back equal, saying what would change and which formats would
/// hold the value.
pub(super) fn write<'s, T: Serialize + DeserializeOwned>(
    value: &T,
    format: SaveFormat,
    scratch: &'s mut Scratch,
) -> Result<Encoded<'s>, String> {
    let record: Record = &|trace, human_readable| trace.record(value, human_readable);
    let reread = reread::<T>;
    Subject { record, reread }.write(format, scratch)?;
    Ok(scratch.output.encoded(format))
}

/// Decodes a value, and pushes to `unknown` a path such as `.fuel.octane` for each field that `T`
/// ignored.
///
/// To find those fields it may serialize the value, and deserialize it several times.
pub(super) fn read<T: Serialize + DeserializeOwned>(
    value: Encoded<'_>,
    scratch: &mut Scratch,
    unknown: &mut Vec<String>,
) -> Result<T, ReadError> {
    let (mut reading, reread) = (Reading::new(value), reread::<T>);
    let result = format::decode(value, &mut reading, &mut scratch.reader.strings);
    let result: T = result.map_err(|error| locate(error, value, reread))?;
    if reading.may_have_lost_data() {
        let record: Record = &|trace, human_readable| trace.record(&result, human_readable);
        unknown::find(value, Subject { record, reread }, scratch, unknown)?;
    }
    Ok(result)
}

/// Reads a `T` only to record it in the trace.
fn reread<T: Serialize + DeserializeOwned>(
    encoded: Encoded<'_>,
    reading: &mut Reading,
    reader: &mut Reader,
) -> Result<(), ReadError> {
    let value: T = format::decode(encoded, reading, &mut reader.strings)?;
    // A failure is recorded too, and so shows when traces are compared.
    let _ = reader.trace.record(&value, reading.human_readable);
    Ok(())
}

/// These leave the encoded value in `scratch.output`.
impl Subject<'_> {
    fn write(self, format: SaveFormat, scratch: &mut Scratch) -> Result<(), String> {
        let Err(why) = self.write_in_any_style(format, scratch) else {
            return Ok(());
        };
        let others: Vec<_> = [SaveFormat::Ron, SaveFormat::Json, SaveFormat::Binary]
            .into_iter()
            .filter(|&other| other != format && self.write_in_any_style(other, scratch).is_ok())
            .map(format::name)
            .collect();
        Err(if others.is_empty() {
            why
        } else {
            format!("{why}; a save in {} can hold it", others.join(" or "))
        })
    }

    fn write_in_any_style(self, format: SaveFormat, scratch: &mut Scratch) -> Result<(), String> {
        let mut write = |style| self.write_in(style, format, scratch);
        write(Style::Plain).or_else(|why| match format {
            SaveFormat::Json => Err(why),
            _ => write(Style::Buffered).map_err(|_| why),
        })
    }

    fn write_in(self, style: Style, format: SaveFormat, into: &mut Scratch) -> Result<(), String> {
        let name = format::name(format);
        (self.record)(&mut into.original, style.is_human_readable(format))?;
        let encoded = (into.output.encode(&into.original, format, style))
            .map_err(|why| format!("{name} cannot hold it: {why}"))?;
        let why = match (self.reread)(encoded, &mut Reading::new(encoded), &mut into.reader) {
            Ok(()) => match compare::difference(&into.original, &into.reader.trace) {
                None => return Ok(()),
                Some(difference) => difference,
            },
            Err(error) => locate(error, encoded, self.reread).message,
        };
        Err(format!("it would not come back from {name}: {why}"))
    }
}

impl Reader {
    /// Reads a value again. Returns the filled outline, and whether there was a value.
    fn follow(&mut self, reread: Reread, value: Encoded<'_>, outline: Outline) -> (Outline, bool) {
        let mut reading = Reading::outlined(value, outline);
        let outcome = reread(value, &mut reading, self);
        (reading.into_outline(), outcome.is_ok())
    }
}

/// Adds the path of the field at fault to the message. Paths are slow to keep, so the value is
/// read again for it.
#[cold]
fn locate(mut error: ReadError, encoded: Encoded<'_>, reread: Reread) -> ReadError {
    let (outline, is_read) = Reader::default().follow(reread, encoded, Outline::default());
    let path = outline.current_path();
    if !is_read && !path.is_empty() {
        error.message += &format!(" (in `{}`)", shorten(path));
    }
    error
}

/// Cuts text that is too long to quote in a message.
fn shorten(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(80) {
        text.replace_range(end.., "…");
    }
    text
}
