//! A Bevy system hears when vecs entities start to match, change and stop matching.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

// Events carry clones of what they watch.
#[derive(Clone)]
struct Health(i32);
struct Enemy;

fn gameplay(world: &mut vecs::World) {
    world.system("Poison").with(has::<Health>()).each(poison);
    world.system("Ambush").run(|world| {
        if world.frame() == 1 {
            world.spawn_with((Health(10), Enemy));
            world.spawn_with((Health(20), Enemy));
            world.spawn_with((Health(50),));
        }
    });
}

fn poison(world: &mut vecs::World, entity: vecs::Entity) {
    let left = world.modify(entity, |health: &mut Health| {
        health.0 -= 10;
        health.0
    });
    if left == Some(0) {
        world.destroy(entity);
    }
}

/// The inbox is this system's own, and keeps its events until they are read.
fn report(mut enemies: Inbox<Health, With<Enemy>>) {
    for event in enemies.read() {
        let health = event.value.0;
        match event.kind {
            InboxEventKind::Enter => println!("an enemy appears with {health}"),
            InboxEventKind::Update => println!("an enemy is down to {health}"),
            InboxEventKind::Exit => println!("an enemy falls"),
        }
    }
}

fn main() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin)
        .add_vecs_module(gameplay)
        .add_systems(Update, report);
    for frame in 1..=3 {
        println!("-- frame {frame}");
        app.update();
    }
}

// Output:
// -- frame 1
// an enemy appears with 10
// an enemy appears with 20
// -- frame 2
// an enemy is down to 0
// an enemy falls
// an enemy is down to 10
// -- frame 3
// an enemy is down to 0
// an enemy falls
