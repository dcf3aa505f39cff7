//! Counts and timings as Bevy diagnostics.

use std::time::Duration;

use bevy_app::{App, Last, Plugin};
use bevy_diagnostic::{
    Diagnostic, DiagnosticMeasurement, DiagnosticPath, DiagnosticsStore, RegisterDiagnostic,
};
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;

use super::{BevyAccess, VecsWorld, metrics::Metrics};
use crate::vecs;

/// Adds a measurement to each of these Bevy diagnostics in every frame.
///
/// ```
/// use bevy_app::App;
/// use bevy_diagnostic::DiagnosticsStore;
/// use bevy_vecs::prelude::*;
///
/// let mut app = App::new();
/// app.add_plugins((VecsPlugin, VecsDiagnosticsPlugin)).update();
/// let store = app.world().resource::<DiagnosticsStore>();
/// assert_eq!(store.get(&VecsDiagnosticsPlugin::TWINS).unwrap().value(), Some(0.0));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct VecsDiagnosticsPlugin;

impl VecsDiagnosticsPlugin {
    /// The number of [vecs entities](vecs::World::entity_count).
    pub const ENTITIES: DiagnosticPath = DiagnosticPath::const_new("vecs/entities");
    /// The number of entities that have a twin.
    pub const TWINS: DiagnosticPath = DiagnosticPath::const_new("vecs/twins");
    /// The number of values that crossed in the frame, in either direction.
    pub const VALUES_SYNCED: DiagnosticPath = DiagnosticPath::const_new("vecs/values_synced");

    /// The milliseconds that a phase's vecs systems took in the frame, over all its fixed steps.
    /// Takes a built-in phase or the name of a custom one. The diagnostic is added when the phase
    /// first runs a system.
    pub fn phase_time(phase: impl Into<std::borrow::Cow<'static, str>>) -> DiagnosticPath {
        let name = phase.into().trim_start_matches("vecs::").replace('/', "_");
        DiagnosticPath::new(format!("vecs/phase/{name}"))
    }
}

impl Plugin for VecsDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        for path in [Self::ENTITIES, Self::TWINS, Self::VALUES_SYNCED] {
            app.register_diagnostic(Diagnostic::new(path));
        }
        app.init_resource::<Metrics>()
            .add_systems(Last, measure.ambiguous_with_all());
    }
}

fn measure(
    world: Res<VecsWorld>,
    mut metrics: ResMut<Metrics>,
    mut store: ResMut<DiagnosticsStore>,
    mut phases: Local<Vec<(vecs::Entity, DiagnosticPath)>>,
) {
    use VecsDiagnosticsPlugin as Paths;
    phases.retain(|known| world.is_alive(known.0));
    for &(phase, _) in &metrics.phase_times {
        if world.is_alive(phase) && phases.iter().all(|known| known.0 != phase) {
            let path = Paths::phase_time(world.label(phase));
            if store.get(&path).is_none() {
                store.add(Diagnostic::new(path.clone()).with_suffix("ms"));
            }
            phases.push((phase, path));
        }
    }

    let time = Instant::now();
    let mut record = |path: &DiagnosticPath, value| {
        if let Some(diagnostic) = store.get_mut(path).filter(|d| d.is_enabled) {
            diagnostic.add_measurement(DiagnosticMeasurement { time, value });
        }
    };
    record(&Paths::ENTITIES, world.entity_count() as f64);
    record(&Paths::TWINS, world.twin_count() as f64);
    record(&Paths::VALUES_SYNCED, metrics.values_synced as f64);
    for (phase, path) in &*phases {
        let runs = metrics.phase_times.iter().filter(|run| run.0 == *phase);
        let total: Duration = runs.map(|run| run.1).sum();
        record(path, total.as_secs_f64() * 1e3);
    }
    metrics.phase_times.clear();
    metrics.values_synced = 0;
}
