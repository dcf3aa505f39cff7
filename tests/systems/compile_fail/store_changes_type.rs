use bevy_vecs::vecs::Store;

fn shorten<'a>(store: Store<&'static str>) -> Store<&'a str> {
    store
}

fn main() {}
