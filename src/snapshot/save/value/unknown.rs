//! Finding the fields of a saved value that its type no longer has.
//!
//! An ordinary struct says so when it passes over a field. Flattened fields and untagged or
//! internally tagged enums go through serde's buffer instead, and vanish there without a word.
//! So the value that was read is encoded again, and any key that is then missing is a suspect.
//! It may be innocent: an alias, a field under `skip_serializing_if`, or one that a `from`
//! conversion has used. To tell, the input is read again with that key's value spoiled. If the
//! result is the same, nothing used it.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{
    Encoded, ReadError, Reader, Reread, Scratch, Subject,
    compare::{fingerprint, hash},
    outline::{Outline, Taken},
    trace::{Call, Trace},
};

/// How many times one value may be read again with some of it spoiled.
const MAX_PROBES: usize = 64;

/// Pushes the path of each field of `input` that had no part in the value read from it.
///
/// Fails if a number went through the buffer into an `f32` that is too small for it.
pub(super) fn find(
    input: Encoded<'_>,
    Subject { record, reread }: Subject<'_>,
    scratch: &mut Scratch,
    unknown: &mut Vec<String>,
) -> Result<(), ReadError> {
    let (format, style) = (input.format(), input.style());
    let (result, reader) = (&mut scratch.original, &mut scratch.reader);
    // A value of an old shape may be one that can be read but no longer written.
    let output = record(result, style.is_human_readable(format))
        .and_then(|()| scratch.output.encode(result, format, style))
        .ok();
    if output == Some(input) {
        return Ok(());
    }
    refuse_overflow(input, result, reread, reader)?;

    let (before, _) = reader.follow(reread, input, Outline::default());
    // Reading may give a new value each time, if a default is random or counts up.
    let expected = Some(fingerprint(result.root()));
    let expected = expected.filter(|&first| first == fingerprint(reader.trace.root()));
    let after = output.map(|output| reader.follow(reread, output, Outline::default()).0);
    let (mut lost, suspects) = missing(&before, &after.unwrap_or_default());
    probe(&before, suspects, &mut lost, |spoiled| {
        let (_, is_read) = reader.follow(reread, input, spoiled);
        is_read && expected.is_none_or(|same| same == fingerprint(reader.trace.root()))
    });

    let mut seen = HashSet::default();
    let outermost = (0..lost.len()).filter(|&at| lost[at] && !lies_in_lost(&before, at, &lost));
    let paths = outermost.map(|at| before.path(Some(at)));
    unknown.extend(paths.filter(|path| seen.insert(hash(path))));
    Ok(())
}

/// Fails if an infinite `f32` of the result was a finite number in the input.
fn refuse_overflow(
    input: Encoded<'_>,
    result: &Trace,
    reread: Reread,
    reader: &mut Reader,
) -> Result<(), ReadError> {
    let is_infinite =
        |call: &Call| matches!(*call, Call::F32(v) if f32::from_bits(v).is_infinite());
    let count = |trace: &Trace| trace.calls().filter(is_infinite).count();
    if count(result) > 0 {
        let mut outline = Outline::default();
        outline.zero_huge_floats = true;
        let (_, is_read) = reader.follow(reread, input, outline);
        if is_read && count(&reader.trace) < count(result) {
            return Err(ReadError::new("a number does not fit in an f32"));
        }
    }
    Ok(())
}

/// Sorts out the entries of `before` that the type does not write again. Returns for each entry
/// whether it is surely lost, and the indices of those that may be.
fn missing(before: &Outline, after: &Outline) -> (Vec<bool>, Vec<usize>) {
    // A type ignores some of what it writes itself: the tag of a struct, or a field under
    // `skip_deserializing`.
    let ignored: HashSet<_> = (after.entries.iter())
        .filter(|entry| entry.taken == Taken::Ignored)
        .map(|entry| (&entry.key, entry.depth))
        .collect();
    let lost = (before.entries.iter())
        .map(|entry| entry.taken == Taken::Ignored && !ignored.contains(&(&entry.key, entry.depth)))
        .collect();

    // An item of a hash set keeps its signature but not its place. One that has gained a field
    // keeps its place but not its signature.
    let kept: HashSet<_> = (after.entries.iter())
        .flat_map(|entry| [entry.place, after.signature(entry)])
        .collect();
    let suspects = (before.entries.iter().enumerate())
        .filter(|(_, entry)| entry.taken == Taken::Buffered)
        .filter(|(_, entry)| !kept.contains(&entry.place))
        .filter(|(_, entry)| !kept.contains(&before.signature(entry)))
        .map(|(at, _)| at)
        .collect();
    (lost, suspects)
}

/// Marks as lost the suspects that can be spoiled to no effect.
///
/// A long list has the same few fields many times, so suspects are tried in groups: those with
/// one key, and then those with one signature. The outer ones go first.
fn probe(
    outline: &Outline,
    suspects: Vec<usize>,
    lost: &mut [bool],
    mut has_no_effect: impl FnMut(Outline) -> bool,
) {
    let mut tried = HashSet::default();
    for by_signature in [false, true] {
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for &at in &suspects {
            let entry = &outline.entries[at];
            let signature = by_signature.then(|| outline.signature(entry));
            let group = groups.entry((entry.depth, &entry.key, signature));
            group.or_default().push(at);
        }
        for mut group in groups.into_values() {
            group.retain(|&at| !lost[at] && !lies_in_lost(outline, at, lost));
            if group.is_empty() || tried.len() == MAX_PROBES || !tried.insert(hash(&group)) {
                continue;
            }
            let places = group.iter().map(|&at| outline.entries[at].place);
            if has_no_effect(Outline::spoiling(places)) {
                group.iter().for_each(|&at| lost[at] = true);
            }
        }
    }
}

fn lies_in_lost(outline: &Outline, at: usize, lost: &[bool]) -> bool {
    (outline.ancestry(outline.entries[at].parent)).any(|outer| lost[outer])
}
