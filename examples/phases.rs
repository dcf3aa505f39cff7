//! Phases say in which order systems run, and a cadence says in which frames.

use std::time::Duration;

use bevy_vecs::vecs::{Errors, World, phase};

const FRAME: Duration = Duration::from_millis(100);

/// Prints the running system, with the time since it was last due.
fn report(world: &mut World) {
    let name = world.running_system().and_then(|system| system.name(world));
    print!(" {}({:?})", name.unwrap_or("?"), world.delta());
}

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    let physics = world.insert_phase_after("Physics", phase::OnUpdate);

    // The order of definition counts only within a phase.
    world.system("Draw").phase(phase::OnStore).run(report);
    world.system("Collide").phase(physics).rate(2).run(report);
    let think = world.system("Think").interval(FRAME * 3).run(report).id();
    // This one is due on every second run of `Think`.
    world.system("Plan").rate_of(2, think).run(report);

    for frame in 1..=6 {
        print!("{frame}:");
        world.progress(FRAME * frame, FRAME)?;
        println!();
    }
    Ok(())
}

// Output:
// 1: Draw(100ms)
// 2: Collide(200ms) Draw(100ms)
// 3: Think(300ms) Draw(100ms)
// 4: Collide(200ms) Draw(100ms)
// 5: Draw(100ms)
// 6: Think(300ms) Plan(600ms) Collide(200ms) Draw(100ms)
