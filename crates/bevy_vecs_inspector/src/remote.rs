//! `vecs.*` methods for the Bevy Remote Protocol.

mod call;
mod progress;
mod read;
mod systems;
mod twins;
mod values;
mod write;

use bevy_app::{App, Plugin, PreStartup};
use bevy_asset::AssetServer;
use bevy_ecs::prelude::*;
use bevy_remote::{BrpResult, RemoteMethodSystemId, RemoteMethods, builtin_methods::parse};
use bevy_vecs::{prelude::*, vecs::ReflectedComponents};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::call::Call;

/// Adds the `vecs.*` methods to Bevy's `RemotePlugin`, and switches on the timing of systems.
///
/// It opens no port. That is for a transport, such as Bevy's `RemoteHttpPlugin`:
///
/// ```no_run
/// use bevy_app::{App, ScheduleRunnerPlugin, TaskPoolPlugin};
/// use bevy_remote::{RemotePlugin, http::RemoteHttpPlugin};
/// use bevy_vecs::prelude::*;
/// use bevy_vecs_inspector::VecsRemotePlugin;
///
/// App::new()
///     .add_plugins((TaskPoolPlugin::default(), ScheduleRunnerPlugin::default(), VecsPlugin))
///     .add_plugins((RemotePlugin::default(), RemoteHttpPlugin::default(), VecsRemotePlugin))
///     .run();
/// ```
///
/// ```sh
/// curl -d '{"jsonrpc": "2.0", "id": 1, "method": "vecs.list_systems"}' 127.0.0.1:15702
/// ```
///
/// `docs/inspecting.md` in the repository lists the methods.
///
/// # Panics
/// At start-up, if the app has no `VecsPlugin` or no `RemotePlugin`.
#[derive(Clone, Copy, Debug, Default)]
pub struct VecsRemotePlugin;

impl Plugin for VecsRemotePlugin {
    fn build(&self, app: &mut App) {
        // By then every plugin is built, so the order in which they were added does not matter.
        app.add_systems(PreStartup, install);
    }
}

fn install(bevy: &mut World) {
    (bevy.get_resource_mut::<VecsWorld>())
        .expect("`VecsRemotePlugin` needs `VecsPlugin`")
        .collect_stats(true);
    add_method(bevy, "vecs.query", read::query);
    add_method(bevy, "vecs.get_components", read::get_components);
    add_method(bevy, "vecs.list_components", read::list_components);
    add_method(bevy, "vecs.list_edges", read::list_edges);
    add_method(bevy, "vecs.set_components", write::set_components);
    add_method(bevy, "vecs.remove_components", write::remove_components);
    add_method(bevy, "vecs.spawn_entity", write::spawn_entity);
    add_method(bevy, "vecs.destroy_entity", write::destroy_entity);
    add_method(bevy, "vecs.list_systems", systems::list_systems);
    add_method(bevy, "vecs.explain", systems::explain);
    twins::refuse_forged_links(bevy);
}

fn add_method<P: DeserializeOwned + 'static>(
    bevy: &mut World,
    name: &str,
    method: fn(&mut Call, P) -> BrpResult,
) {
    let handler = bevy.register_system(move |In(params): In<Option<Value>>, bevy: &mut World| {
        let params = parse(params.unwrap_or_else(|| json!({})))?;
        let registry = bevy.resource::<AppTypeRegistry>().clone();
        let registry = registry.read();
        let assets = bevy.get_resource::<AssetServer>().cloned();
        let response = bevy.with_vecs(|world| {
            let mut call = Call {
                world,
                components: ReflectedComponents::new(&registry),
                assets,
            };
            method(&mut call, params)
        });
        drop(registry);
        // The client's next request may be for the twin, and may be answered in this same frame.
        bevy.sync_vecs();
        response
    });
    (bevy.get_resource_mut::<RemoteMethods>())
        .expect("`VecsRemotePlugin` needs Bevy's `RemotePlugin`")
        .insert(name, RemoteMethodSystemId::Instant(handler));
}
