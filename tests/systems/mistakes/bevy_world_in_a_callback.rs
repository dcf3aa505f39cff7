use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

struct Health;

fn reap(_: &mut World, _: Entity, _: &Health) {}

fn main() {
    vecs::World::new().system("Reap").update(reap);
}
