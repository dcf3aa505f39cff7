//! The two ways to run a scenario's frames.

use std::time::Duration;

use bevy_vecs::vecs::World;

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
