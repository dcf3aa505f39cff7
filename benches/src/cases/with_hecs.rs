//! What the `hecs` sides have in common.

use hecs::{Entity, World};

use crate::checksum::Checksum;
use crate::components::{Position, Velocity};
use crate::inputs;

/// The movement system. `for_each` vectorises, which a `for` loop over the query does not.
pub fn advance(world: &mut World) {
    let movers = world.query_mut::<(&mut Position, &Velocity)>().into_iter();
    movers.for_each(|(position, velocity)| position.advance(velocity));
}

pub fn spawn_movers(world: &mut World) -> Vec<Entity> {
    world.spawn_batch(inputs::movers()).collect()
}

pub fn positions(world: &mut World) -> Checksum {
    Checksum::of(world.query_mut::<&Position>())
}
