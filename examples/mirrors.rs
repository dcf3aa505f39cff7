//! A component and a resource that both sides write, on an entity that Bevy spawned.

use bevy_app::{App, Last, Startup, Update};
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

#[derive(Component, Clone, PartialEq)]
struct Health(i32);

#[derive(Resource, Clone, PartialEq)]
struct Venom(i32);

fn poison(world: &mut vecs::World) {
    world
        .system("Poison")
        .each(|world: &mut vecs::World, _, health: &mut Health| {
            health.0 -= world.global::<Venom>().map_or(0, |venom| venom.0);
        });
}

fn spawn_knight(mut commands: Commands) {
    // `Adopt` makes this the twin of a new vecs entity, which gets its name and `Health`.
    commands.spawn((Name::new("Knight"), Health(10), Adopt));
}

fn cure(mut health: Single<&mut Health>, mut venom: ResMut<Venom>) {
    if health.0 < 5 {
        health.0 += 5;
        venom.0 = 0;
    }
}

fn report(knight: Single<(&Twin, Ref<Health>)>, world: Res<VecsWorld>) {
    let (twin, in_bevy) = &*knight;
    let in_vecs = world
        .get::<Health>(twin.entity())
        .map_or(0, |health| health.0);
    let state = if in_bevy.is_changed() {
        "changed"
    } else {
        "at rest"
    };
    println!("vecs {in_vecs}, Bevy {}, {state}", in_bevy.0);
}

fn main() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin)
        .add_vecs_module(poison)
        .insert_resource(Venom(3))
        .mirror::<Health>(Flow::BothWays)
        .mirror_resource::<Venom>(Flow::FromBevy)
        .add_systems(Startup, spawn_knight)
        .add_systems(Update, cure)
        .add_systems(Last, report);
    for _ in 0..3 {
        app.update();
    }
}

// Output:
// vecs 7, Bevy 7, changed
// vecs 9, Bevy 9, changed
// vecs 9, Bevy 9, at rest
