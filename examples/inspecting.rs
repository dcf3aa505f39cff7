//! The world describes its pipeline and its entities, and draws its relationships.

use std::time::Duration;

use bevy_vecs::prelude::*;

struct Position(f32);
struct Health(i32);

fn main() -> Result<(), vecs::Errors> {
    let mut world = vecs::World::new();
    let ship = world.entity().name("ship").set(Health(10)).id();
    world.set(ship, Position(0.0));
    world.entity().name("gun").child_of(ship);

    world.system("Fly").each(|at: &mut Position| at.0 += 1.0);
    world
        .system("Report")
        .phase(phase::OnStore)
        .interval(Duration::from_millis(500))
        .update(|health: &Health| println!("{}", health.0));
    world.flush()?;

    print!("{}", world.describe_pipeline());
    print!("{}", world.describe(ship));
    print!("{}", world.draw_relationships(GraphFormat::Mermaid));
    Ok(())
}

// Output:
// vecs::OnUpdate
//   Fly     each            1 member
// vecs::OnStore
//   Report  update(Health)  every 0.5 s, 1 event waiting
// ship (1009v1)
//   components: Health, Position
//   ChildOf <- gun
// flowchart TD
//   e1009["ship"]
//   e1010["gun"]
//   e1010 -->|"ChildOf"| e1009
