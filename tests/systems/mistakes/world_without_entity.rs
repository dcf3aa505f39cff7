use bevy_vecs::vecs::World;

struct Health;

fn reap(_: &mut World, _: &Health) {}

fn main() {
    World::new().system("Reap").update(reap);
}
