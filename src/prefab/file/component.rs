//! Reading what a file says of one component.

use std::marker::PhantomData;

use bevy_reflect::TypeInfo;

use super::{
    complete::field_defaults,
    mention::Mention,
    parser::{Fault, Parser},
    patch::Patch,
    shape::without_newtypes,
    source::Format,
    twin::TwinComponent,
    types::ComponentType,
    value::ValueReader,
};
use crate::prefab::part::Part;

pub(super) fn read_component<'a>(
    parser: &Parser<'a>,
    found: ComponentType<'a>,
    raw: &'a str,
) -> Result<Part, Fault> {
    let text = parser.skip_blank(raw);
    let mention = read_mention(parser, found, text)?;
    Ok(match found.vecs {
        Some(vecs) if mention.patch.is_empty() && mention.field_defaults.is_none() => (vecs.add)(),
        Some(vecs) => (vecs.mention)(mention),
        None => {
            let name = parser.catalog.name_of(found);
            TwinComponent::part(found.info().type_id(), name, parser.excerpt(text), mention)
        }
    })
}

pub(super) fn read_mention<'a>(
    parser: &Parser<'a>,
    found: ComponentType<'a>,
    text: &'a str,
) -> Result<Mention, Fault> {
    let patch = match means_no_data(parser, found.info(), text) {
        true => Patch::Fields(Vec::new()),
        false => {
            let read = || ValueReader::new(parser, found.registration).read_text(text);
            read().or_else(|fault| parser.without_extensions(read).ok_or(fault))?
        }
    };
    let registry = parser.catalog.registry;
    Ok(Mention {
        field_defaults: (found.default())
            .and_then(|default| field_defaults(&patch, &*default, registry)),
        patch,
        notes: parser.notes.take(),
        file: parser.source.path.clone(),
        offset: parser.offset_of(text),
    })
}

/// RON has `()`. JSON has `{}`, or `null` for a map, of which `{}` is a value.
fn means_no_data<'a>(parser: &Parser<'a>, info: &'static TypeInfo, text: &'a str) -> bool {
    let is_unit = || parser.parse(text, PhantomData::<()>).is_ok();
    let is_empty_map = || text.strip_prefix('{').map(str::trim_start) == Some("}");
    match (parser.source.format, without_newtypes(info)) {
        (Format::Ron, _) | (Format::Json, TypeInfo::Map(_)) => is_unit(),
        (Format::Json, _) => is_empty_map(),
    }
}
