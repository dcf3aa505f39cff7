//! The two ways to run a scenario's frames.

use std::time::Duration;

use bevy_app::App;
use bevy_time::{Real, Time, TimePlugin, TimeUpdateStrategy, Virtual};
use bevy_vecs::{VecsPlugin, VecsWorld, vecs::World};

pub trait Driver {
    const NAME: &str;

    fn new() -> Self;
    fn world(&mut self) -> &mut World;
    fn progress(&mut self, now: Duration, delta: Duration);
}

pub struct Bare(Box<World>);

impl Driver for Bare {
    const NAME: &str = "on a bare world";

    fn new() -> Self {
        Self(World::new())
    }

    fn world(&mut self) -> &mut World {
        &mut self.0
    }

    fn progress(&mut self, now: Duration, delta: Duration) {
        self.0.progress(now, delta).unwrap();
    }
}

pub struct Plugged(App);

impl Driver for Plugged {
    const NAME: &str = "under the plugin";

    fn new() -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, VecsPlugin.panic_on_error()));
        // Bevy's clock gives its first reading no delta, and caps the later ones.
        let bevy = app.world_mut();
        (bevy.resource_mut::<Time<Real>>()).update_with_duration(Duration::ZERO);
        (bevy.resource_mut::<Time<Virtual>>()).set_max_delta(Duration::MAX);
        Self(app)
    }

    fn world(&mut self) -> &mut World {
        self.0.world_mut().resource_mut::<VecsWorld>().into_inner()
    }

    fn progress(&mut self, now: Duration, delta: Duration) {
        (self.0).insert_resource(TimeUpdateStrategy::ManualDuration(delta));
        self.0.update();
        assert_eq!(self.world().now(), now);
    }
}
