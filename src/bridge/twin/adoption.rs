//! What saves need to know of a twin that Bevy made.

use bevy_ecs::prelude::*;

use crate::{
    ecs::host::mix,
    vecs::{self, DontSave},
};

/// What is known of a Bevy entity at the moment when it is adopted.
pub(super) struct Adoption {
    is_left_out: bool,
    is_in_transition: bool,
    /// Tells a camera from a light, if neither has a name.
    digest: u32,
}

impl Adoption {
    pub fn of(bevy: &World, twin: Entity) -> Self {
        // Bevy knows its components' names only with its `debug` feature, so their sizes must do.
        let components = bevy.inspect_entity(twin).into_iter().flatten();
        let sizes = components.map(|(_, info)| mix(0, info.layout().size() as u64));
        Self {
            is_left_out: bevy.get::<DontSave>(twin).is_some(),
            is_in_transition: is_in_transition(bevy),
            digest: sizes.fold(0, u64::wrapping_add) as u32,
        }
    }

    /// Bevy's start-up and its state transitions are set-up, so a resume keeps what they adopt.
    pub fn apply(self, world: &mut vecs::World, entity: vecs::Entity) {
        if self.is_left_out {
            world.add::<DontSave>(entity);
        }
        if self.is_in_transition || !world.has_started() {
            world.set_up_adopted(entity, self.digest);
        }
    }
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
