use bevy_vecs::vecs::World;

struct Health(i32);

fn main() {
    World::new().system("Show").each(|health: &Health| health.0);
}
