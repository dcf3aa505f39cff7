//! Values that are shown late and blended.

use approx::assert_abs_diff_eq;
use bevy::time::TimeUpdateStrategy;

use crate::support::*;

/// A game whose client has `frames` frames for each of the server's.
struct Show {
    game: Game,
    lift: Entity,
    frames: u32,
}

impl Show {
    fn new(frames: u32) -> Self {
        let mut game = Game::pair();
        let lift = (game.world()).spawn_with((Networked, Label(1), Height(0.0), Health(0)));
        let clock = TimeUpdateStrategy::ManualDuration(FRAME / frames);
        game.client().app.insert_resource(clock);
        let mut show = Self { game, lift, frames };
        (0..100).for_each(|_| _ = show.step(0.0));
        show
    }

    /// Runs one server frame with this height, and gives what the client shows meanwhile.
    fn step(&mut self, height: f32) -> Vec<f32> {
        self.game.world().set(self.lift, Height(height));
        self.game.world().set(self.lift, Health(height as i32));
        self.game.step_server();
        let shown = |_| {
            self.game.step_client(0);
            self.game.client().get::<Height>(1).unwrap().0
        };
        (0..self.frames).map(shown).collect()
    }
}

/// NET-21
#[test]
fn a_value_is_three_frames_late_and_blended_while_others_jump() {
    let mut show = Show::new(4);
    for frame in 1..=20 {
        for (quarter, shown) in show.step(frame as f32).into_iter().enumerate() {
            let late = (frame as f32 - 3.0 + quarter as f32 / 4.0).max(0.0);
            assert_abs_diff_eq!(shown, late, epsilon = 0.01);
        }
        assert_eq!(show.game.client().get(1), Some(Health(frame)));
    }
}

/// NET-21
#[test]
fn a_value_stops_at_the_newest_and_is_then_left_alone() {
    let mut show = Show::new(2);
    (1..=10).for_each(|frame| _ = show.step(frame as f32));
    show.game.client().link().down.stalled = channel::ALL.into();
    let shown: Vec<_> = (11..=20)
        .flat_map(|frame| show.step(frame as f32))
        .collect();
    assert!(shown.is_sorted(), "{shown:?}");
    assert_abs_diff_eq!(*shown.last().unwrap(), 10.0);

    let sets = log_sets::<Height>(show.game.client().world());
    show.step(21.0);
    assert_eq!(sets.take(), []);
}

/// NET-20, NET-21
#[test]
fn motion_stays_smooth_under_loss_and_jitter() {
    let mut show = Show::new(2);
    show.game.weather = Weather {
        loss: 0.1,
        repeats: 0.1,
        delay: 3,
        jitter: 1,
    };
    let shown: Vec<_> = (1..=300)
        .flat_map(|frame| show.step(frame as f32))
        .collect();
    assert!(shown.is_sorted());
    let steps = shown[100..].windows(2).map(|pair| pair[1] - pair[0]);
    let uneven = steps.filter(|step| (step - 0.5).abs() > 0.15).count();
    assert!(uneven < 25, "{uneven} of 500 steps were uneven");
}

/// NET-21
#[test]
fn a_new_entity_is_not_blended_from_the_last_in_its_slot() {
    let mut show = Show::new(2);
    (1..=10).for_each(|frame| _ = show.step(frame as f32));
    let world = show.game.world();
    world.destroy(show.lift);
    let next = world.spawn_with((Networked, Label(1), Height(500.0), Health(0)));
    assert_eq!(next.slot(), show.lift.slot());
    show.lift = next;
    for shown in (0..6).flat_map(|_| show.step(500.0)) {
        assert_abs_diff_eq!(shown, 500.0);
    }
}

/// NET-21
#[test]
fn a_client_that_draws_slowly_blends_across_the_frames_that_it_merges() {
    let mut show = Show::new(1);
    let clock = TimeUpdateStrategy::ManualDuration(FRAME * 6);
    show.game.client().app.insert_resource(clock);
    for frame in 1..=6 {
        show.game.world().set(show.lift, Height(frame as f32));
        show.game.step_server();
    }
    show.game.step_client(0);
    let Height(shown) = show.game.client().get(1).unwrap();
    assert_abs_diff_eq!(shown, 3.0, epsilon = 0.01);
}
