//! F5 saves the whole vecs world to a file, and F9 goes back to it.

use std::fs;

use bevy::{input::common_conditions::input_just_pressed, sprite::Anchor};

use super::{
    prelude::*,
    stage::{BRIGHT, label},
};
use crate::screens::{Play, Screen};

const FILE: &str = "asteroids.save";
const NOTICE_SECONDS: f32 = 3.0;

/// A save that waits for there to be a game's scene to put it in.
#[derive(Resource)]
struct Pending(Vec<u8>);

/// A line of text, with the time at which it was written.
#[derive(Component)]
struct Notice(f32);

pub fn plugin(app: &mut App) {
    let is_in_play = in_state(Play::Running).or_else(in_state(Play::Paused));
    let can_resume = resource_exists::<Pending>.and_then(in_state(Screen::Game));
    app.add_systems(Startup, spawn_notice).add_systems(
        Update,
        (
            save.pipe(tell)
                .run_if(input_just_pressed(KeyCode::F5).and_then(is_in_play)),
            read.pipe(tell).run_if(input_just_pressed(KeyCode::F9)),
            resume.pipe(tell).run_if(can_resume),
            fade_notice,
        )
            .chain(),
    );
}

fn save(bevy: &mut World) -> Result<&'static str> {
    let saved = bevy.with_vecs(|world| world.save(vecs::SaveFormat::Binary))?;
    saved.write_to(FILE)?;
    Ok("Saved")
}

fn read(
    screen: Res<State<Screen>>,
    mut next: ResMut<NextState<Screen>>,
    mut commands: Commands,
) -> Result<&'static str> {
    commands.insert_resource(Pending(fs::read(FILE)?));
    if *screen == Screen::Menu {
        next.set(Screen::Game);
    }
    Ok("Loading")
}

/// The twins, and with them the picture and the HUD, follow in the next sync.
fn resume(
    save: Res<Pending>,
    mut world: ResMut<VecsWorld>,
    mut next: ResMut<NextState<Play>>,
    mut commands: Commands,
) -> Result<&'static str> {
    commands.remove_resource::<Pending>();
    world.resume(&save.0)?;
    next.set(Play::Paused);
    Ok("Loaded")
}

fn spawn_notice(mut commands: Commands) {
    commands.spawn((
        Notice(0.0),
        label("", 15.0, BRIGHT, Anchor::BOTTOM_RIGHT, 0.0),
    ));
}

fn tell(
    In(outcome): In<Result<&'static str>>,
    mut notice: Single<(&mut Notice, &mut Text2d)>,
    time: Res<Time>,
) {
    *notice.0 = Notice(time.elapsed_secs());
    notice.1.0 = match outcome {
        Ok(done) => done.into(),
        // A backtrace may follow the first line.
        Err(error) => format!("{FILE}: {error}").lines().take(1).collect(),
    };
}

fn fade_notice(mut notice: Single<(&Notice, &mut TextColor)>, time: Res<Time>) {
    let left = NOTICE_SECONDS - (time.elapsed_secs() - notice.0.0);
    let colour = TextColor(BRIGHT.with_alpha(left.clamp(0.0, 1.0)));
    notice.1.set_if_neq(colour);
}
