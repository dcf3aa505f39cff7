use bevy_vecs::vecs::World;

struct Player;

fn main() {
    World::new().query("Players").with(Player);
}
