use bevy_vecs::vecs::World;

struct Position(f32);
struct Velocity(f32);

fn fly(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0;
}

fn main() {
    World::new().system("Fly").each(fly);
}
