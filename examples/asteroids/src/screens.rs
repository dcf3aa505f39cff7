//! The game's Bevy states, and the vecs scene that each one brings.
//!
//! The rules belong to no scene and so apply in all: the rocks behind the menu drift by the same
//! systems as those in play.

use bevy_app::App;
use bevy_ecs::schedule::common_conditions::not;
use bevy_math::Vec2;
use bevy_state::prelude::*;
use bevy_vecs::{prelude::*, vecs::World};

use crate::{
    components::Blueprint,
    rules::{arena, dice, effects, motion::Pose, session},
};

/// What the player is looking at.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Screen {
    /// The title.
    #[default]
    Menu,
    /// A game. Setting this again starts a new one.
    Game,
}

/// How a game stands.
#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Game)]
pub enum Play {
    /// The player is flying.
    #[default]
    Running,
    /// The vecs world stands still.
    Paused,
    /// The last ship is lost.
    Over,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_state::<Screen>()
        .add_sub_state::<Play>()
        .add_vecs_scene(Screen::Menu, backdrop)
        .add_vecs_scene(Screen::Game, session::begin)
        .add_vecs_scene(Play::Over, fireworks)
        .run_vecs_if(not(in_state(Play::Paused)));
}

fn backdrop(world: &mut World) {
    use Blueprint::{LargeRock, MediumRock, SmallRock};
    for rock in [LargeRock, MediumRock, SmallRock, SmallRock].repeat(4) {
        let pose = anywhere(world);
        rock.spawn(world, pose, Vec2::ZERO);
    }
}

/// The system is the scene's, so it ends with the state and takes its sparks along.
fn fireworks(world: &mut World) {
    const BURST: &[(Blueprint, f32)] = &[(Blueprint::Ripple, 1.0), (Blueprint::Ember, 20.0)];
    world.system("Fireworks").rate(25).run(|world| {
        let pose = anywhere(world);
        effects::scatter(world, BURST, pose.position, Vec2::ZERO);
    });
}

fn anywhere(world: &mut World) -> Pose {
    let fraction = Vec2::new(dice::spread(world, 0.5), dice::spread(world, 0.5));
    Pose::at(fraction * arena::SIZE)
}
