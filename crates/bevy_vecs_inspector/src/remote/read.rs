//! The methods that read entities.

use bevy_remote::{BrpError, BrpResult, error_codes};
use bevy_vecs::{
    BevyAccess,
    vecs::{Entity, Filter, ReflectedComponent, all, any},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::call::{Call, Handle, error, refusal};
use crate::entities::is_game_state;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QueryParams {
    data: QueryData,
    filter: QueryFilter,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct QueryData {
    components: Vec<String>,
    option: Option<Selection>,
    has: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct QueryFilter {
    with: Vec<String>,
    without: Vec<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "`option` should be \"all\", or a list of names")]
enum Selection {
    #[serde(rename = "all")]
    All,
    #[serde(untagged)]
    Named(Vec<String>),
}

pub fn query(call: &mut Call, QueryParams { data, filter }: QueryParams) -> BrpResult {
    let required = call.reflected(&data.components)?;
    let optional = match &data.option {
        Some(Selection::All) => call.components.iter().collect(),
        Some(Selection::Named(names)) => call.reflected(names)?,
        None => Vec::new(),
    };
    let (tested, world) = (call.keys(&data.has)?, &*call.world);
    let predicate = all(required.iter().map(|component| component.key()))
        & all(call.keys(&filter.with)?)
        & !any(call.keys(&filter.without)?);

    let matches = Filter::new(predicate).iter(world);
    let rows = matches.filter(|&e| is_game_state(world, e)).map(|entity| {
        let present = (optional.iter()).filter(|option| world.has_key(entity, option.key()));
        let mut row = row(call, entity, required.iter().chain(present).copied());
        if !tested.is_empty() {
            let answers = tested.iter().map(|&key| world.has_key(entity, key));
            row["has"] = data.has.iter().zip(answers).collect();
        }
        row
    });
    Ok(rows.collect())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetParams {
    entity: Handle,
    components: Option<Vec<String>>,
}

pub fn get_components(call: &mut Call, params: GetParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    let is_carried = |found: &ReflectedComponent| call.world.has_key(entity, found.key());
    let wanted = match &params.components {
        Some(names) => call.reflected(names)?,
        None => call.components.iter().filter(is_carried).collect(),
    };
    Ok(row(call, entity, wanted))
}

/// An entity with these components. One that cannot be given is listed under `errors`.
fn row<'a>(
    call: &Call,
    entity: Entity,
    wanted: impl IntoIterator<Item = ReflectedComponent<'a>>,
) -> Value {
    let (mut components, mut errors) = (Map::new(), Map::new());
    let (world, mut inherited) = (&*call.world, Vec::new());
    for component in wanted {
        if world.has_key(entity, component.key()) && !world.owns_key(entity, component.key()) {
            inherited.push(component.name());
        }
        match value(call, entity, component) {
            Ok(value) => components.insert(component.name().into(), value),
            Err(cause) => errors.insert(component.name().into(), json!(cause)),
        };
    }
    let global = || world.is_component(entity).then(|| call.name_of(entity));
    let mut row = json!({
        "entity": entity.to_string(),
        "name": world.name(entity).map(String::from).or_else(global),
        "twin": call.world.twin(entity),
        "components": components,
    });
    if !inherited.is_empty() {
        row["inherited"] = inherited.into();
    }
    if !errors.is_empty() {
        row["errors"] = errors.into();
    }
    row
}

fn value(call: &Call, entity: Entity, component: ReflectedComponent) -> BrpResult {
    let value = component.get(call.world, entity).ok_or_else(|| {
        let message = format!("{entity} has no `{}`", component.name());
        error(error_codes::COMPONENT_NOT_PRESENT, message)
    })?;
    let text = component.to_json(value).map_err(refusal)?;
    serde_json::from_str(&text).map_err(BrpError::component_error)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListParams {
    entity: Option<Handle>,
}

pub fn list_components(call: &mut Call, params: ListParams) -> BrpResult {
    let Some(handle) = params.entity else {
        return Ok(call.components.iter().map(|found| found.name()).collect());
    };
    let carried = call.world.components(call.entity(&handle)?).into_iter();
    let mut names: Vec<_> = carried.map(|component| call.name_of(component)).collect();
    names.sort_unstable();
    Ok(names.into())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntityParams {
    pub entity: Handle,
}

pub fn list_edges(call: &mut Call, params: EntityParams) -> BrpResult {
    let (entity, world) = (call.entity(&params.entity)?, &*call.world);
    let by_relationship = |ends: &dyn Fn(Entity) -> Vec<Entity>| -> Value {
        let all = world.relationships().map(|kind| (kind, ends(kind)));
        let handles = |ends: Vec<Entity>| ends.iter().map(Entity::to_string).collect::<Value>();
        (all.filter(|(_, ends)| !ends.is_empty()))
            .map(|(kind, ends)| (call.name_of(kind), handles(ends)))
            .collect()
    };
    Ok(json!({
        "targets": by_relationship(&|kind| world.targets_key(entity, kind).collect()),
        "sources": by_relationship(&|kind| world.sources_key(entity, kind).collect()),
    }))
}
