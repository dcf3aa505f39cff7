//! The game runs on a fixed step and its drawing once a frame, until a run condition stops both.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_vecs::prelude::*;

#[derive(Resource)]
struct Playing;

fn game(world: &mut vecs::World) {
    (world.system("Step")).run(|world| println!("  step at {:?}", world.now()));
    (world.system("Draw").phase(phase::OnStore))
        .run(|world| println!("  draw at {:?}", world.now()));
}

fn main() {
    let mut app = App::new();
    app.add_plugins((
        TimePlugin,
        VecsPlugin.fixed_step().per_frame_from(phase::PreStore),
    ))
    .insert_resource(Time::<Fixed>::from_hz(10.0))
    .add_vecs_module(game)
    .run_vecs_if(resource_exists::<Playing>)
    // A phase is also a Bevy schedule, which runs after that phase's vecs systems.
    .add_systems(phase::OnUpdate, || println!("  Bevy's part of the step"));

    // Bevy's first frame has no length, whatever the clock says.
    for (millis, is_playing) in [(0, true), (60, true), (150, true), (100, false)] {
        println!("a frame of {millis} ms");
        if is_playing {
            app.insert_resource(Playing);
        } else {
            app.world_mut().remove_resource::<Playing>();
        }
        let length = Duration::from_millis(millis);
        app.insert_resource(TimeUpdateStrategy::ManualDuration(length));
        app.update();
    }
}

// Output:
// a frame of 0 ms
//   draw at 0ns
// a frame of 60 ms
//   draw at 60ms
// a frame of 150 ms
//   step at 100ms
//   Bevy's part of the step
//   step at 200ms
//   Bevy's part of the step
//   draw at 210ms
// a frame of 100 ms
