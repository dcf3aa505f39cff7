//! The game with no window, flown by the autopilot on a clock that is turned by hand.

use std::{fmt, time::Duration};

use bevy_app::App;
use bevy_ecs::prelude::{Res, Resource};
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_vecs::{
    prelude::*,
    vecs::{Component, Filter, PrefabError, World},
};

use crate::{
    GamePlugin,
    blueprints::Blueprints,
    components::{Hull, Stock},
    rules::{
        autopilot,
        dice::Dice,
        motion::{Pose, Velocity},
        session::{Lives, Score},
        waves::Wave,
    },
    screens::Screen,
};

/// The vecs frame to stop at. One of Bevy's frames may have steps to spare.
#[derive(Resource)]
struct LastFrame(u64);

/// A game in progress.
pub struct Headless(App);

impl Headless {
    /// A new game, in an app each of whose frames takes `frame_time`, which must not be zero.
    pub fn new(seed: u64, frame_time: Duration) -> Result<Self, PrefabError> {
        assert!(!frame_time.is_zero(), "time must pass in a frame");
        let blueprints = Blueprints::read()?;
        let vecs = VecsPlugin.fixed_step().panic_on_error();
        let mut app = App::new();
        app.add_plugins((TimePlugin, StatesPlugin, vecs))
            .add_plugins(GamePlugin { seed, blueprints })
            .add_vecs_module(autopilot::module)
            .insert_resource(NextState::Pending(Screen::Game))
            .insert_resource(TimeUpdateStrategy::ManualDuration(frame_time))
            .insert_resource(LastFrame(0))
            .run_vecs_if(|world: Res<VecsWorld>, last: Res<LastFrame>| world.frame() < last.0)
            .update();
        Ok(Self(app))
    }

    /// Plays until the vecs world has run this many frames in all.
    pub fn run_to(&mut self, frame: u64) -> &mut Self {
        self.0.insert_resource(LastFrame(frame));
        while self.world().frame() < frame {
            self.0.update();
        }
        self
    }

    /// The app, whose states can be set.
    pub fn app(&mut self) -> &mut App {
        &mut self.0
    }

    /// The vecs world.
    pub fn world(&mut self) -> &mut World {
        self.0.world_mut().resource_mut::<VecsWorld>().into_inner()
    }

    /// How the game stands.
    pub fn report(&mut self) -> Report {
        let world = self.world();
        Report {
            frames: world.frame(),
            wave: every::<Wave>(world).map(|it| it.0).sum(),
            lives: every::<Lives>(world).map(|it| it.0).sum(),
            score: every::<Score>(world).map(|it| it.0).sum(),
            hash: hash(world),
        }
    }
}

/// How a game stands. It prints as a line for each field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    /// The fixed steps so far.
    pub frames: u64,
    /// The latest wave.
    pub wave: u32,
    /// The ships that are left.
    pub lives: u32,
    /// The points.
    pub score: u32,
    /// Of the dice, the session, and every pose, velocity, hull and stock, to the last bit.
    pub hash: u32,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "frames {}", self.frames)?;
        writeln!(f, "wave {}", self.wave)?;
        writeln!(f, "lives {}", self.lives)?;
        writeln!(f, "score {}", self.score)?;
        write!(f, "hash {:08x}", self.hash)
    }
}

/// By slot.
fn every<T: Component>(world: &World) -> impl Iterator<Item = &T> {
    let carriers = Filter::new(has::<T>()).iter(world);
    carriers.filter_map(|entity| world.get(entity))
}

/// Handles are left out: they say how the library numbers entities, and nothing of the game.
fn hash(world: &World) -> u32 {
    let poses = every::<Pose>(world).flat_map(|it| [it.position.x, it.position.y, it.heading]);
    let velocities = every::<Velocity>(world).flat_map(|it| it.0.to_array());
    let words = poses
        .chain(velocities)
        .map(f32::to_bits)
        .chain(every::<Hull>(world).map(|it| it.0))
        .chain(every::<Stock>(world).map(|it| it.count))
        .chain(every::<Wave>(world).map(|it| it.0))
        .chain(every::<Lives>(world).map(|it| it.0))
        .chain(every::<Score>(world).map(|it| it.0));
    let mut hasher = crc32fast::Hasher::new();
    for word in words
        .map(u64::from)
        .chain(every::<Dice>(world).map(|it| it.0))
    {
        hasher.update(&word.to_le_bytes());
    }
    hasher.finalize()
}
