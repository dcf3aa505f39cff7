//! The methods that change the world. Each checks its whole request before its first write.

use std::collections::BTreeMap;

use bevy_reflect::Reflect;
use bevy_remote::{BrpError, BrpResult};
use bevy_vecs::vecs::{Entity, ReflectedComponent, World};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    call::{Call, refusal},
    read::EntityParams,
};
use crate::entities::{is_program, is_removable, title};

/// Values by component name. JSON's objects have no order, so they are written in that of the names.
type Values = BTreeMap<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetParams {
    entity: String,
    components: Values,
}

pub fn set_components(call: &mut Call, params: SetParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    check(call, entity, &params.components)?;
    write(call, entity, &params.components)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoveParams {
    entity: String,
    components: Vec<String>,
}

pub fn remove_components(call: &mut Call, params: RemoveParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    let keys = call.keys(&params.components)?;
    for (name, &key) in params.components.iter().zip(&keys) {
        let component = call.world.component_entity(key);
        if component.is_some_and(|component| !is_removable(call.world, entity, component)) {
            return Err(BrpError::component_error(format!(
                "`{name}` cannot be removed from {entity}, because the program is made of it"
            )));
        }
    }
    in_turn(params.components.iter().zip(keys), |key| {
        call.world.try_remove_key(entity, key).map_err(refusal)
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpawnParams {
    components: Values,
    parent: Option<String>,
}

pub fn spawn_entity(call: &mut Call, params: SpawnParams) -> BrpResult {
    let parent = params.parent.map(|parent| call.entity(&parent));
    let parent = parent.transpose()?;
    check(call, Entity::DEAD, &params.components)?;
    let entity = match parent {
        Some(parent) => call.world.in_scene_of(parent, World::try_spawn).flatten(),
        None => call.world.try_spawn(),
    };
    let entity = entity.map_err(refusal)?;
    let adopted = parent.map_or(Ok(()), |parent| call.world.try_set_parent(entity, parent));
    (adopted.map_err(refusal))
        .and_then(|()| write(call, entity, &params.components))
        .inspect_err(|_| call.world.destroy(entity))?;
    Ok(json!({ "entity": entity.to_string() }))
}

pub fn destroy_entity(call: &mut Call, params: EntityParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    if is_program(call.world, entity) {
        return Err(BrpError::component_error(format!(
            "`{}` is part of the program; to take a global away, use `vecs.remove_components`",
            title(call.world, entity)
        )));
    }
    call.world.try_destroy(entity).map_err(refusal)?;
    Ok(Value::Null)
}

fn check(call: &Call, entity: Entity, values: &Values) -> BrpResult<()> {
    (values.iter()).try_for_each(|(name, json)| read(call, entity, name, json).map(drop))
}

/// Each value is read anew, because the hooks of one write may change what the next is laid over.
fn write(call: &mut Call, entity: Entity, values: &Values) -> BrpResult {
    in_turn(values.keys().zip(values), |(name, json)| {
        let (component, value) = read(call, entity, name, json)?;
        component.set(call.world, entity, value).map_err(refusal)
    })
}

/// The value that the entity is to have.
fn read<'a>(
    call: &Call<'a>,
    entity: Entity,
    name: &str,
    json: &Value,
) -> BrpResult<(ReflectedComponent<'a>, Box<dyn Reflect>)> {
    let component = call.component(name)?;
    if component.is_relationship() && !call.world.has_key(entity, component.key()) {
        return Err(BrpError::component_error(format!(
            "`{name}` is a relationship, and the entity has no such edge"
        )));
    }
    let value = component.patched(call.world, entity, &json.to_string(), call.assets.as_ref());
    Ok((component, value.map_err(refusal)?))
}

/// Makes the writes until one is refused. A guard may depend on the writes before it, so it cannot
/// be asked beforehand; the error's data names those that were made.
fn in_turn<'n, T>(
    writes: impl Iterator<Item = (&'n String, T)>,
    mut write: impl FnMut(T) -> BrpResult<()>,
) -> BrpResult {
    let mut done = Vec::new();
    for (name, item) in writes {
        write(item).map_err(|cause| BrpError {
            data: Some(json!({ "done": done })),
            ..cause
        })?;
        done.push(name);
    }
    Ok(Value::Null)
}
