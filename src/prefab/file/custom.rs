//! Types that bring their own `Deserialize`.
//!
//! Their code reads them, as in Bevy, so its conversions and checks hold. It cannot read a few
//! fields to lay over a base, though, so a file may also give such a type field by field. The
//! finished value is then [validated](validate).

use bevy_reflect::{
    PartialReflect, ReflectDeserialize, ReflectSerialize, TypeRegistration, TypeRegistry,
    serde::ReflectDeserializeWithRegistry,
};
use serde::{Deserializer, de::DeserializeSeed};

use super::{
    compare::incomparable_types,
    parser::{Fault, Parser},
    patch::{FieldPatches, Patch, contents, copy, fields, variant},
    types::short_name,
    write::{Layout, Writer},
};

/// Runs a type's own deserialization.
#[derive(Clone, Copy)]
pub(super) struct Custom<'a> {
    code: Code<'a>,
    registry: &'a TypeRegistry,
}

#[derive(Clone, Copy)]
enum Code<'a> {
    Plain(&'a ReflectDeserialize),
    WithRegistry(&'a ReflectDeserializeWithRegistry),
}

impl<'a> Custom<'a> {
    pub fn of(registration: &'a TypeRegistration, registry: &'a TypeRegistry) -> Option<Self> {
        let plain = registration.data().map(Code::Plain);
        let code = plain.or_else(|| registration.data().map(Code::WithRegistry))?;
        Some(Self { code, registry })
    }

    /// Reads `text`, of which `by_fields` is the other reading.
    pub fn read(
        self,
        parser: &Parser<'a>,
        text: &'a str,
        by_fields: Result<Patch, Fault>,
    ) -> Result<Patch, Fault> {
        let names_unknown = |fault: &Fault| fault.message.starts_with("unknown ");
        match (parser.parse(text, self), by_fields) {
            // Serde passes over a misspelt field without a word.
            (Ok(_), Err(fault))
                if names_unknown(&fault)
                    && matches!(parser.parse(text, IgnoresFields(self)), Ok(true)) =>
            {
                Err(fault)
            }
            (Ok(value), by_fields) => {
                let notes = &mut *parser.notes.borrow_mut();
                let types = incomparable_types(&*value, self.registry).into_iter();
                notes.incomparable.extend(types.map(|id| (id, text.into())));
                Ok(match by_fields {
                    Ok(patch) if leaves_out_fields(&patch, &*value) => {
                        notes.needs_validation = true;
                        let fields = given_fields(patch, &*value);
                        Patch::Completed {
                            whole: value,
                            fields,
                        }
                    }
                    _ => Patch::Whole(value),
                })
            }
            (Err(_), Ok(patch)) => {
                parser.notes.borrow_mut().needs_validation = true;
                Ok(patch)
            }
            // The reading that got further is the one that was meant.
            (Err(own), Err(fault)) if names_unknown(&fault) || fault.offset > own.offset => {
                Err(fault)
            }
            (Err(own), Err(_)) => Err(own),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Custom<'_> {
    type Value = Box<dyn PartialReflect>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        match self.code {
            Code::Plain(code) => Ok(code.deserialize(deserializer)?),
            Code::WithRegistry(code) => code.deserialize(deserializer, self.registry),
        }
    }
}

/// Finds out whether a type's code passes over any field of the text.
struct IgnoresFields<'a>(Custom<'a>);

impl<'de> DeserializeSeed<'de> for IgnoresFields<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        let mut ignores = false;
        let mut note = |_: serde_ignored::Path| ignores = true;
        (self.0).deserialize(serde_ignored::Deserializer::new(deserializer, &mut note))?;
        Ok(ignores)
    }
}

fn leaves_out_fields(patch: &Patch, value: &dyn PartialReflect) -> bool {
    let all = fields(value);
    patch.fields_for(value).is_some_and(|given| {
        let is_partial = |(index, patch): &(usize, _)| leaves_out_fields(patch, all[*index]);
        given.len() < all.len() || given.iter().any(is_partial)
    })
}

/// The fields that `patch` gives, as the type's own code has read them into `value`.
fn given_fields(patch: Patch, value: &dyn PartialReflect) -> FieldPatches {
    let (Patch::Fields(given) | Patch::Completed { fields: given, .. }) = patch else {
        return Vec::new();
    };
    let all = fields(value);
    let convert = |(index, patch): (usize, Patch)| match copy(all[index]) {
        Some(whole) if leaves_out_fields(&patch, all[index]) => {
            let fields = given_fields(patch, all[index]);
            (index, Patch::Completed { whole, fields })
        }
        Some(whole) => (index, Patch::Whole(whole)),
        None => (index, patch),
    };
    given.into_iter().map(convert).collect()
}

/// Has each type in the value read itself back, so that the checks in its `Deserialize` run.
pub(super) fn validate(value: &dyn PartialReflect, registry: &TypeRegistry) -> Result<(), String> {
    // How serde says that a type is written otherwise than it is read. That is no fault of a value.
    // Nor is it one that serde cannot read an entity handle outside a save.
    const MISMATCHES: [&str; 5] = [
        "a vecs handle",
        "invalid type",
        "missing field",
        "unknown field",
        "unknown variant",
    ];
    let inner = contents(value);
    if inner.is_empty() && variant(value).is_none() {
        return Ok(());
    }
    (inner.into_iter()).try_for_each(|inner| validate(inner, registry))?;
    let Some(whole) = value.try_as_reflect() else {
        return Ok(());
    };
    let registration = registry.get(whole.as_any().type_id());
    let Some((registration, custom)) =
        registration.and_then(|r| Some((r, Custom::of(r, registry)?)))
    else {
        return Ok(());
    };
    let json = match registration.data::<ReflectSerialize>() {
        Some(own) => serde_json::to_value(&*own.get_serializable(whole)),
        None => serde_json::to_value(Writer::new(registry, Layout::Fields).value(value)),
    };
    let refusal = json.ok().and_then(|json| custom.deserialize(json).err());
    match refusal.map(|refusal| refusal.to_string()) {
        Some(cause) if !MISMATCHES.iter().any(|start| cause.starts_with(start)) => {
            let name = short_name(registration.type_info());
            Err(format!("this is not a valid `{name}`: {cause}"))
        }
        _ => Ok(()),
    }
}
