//! Keeps a long run of `queue_vecs` commands from searching every twin for each command.
//!
//! Bevy's change tick advances whenever a system or an observer runs. While it stands still between
//! two of these commands, only other commands can have written to a twin. What they insert or
//! remove is observed. What they edit in place only a search can find, so the first commands of a
//! run still make one, and the later ones look at their own twin.

use bevy_ecs::{change_detection::Tick, prelude::*, system::SystemChangeTick};

use crate::bridge::world::{NEEDS_PLUGIN, resource_mut};

/// How many commands of a run search every twin.
const FULL_SEARCHES: usize = 64;

#[derive(Resource, Default)]
pub(crate) struct CommandRun {
    /// Bevy's change tick for as long as the run goes on.
    tick: Tick,
    /// The number of commands so far.
    len: usize,
    /// The entities that have had a mirrored component inserted since the last command.
    inserted: Vec<Entity>,
}

impl CommandRun {
    fn of(bevy: &mut World) -> &mut Self {
        resource_mut(bevy).expect(NEEDS_PLUGIN)
    }

    /// Starts noting the inserts of `B`.
    pub fn observe<B: Component>(bevy: &mut World) {
        bevy.add_observer(
            |insert: On<Insert<B>>, ticks: SystemChangeTick, mut run: ResMut<Self>| {
                // This observer advances the tick too, which must not end the run.
                if run.tick == ticks.this_run() {
                    run.tick.set(ticks.this_run().get().wrapping_add(1));
                    run.inserted.push(insert.entity);
                }
            },
        );
    }

    /// Counts a command for `twin`, or for no twin. Returns the only twins that its pull need look
    /// at, or `None` for all.
    pub(super) fn next(bevy: &mut World, twin: Option<Entity>) -> Option<Vec<Entity>> {
        let now = bevy.change_tick();
        let run = Self::of(bevy);
        run.len = if run.tick == now { run.len + 1 } else { 1 };
        let suspects = run.inserted.drain(..).chain(twin);
        (run.len > FULL_SEARCHES).then(|| suspects.collect())
    }

    /// Lets the next command go on with the run, if no system or observer comes first.
    pub fn hold_open(bevy: &mut World) {
        let now = bevy.change_tick();
        Self::of(bevy).tick = now;
    }
}

#[cfg(test)]
mod tests {
    use bevy_app::App;

    use super::*;
    use crate::prelude::*;

    #[derive(Component, Clone, PartialEq)]
    struct Health(i32);

    /// BRG-120
    #[test]
    fn a_run_outlasts_inserts_but_not_a_system() {
        let mut app = App::new();
        app.add_plugins(VecsPlugin).mirror::<Health>(Flow::BothWays);
        let bevy = app.world_mut();
        for _ in 0..100 {
            let mut commands = bevy.commands();
            commands.spawn((Adopt, Health(1))).queue_vecs(|_, _| ());
        }
        bevy.flush();
        assert_eq!(CommandRun::next(bevy, None), Some(Vec::new()));
        bevy.run_system_cached(|| ()).unwrap();
        assert_eq!(CommandRun::next(bevy, None), None);
    }
}
