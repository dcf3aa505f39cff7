//! A vecs relationship as a Bevy one that both sides write, and a many-target one as lists.

use bevy_app::{App, Last, Update};
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

#[derive(Default)]
struct AimsAt;
impl vecs::Relationship for AimsAt {}

#[derive(Default)]
struct Sees;
impl vecs::Relationship for Sees {}

#[derive(Component)]
#[relationship(relationship_target = LockedBy)]
struct LockedOn(Entity);

#[derive(Component)]
#[relationship_target(relationship = LockedOn)]
struct LockedBy(Vec<Entity>);

fn battle(world: &mut vecs::World) {
    world.relationship::<Sees>().add::<vecs::MultiTarget>();
    let [tower, bat, wolf] = ["tower", "bat", "wolf"].map(|name| world.named(name));
    world.add_target::<Sees>(tower, bat);
    world.add_target::<Sees>(tower, wolf);

    let gunners = world.system("Shoot").with(has::<AimsAt>());
    gunners.each(|world: &mut vecs::World, gunner, (): ()| {
        if let Some(target) = world.target::<AimsAt>(gunner) {
            println!("vecs shoots the {}", world.label(target));
            world.destroy(target);
        }
    });
}

fn lock_on(watchers: Query<(Entity, &TwinTargets<Sees>)>, mut commands: Commands) {
    for (watcher, seen) in &watchers {
        commands.entity(watcher).insert(LockedOn(seen[0]));
    }
}

fn report(seen: Query<(&Name, Has<LockedBy>), With<TwinSources<Sees>>>) {
    for (name, is_locked) in seen.iter().sort::<&Name>() {
        println!(
            "Bevy shows the {name}{}",
            if is_locked { ", locked on" } else { "" }
        );
    }
}

fn main() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin)
        .add_vecs_module(battle)
        .mirror_relationship::<AimsAt, LockedOn>(Flow::BothWays)
        .mirror_targets::<Sees>()
        .add_systems(Update, lock_on)
        .add_systems(Last, report);
    for _ in 0..3 {
        app.update();
    }
}

// Output:
// Bevy shows the bat, locked on
// Bevy shows the wolf
// vecs shoots the bat
// Bevy shows the wolf, locked on
// vecs shoots the wolf
