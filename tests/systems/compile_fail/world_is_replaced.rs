use bevy_vecs::vecs::World;

// An error inside `std` would read differently wherever its source is installed.
fn swap<T>(a: &mut T, b: &mut T) {
    std::mem::swap(a, b);
}

fn main() {
    let mut world = World::new();
    world.system("Replace").run(|world: &mut World| {
        *world = *World::new();
    });
    world.system("Swap").run(|world: &mut World| {
        swap(world, &mut *World::new());
    });
}
