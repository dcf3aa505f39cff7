use bevy_vecs::vecs::{Entity, Query, World};

struct Position(f32);

fn from_a_pass<'a>(world: &mut World, query: Query, kept: &mut Vec<&'a mut Position>) {
    query.for_each(world, |position: &'a mut Position| kept.push(position));
}

fn from_a_system(world: &mut World) {
    let mut kept: Vec<&'static mut Position> = Vec::new();
    let keep = move |_: &mut World, _: Entity, position: &'static mut Position| kept.push(position);
    world.system("").each(keep);
}

fn from_a_hook(world: &mut World) {
    let keep = |_: &'static Position| {};
    world.component::<Position>().on_remove(keep);
}

fn main() {}
