use bevy_vecs::vecs::{Entity, World};

struct Position;
struct Velocity;

fn fly(_: &mut World, _: Entity, _: &mut Position, _: &Velocity) {}

fn main() {
    World::new().system("Fly").each(fly);
}
