//! The methods that change the world.
//!
//! Each checks its whole request, and asks the guards, before its first write. What can only go
//! wrong later is not undone, since hooks have heard of it by then. The error says what was done.

use bevy_remote::{BrpError, BrpResult};
use bevy_vecs::vecs::{Entity, Scene, World};
use serde::Deserialize;
use serde_json::json;

use super::{
    call::{Call, Handle, refusal},
    progress::Progress,
    read::EntityParams,
    values::Values,
};
use crate::entities::{is_program, is_removable, title};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetParams {
    entity: Handle,
    components: Values,
}

pub fn set_components(call: &mut Call, params: SetParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    params.components.check(call, entity)?;
    Progress::run(entity, |progress| params.components.write(call, progress))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoveParams {
    entity: Handle,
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
        call.world.check_remove(entity, key).map_err(refusal)?;
    }
    Progress::run(entity, |progress| {
        params
            .components
            .iter()
            .zip(keys)
            .try_for_each(|(name, key)| {
                progress.step(call.world, name, |world| world.try_remove_key(entity, key))
            })
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpawnParams {
    components: Values,
    parent: Option<Handle>,
}

pub fn spawn_entity(call: &mut Call, params: SpawnParams) -> BrpResult {
    let parent = params.parent.map(|parent| call.entity(&parent));
    let parent = parent.transpose()?;
    params.components.check(call, Entity::DEAD)?;
    // A scene owns its entities without being their parent, since `ChildOf` cannot leave a scene.
    let (scene, parent) = match parent.and_then(|parent| call.world.get::<Scene>(parent)) {
        Some(&scene) => (Some(scene), None),
        None => (
            parent.and_then(|parent| call.world.scene_of(parent)),
            parent,
        ),
    };
    let entity = match scene {
        Some(scene) => scene.enter(call.world, World::try_spawn).flatten(),
        None => call.world.try_spawn(),
    };
    let entity = entity.map_err(refusal)?;
    Progress::run(entity, |progress| {
        if let Some(parent) = parent {
            progress.step(call.world, "ChildOf", |world| {
                world.try_set_parent(entity, parent)
            })?;
        }
        params.components.write(call, progress)
    })?;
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
    Progress::run(entity, |progress| {
        progress.step(call.world, &entity.to_string(), |world| {
            world.try_destroy(entity)
        })
    })
}
