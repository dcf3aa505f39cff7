//! Under a fixed step, a vecs system sees each key press and each message exactly once.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_input::{ButtonInput, keyboard::KeyCode};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_vecs::prelude::*;

const STEP: Duration = Duration::from_millis(20);

#[derive(Message, Clone)]
struct Order(&'static str);

fn pilot(world: &mut vecs::World) -> vecs::Result {
    println!("step {}", world.frame());
    if world.just_pressed(KeyCode::Space)? {
        println!("  fire");
    }
    for Order(order) in world.read_messages()? {
        println!("  {order}");
    }
    Ok(())
}

/// Runs a frame that is long enough for this many fixed steps, with these keys just pressed.
fn frame(app: &mut App, steps: u32, keys: &[KeyCode]) {
    println!("-- steps: {steps}, keys: {keys:?}");
    let mut input = ButtonInput::default();
    keys.iter().for_each(|&key| input.press(key));
    app.insert_resource(input)
        .insert_resource(TimeUpdateStrategy::ManualDuration(STEP * steps))
        .update();
}

fn main() {
    let mut app = App::new();
    app.add_plugins((TimePlugin, VecsPlugin.fixed_step()))
        .insert_resource(Time::<Fixed>::from_duration(STEP))
        .forward_messages::<Order>()
        .add_vecs_module(|world: &mut vecs::World| {
            world.system("Pilot").run(pilot);
        });

    frame(&mut app, 0, &[KeyCode::Space]);
    frame(&mut app, 1, &[]);
    app.world_mut().write_message(Order("retreat"));
    frame(&mut app, 2, &[KeyCode::Space]);
}

// Output:
// -- steps: 0, keys: [Space]
// -- steps: 1, keys: []
// step 1
//   fire
// -- steps: 2, keys: [Space]
// step 2
//   fire
//   retreat
// step 3
