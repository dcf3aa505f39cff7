//! The methods that change the world. Each checks its whole request before its first write.

use bevy_reflect::Reflect;
use bevy_remote::{BrpError, BrpResult};
use bevy_vecs::vecs::{self, Entity, ReflectedComponent, World};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    call::{Call, refusal},
    read::EntityParams,
};

type NewValue<'a> = (ReflectedComponent<'a>, Box<dyn Reflect>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetParams {
    entity: String,
    components: Map<String, Value>,
}

pub fn set_components(call: &mut Call, params: SetParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    let values = read_values(call, entity, &params.components)?;
    in_turn(
        params.components.keys().zip(values),
        |(component, value)| component.set(call.world, entity, value),
    )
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
    in_turn(params.components.iter().zip(keys), |key| {
        call.world.try_remove_key(entity, key)
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpawnParams {
    components: Map<String, Value>,
    parent: Option<String>,
}

pub fn spawn_entity(call: &mut Call, params: SpawnParams) -> BrpResult {
    let parent = params.parent.map(|parent| call.entity(&parent));
    let parent = parent.transpose()?;
    let values = read_values(call, Entity::DEAD, &params.components)?;
    let entity = spawn(call.world, parent, values).map_err(refusal)?;
    Ok(json!({ "entity": entity.to_string() }))
}

/// Leaves no entity behind if a write is refused.
fn spawn(world: &mut World, parent: Option<Entity>, values: Vec<NewValue>) -> vecs::Result<Entity> {
    let entity = match parent {
        Some(parent) => world.in_scene_of(parent, World::try_spawn)??,
        None => world.try_spawn()?,
    };
    let fill = |world: &mut World| {
        if let Some(parent) = parent {
            world.try_set_parent(entity, parent)?;
        }
        (values.into_iter()).try_for_each(|(component, value)| component.set(world, entity, value))
    };
    fill(world).inspect_err(|_| world.destroy(entity))?;
    Ok(entity)
}

pub fn destroy_entity(call: &mut Call, params: EntityParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    call.world.try_destroy(entity).map_err(refusal)?;
    Ok(Value::Null)
}

/// The values that the entity is to have.
fn read_values<'a>(
    call: &Call<'a>,
    entity: Entity,
    given: &Map<String, Value>,
) -> BrpResult<Vec<NewValue<'a>>> {
    let read = |(name, json): (&String, &Value)| {
        let component = call.component(name)?;
        if component.is_relationship() && !call.world.has_key(entity, component.key()) {
            return Err(BrpError::component_error(format!(
                "`{name}` is a relationship, and the entity has no such edge"
            )));
        }
        let value = component.patched(call.world, entity, &json.to_string(), call.assets.as_ref());
        Ok((component, value.map_err(refusal)?))
    };
    given.iter().map(read).collect()
}

/// Makes the writes until one is refused. A guard may depend on the writes before it, so it cannot
/// be asked beforehand; the error's data names those that were made.
fn in_turn<'n, T>(
    writes: impl Iterator<Item = (&'n String, T)>,
    mut write: impl FnMut(T) -> vecs::Result,
) -> BrpResult {
    let mut done = Vec::new();
    for (name, item) in writes {
        write(item).map_err(|cause| BrpError {
            data: Some(json!({ "done": done })),
            ..refusal(cause)
        })?;
        done.push(name);
    }
    Ok(Value::Null)
}
