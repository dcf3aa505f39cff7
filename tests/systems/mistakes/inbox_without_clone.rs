use bevy_vecs::prelude::*;

struct Health;

fn show(_: Inbox<Health>) {}

fn main() {}
