//! The person at the keys.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_vecs::prelude::*;
use bevy_vecs_net::NetWorldExt;

use crate::{client, protocol::Controls};

pub fn plugin(app: &mut App) {
    let rejoin = client::connect
        .run_if(input_just_pressed(KeyCode::Enter))
        .run_if(|world: Res<VecsWorld>| client::is_out(&world));
    app.add_systems(Update, (send_controls, rejoin));
}

fn send_controls(keys: Res<ButtonInput<KeyCode>>, mut world: ResMut<VecsWorld>) {
    use KeyCode::*;

    // A tap can begin and end within one frame.
    let held = |either| keys.any_pressed(either) || keys.any_just_pressed(either);
    let turn = i8::from(held([ArrowLeft, KeyA])) - i8::from(held([ArrowRight, KeyD]));
    world.set_input(Controls {
        turn: turn * i8::MAX,
        thrust: held([ArrowUp, KeyW]),
        cannon: held([Space, KeyJ]),
        laser: held([KeyX, KeyK]),
    });
}
