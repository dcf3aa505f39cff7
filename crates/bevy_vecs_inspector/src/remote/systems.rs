//! The methods that read the pipeline.

use std::time::Duration;

use bevy_remote::{BrpResult, error_codes};
use bevy_vecs::vecs::{Finding, System, Verdict, World};
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, Handle, error, refusal};
use crate::entities::selects_entities;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParams {}

pub fn list_systems(call: &mut Call, _: NoParams) -> BrpResult {
    let systems = call.world.pipeline().into_iter();
    Ok(systems.map(|system| describe(call.world, system)).collect())
}

fn describe(world: &World, system: System) -> Value {
    let stats = system.stats(world);
    let millis = |time: Duration| time.as_secs_f64() * 1e3;
    json!({
        "entity": system.entity().to_string(),
        "name": system.name(world),
        "phase": system.phase(world).map(|phase| world.label(phase)),
        "enabled": system.is_enabled(world),
        "terms": system.terms(world),
        "members": system.member_count(world),
        "waiting": system.inbox_len(world),
        "runs": stats.runs,
        "total_ms": millis(stats.total),
        "longest_ms": millis(stats.longest),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExplainParams {
    entity: Handle,
    system: String,
}

pub fn explain(call: &mut Call, params: ExplainParams) -> BrpResult {
    let entity = call.entity(&params.entity)?;
    let system = find_system(call.world, &params.system)?;
    if !selects_entities(call.world, system) {
        let name = params.system;
        let message =
            format!("`{name}` has no predicate and no callback for members, so it has none");
        return Err(error(error_codes::INVALID_PARAMS, message));
    }
    let verdicts = system.explain(call.world, entity).map_err(refusal)?;
    let matches = (verdicts.iter()).all(|verdict| verdict.finding == Finding::Holds);
    let term = |Verdict { term, finding, .. }| match finding {
        Finding::Holds => json!({ "term": term, "holds": true }),
        Finding::Fails(cause) => json!({ "term": term, "holds": false, "cause": cause }),
        Finding::NotAsked => json!({ "term": term, "holds": null }),
    };
    Ok(json!({
        "matches": matches,
        "enabled": system.is_enabled(call.world),
        "terms": verdicts.into_iter().map(term).collect::<Value>(),
    }))
}

/// The system with this name or handle.
fn find_system(world: &World, wanted: &str) -> BrpResult<System> {
    let by_handle = world.find_by_handle(wanted);
    let mut systems = world.pipeline();
    systems.retain(|s| Some(s.entity()) == by_handle || s.name(world) == Some(wanted));
    let message = match systems[..] {
        [only] => return Ok(only),
        [] => format!("the pipeline has no system `{wanted}`"),
        _ => format!("several systems are named `{wanted}`; give the handle of one"),
    };
    Err(error(error_codes::INVALID_PARAMS, message))
}
