//! A module is set-up that a world loads once, however many others ask for it.

use std::time::Duration;

use bevy_vecs::vecs::{Errors, Module, Result, World};

struct Height(i32);

/// The value is the module's configuration.
#[derive(PartialEq)]
struct Gravity {
    pull: i32,
}

/// The module's state.
struct Steps(u32);

impl Module for Gravity {
    type State = Steps;

    fn init(&self, world: &mut World) -> Result<Steps> {
        println!("loading gravity");
        let (pull, module) = (self.pull, world.find_module::<Self>().unwrap_or_default());
        world
            .system("Fall")
            .run(move |world| _ = world.modify(module, |steps: &mut Steps| steps.0 += 1))
            .each(move |height: &mut Height| height.0 -= pull);
        world
            .component::<Steps>()
            .on_remove(|steps: &Steps| println!("gravity ends after {} steps", steps.0));
        Ok(Steps(0))
    }
}

/// With no configuration or state, a function will do.
fn game(world: &mut World) {
    world.module(Gravity { pull: 3 });
    world
        .system("Report")
        .each(|height: &Height| println!("height {}", height.0));
    world.spawn_with((Height(10),));
}

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    world.module(game);
    world.module(Gravity { pull: 3 });
    if let Err(error) = world.try_module(Gravity { pull: 1 }) {
        println!("refused: {}", error.kind());
    }

    let step = Duration::from_millis(16);
    for frame in 0..2 {
        world.progress(step * frame, step)?;
    }
    world.dispose()
}

// Output:
// loading gravity
// refused: module `Gravity` is already loaded with another configuration
// height 7
// height 4
// gravity ends after 2 steps
