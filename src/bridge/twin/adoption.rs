//! What saves need to know of a twin that Bevy made.

use bevy_ecs::prelude::*;

use crate::{
    bridge::world::VecsWorld,
    ecs::host::mix,
    vecs::{self, DontSave},
};

/// Spawns the vecs entity for a Bevy entity that is about to become its twin. Bevy's start-up and
/// its state transitions are set-up, so a resume keeps the twins that they make.
pub(crate) fn spawn_entity_for(
    bevy: &mut World,
    twin: Entity,
    name: Option<String>,
) -> vecs::Entity {
    // This tells a camera from a light, if neither has a name. Bevy knows its components' names
    // only with its `debug` feature, so their sizes must do.
    let components = bevy.inspect_entity(twin).into_iter().flatten();
    let sizes = components.map(|(_, info)| mix(0, info.layout().size() as u64));
    let digest = sizes.fold(0, u64::wrapping_add) as u32;
    let (is_left_out, is_in_transition) =
        (bevy.get::<DontSave>(twin).is_some(), is_in_transition(bevy));
    VecsWorld::lend(bevy, |world| {
        let entity = if is_left_out {
            world.spawn_fixture()
        } else {
            world.spawn()
        };
        if is_left_out {
            world.add::<DontSave>(entity);
        }
        if let Some(name) = name {
            world.set_name(entity, name);
        }
        if is_in_transition || !world.has_started() {
            world.set_up_adopted(entity, digest);
        }
        entity
    })
}

#[cfg(feature = "state")]
fn is_in_transition(bevy: &World) -> bool {
    use bevy_ecs::schedule::ScheduleLabel;
    use bevy_state::state::StateTransition;

    // A schedule is taken out of the resource while it runs.
    let running = bevy
        .get_resource::<Schedules>()
        .filter(|all| !all.contains(StateTransition));
    running.is_some_and(|all| {
        all.get_temporarily_removed()
            .contains(&StateTransition.intern())
    })
}

#[cfg(not(feature = "state"))]
fn is_in_transition(_: &World) -> bool {
    false
}
