use bevy_vecs::vecs::World;

struct Health(i32);

fn clamp(health: &mut Health) {
    health.0 = health.0.min(100);
}

fn main() {
    World::new().component::<Health>().on_set(clamp);
}
