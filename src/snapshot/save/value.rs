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
    copy: Trace,
    output: Output,
    /// Where the CBOR parser puts the string that it is reading.
    strings: Vec<u8>,
}

/// Records the value at hand, in its human-readable form or not.
type Record<'a> = &'a dyn Fn(&mut Trace, bool) -> Result<(), String>;

/// [`reread`] for the type at hand.
type Reread = fn(Encoded<'_>, &mut Reading, &mut Vec<u8>, &mut Trace) -> Result<(), ReadError>;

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
    write_checked(record, reread::<T>, format, scratch)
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
    let mut reading = Reading::new(value);
    let result: T = match format::decode(value, &mut reading, &mut scratch.strings) {
        Ok(result) => result,
        Err(error) => return Err(locate(error, value, reread::<T>, scratch)),
    };
    if reading.may_have_lost_data() {
        let record: Record = &|trace, human_readable| trace.record(&result, human_readable);
        unknown::find(value, record, reread::<T>, scratch, unknown)?;
    }
    Ok(result)
}

/// Reads a `T` only to record it in the trace.
fn reread<T: Serialize + DeserializeOwned>(
    encoded: Encoded<'_>,
    reading: &mut Reading,
    strings: &mut Vec<u8>,
    trace: &mut Trace,
) -> Result<(), ReadError> {
    let value: T = format::decode(encoded, reading, strings)?;
    // A failure is recorded too, and so shows when traces are compared.
    let _ = trace.record(&value, reading.human_readable);
    Ok(())
}

fn write_checked<'s>(
    record: Record,
    reread: Reread,
    format: SaveFormat,
    scratch: &'s mut Scratch,
) -> Result<Encoded<'s>, String> {
    let Err(why) = write_in_any_style(record, reread, format, scratch) else {
        return Ok(scratch.output.encoded(format));
    };
    let others: Vec<_> = [SaveFormat::Ron, SaveFormat::Json, SaveFormat::Binary]
        .into_iter()
        .filter(|&other| other != format)
        .filter(|&other| write_in_any_style(record, reread, other, scratch).is_ok())
        .map(format::name)
        .collect();
    Err(if others.is_empty() {
        why
    } else {
        format!("{why}; a save in {} can hold it", others.join(" or "))
    })
}

fn write_in_any_style(
    record: Record,
    reread: Reread,
    format: SaveFormat,
    scratch: &mut Scratch,
) -> Result<(), String> {
    write_in(Style::Plain, record, reread, format, scratch).or_else(|why| match format {
        SaveFormat::Json => Err(why),
        _ => write_in(Style::Buffered, record, reread, format, scratch).map_err(|_| why),
    })
}

/// Leaves the encoded value in `scratch.output`.
fn write_in(
    style: Style,
    record: Record,
    reread: Reread,
    format: SaveFormat,
    scratch: &mut Scratch,
) -> Result<(), String> {
    let name = format::name(format);
    record(&mut scratch.original, style.is_human_readable(format))?;
    let encoded = (scratch.output.encode(&scratch.original, format, style))
        .map_err(|why| format!("{name} cannot hold it: {why}"))?;
    let (strings, copy) = (&mut scratch.strings, &mut scratch.copy);
    let why = match reread(encoded, &mut Reading::new(encoded), strings, copy) {
        Ok(()) => match compare::difference(&scratch.original, copy) {
            None => return Ok(()),
            Some(difference) => difference,
        },
        Err(error) => locate(error, encoded, reread, &mut Scratch::default()).message,
    };
    Err(format!("it would not come back from {name}: {why}"))
}

/// Adds the path of the field at fault to the message. Paths are slow to keep, so the value is
/// read again for it.
#[cold]
fn locate(
    mut error: ReadError,
    encoded: Encoded<'_>,
    reread: Reread,
    scratch: &mut Scratch,
) -> ReadError {
    let mut reading = Reading::outlined(encoded, Outline::default());
    if reread(
        encoded,
        &mut reading,
        &mut scratch.strings,
        &mut scratch.copy,
    )
    .is_err()
    {
        let path = reading.into_outline().current_path();
        if !path.is_empty() {
            error.message += &format!(" (in `{}`)", shorten(path));
        }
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
