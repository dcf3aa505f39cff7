//! Asset handles, which a file gives as paths.

use std::marker::PhantomData;

use bevy_asset::{AssetPath, HandleReference, ReflectHandle, UntypedHandle};
use bevy_reflect::{PartialReflect, TypeRegistry};
use serde::{Serialize, Serializer, ser::Error};

use super::parser::{Fault, Parser};

/// The value as a handle, if it is one.
pub(super) fn as_handle(
    value: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Option<UntypedHandle> {
    let value = value.try_as_reflect()?.as_any();
    let handle = registry.get_type_data::<ReflectHandle>(value.type_id())?;
    handle.downcast_handle_untyped(value)
}

/// Reads a path, or else one of the forms that Bevy writes: `Path("..")` and `Uuid("..")`.
pub(super) fn read_handle<'a>(
    parser: &Parser<'a>,
    handle: &ReflectHandle,
    text: &'a str,
) -> Result<Box<dyn PartialReflect>, Fault> {
    let type_id = handle.asset_type_id();
    let refuse = |message| Fault {
        offset: parser.offset_of(text),
        message,
    };
    let written = if text.starts_with(['"', 'r']) {
        parser.parse(text, PhantomData::<String>)?
    } else {
        match parser.parse(text, PhantomData) {
            Ok(HandleReference::Path(path)) => path.to_string(),
            Ok(HandleReference::Uuid(uuid)) => {
                return Ok(handle.typed(UntypedHandle::Uuid { type_id, uuid }));
            }
            Err(_) => return Err(refuse("expected an asset's path in double quotes".into())),
        }
    };
    let path = asset_path(&written).map_err(refuse)?;
    let Some(load) = parser.load_asset else {
        return Err(refuse(format!(
            "`{written}` is an asset; load this file through the `AssetServer`, or with \
             `Prefab::read_with_assets`"
        )));
    };
    // The asset server answers a path that it refuses with the default handle.
    let loaded = load(type_id, path).filter(|loaded| loaded.path().is_some());
    let outside = || refuse(format!("`{written}` is outside the asset folder"));
    Ok(handle.typed(loaded.ok_or_else(outside)?))
}

fn asset_path(written: &str) -> Result<AssetPath<'static>, String> {
    if written.contains(char::is_control) {
        return Err(super::document::CONTROL_IN_PATH.into());
    }
    let slashed = written.replace('\\', "/");
    match AssetPath::try_parse(&slashed) {
        Ok(path) if path.path().as_os_str().is_empty() => Err("the asset's path is empty".into()),
        Ok(path) => Ok(path.into_owned()),
        Err(cause) => Err(format!("`{written}` is not an asset's path: {cause}")),
    }
}

pub(super) fn write_handle<S: Serializer>(
    handle: &UntypedHandle,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match (handle, handle.path()) {
        (_, Some(path)) => serializer.collect_str(path),
        (&UntypedHandle::Uuid { uuid, .. }, _) => HandleReference::Uuid(uuid).serialize(serializer),
        _ => Err(Error::custom("an asset that was made in code has no path")),
    }
}
