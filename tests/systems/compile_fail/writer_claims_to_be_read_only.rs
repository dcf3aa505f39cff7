use bevy_vecs::vecs::ReadOnly;

struct Health;

impl ReadOnly for &mut Health {}

fn main() {}
