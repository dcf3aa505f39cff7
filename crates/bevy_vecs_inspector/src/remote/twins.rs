//! Has Bevy's own methods refuse the components that only the bridge may give.
//!
//! Reflection passes over a write of those and cannot fail, so the client would be told of success.

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use bevy_remote::{
    BrpError, BrpResult, RemoteMethodSystemId, RemoteMethods,
    builtin_methods::{BRP_INSERT_COMPONENTS_METHOD, BRP_SPAWN_ENTITY_METHOD},
};
use bevy_vecs::{PrefabSlots, Twin};
use serde_json::Value;

pub fn refuse_forged_links(bevy: &mut World) {
    for name in [BRP_INSERT_COMPONENTS_METHOD, BRP_SPAWN_ENTITY_METHOD] {
        let methods = bevy.resource::<RemoteMethods>();
        let Some(&RemoteMethodSystemId::Instant(method)) = methods.get(name) else {
            continue;
        };
        let checked = move |In(params): In<Option<Value>>, bevy: &mut World| -> BrpResult {
            params.as_ref().map_or(Ok(()), check)?;
            (bevy.run_system_with(method, params)).map_err(BrpError::internal)?
        };
        let checked = RemoteMethodSystemId::Instant(bevy.register_system(checked));
        bevy.resource_mut::<RemoteMethods>().insert(name, checked);
    }
}

fn check(params: &Value) -> BrpResult<()> {
    for path in [Twin::type_path(), PrefabSlots::type_path()] {
        if params["components"].get(path).is_some() {
            return Err(BrpError::component_error(format!(
                "only the bridge can give `{path}`; to make an entity a twin, insert `bevy_vecs::Adopt`"
            )));
        }
    }
    Ok(())
}
