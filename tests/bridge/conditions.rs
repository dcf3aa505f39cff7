//! Conditions of `run_vecs_if` that keep state, under every kind of stepping.

use bevy_app::{App, FixedUpdate};
use bevy_ecs::prelude::*;
use bevy_time::common_conditions::on_timer;
use bevy_vecs::prelude::*;

use crate::{frame::announce, support::*};

/// Apps on a fixed step, without and with a per-frame part, that log their steps.
fn stepping_apps() -> [(App, Log); 2] {
    let split = VecsPlugin.fixed_step().per_frame_from(phase::PreStore);
    [fixed_app(), app_with(split.panic_on_error())].map(|mut app| {
        let log = Log::default();
        announce(app.vecs(), &log, "step", phase::OnUpdate);
        (app, log)
    })
}

/// BRG-127
#[cfg(feature = "input")]
#[test]
fn a_toggle_flips_once_in_a_frame_with_any_number_of_steps() {
    use bevy_input::{ButtonInput, common_conditions::input_toggle_active, keyboard::KeyCode};

    for length in [FRAME, STEP, STEP * 2] {
        for (mut app, log) in stepping_apps() {
            announce(app.vecs(), &log, "store", phase::OnStore);
            app.init_resource::<ButtonInput<KeyCode>>()
                .run_vecs_if(input_toggle_active(true, KeyCode::Escape))
                .update_by(STEP);
            for lines_per_step in [0, 2] {
                let mut keys = ButtonInput::default();
                keys.press(KeyCode::Escape);
                app.insert_resource(keys).update_by(length);
                app.insert_resource(ButtonInput::<KeyCode>::default());
                log.take();
                (0..3).for_each(|_| app.update_by(STEP));
                assert_eq!(log.take().len(), 3 * lines_per_step, "{length:?}");
            }
        }
    }
}

/// BRG-127
#[test]
fn a_timer_counts_each_steps_time_once() {
    for (length, frames) in [(FRAME, 200), (STEP, 40), (STEP * 2, 20)] {
        for (mut app, log) in stepping_apps() {
            app.run_vecs_if(on_timer(STEP * 4));
            (0..frames).for_each(|_| app.update_by(length));
            assert_eq!(log.take().len(), 10, "{length:?}");
        }
    }
}

/// BRG-127
#[test]
fn a_step_can_stop_the_next_one_of_its_frame() {
    #[derive(Resource)]
    struct Lives(u32);

    for (mut app, log) in stepping_apps() {
        let lose = |mut lives: ResMut<Lives>| lives.0 = lives.0.saturating_sub(1);
        app.insert_resource(Lives(2))
            .run_vecs_if(|lives: Res<Lives>| lives.0 > 0)
            .add_systems(FixedUpdate, lose)
            .update_by(STEP * 4);
        assert_eq!(log.take().len(), 2);
    }
}

/// BRG-127
#[test]
fn a_condition_that_holds_only_between_two_steps_gets_one() {
    #[derive(Message)]
    struct Advance;

    for (mut app, log) in stepping_apps() {
        app.add_message::<Advance>()
            .run_vecs_if(on_message::<Advance>)
            .update();
        app.world_mut().write_message(Advance);
        (0..20).for_each(|_| app.update());
        assert_eq!(log.take(), ["step"]);
    }
}
