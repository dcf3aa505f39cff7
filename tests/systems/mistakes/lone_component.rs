use bevy_vecs::vecs::World;

struct Health(i32);

fn main() {
    World::new().spawn_with(Health(10));
}
