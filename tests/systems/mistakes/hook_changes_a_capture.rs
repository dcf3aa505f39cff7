use bevy_vecs::vecs::World;

struct Health;

fn main() {
    let mut sets = 0;
    World::new().component::<Health>().on_set(move |_: &Health| sets += 1);
}
