//! Who is sent what. Each entity has an edge to the cell that it is in, and each connection's view is
//! a predicate over the nine cells around its ship.

use std::collections::HashMap;

use bevy::math::IVec2;
use bevy_vecs::vecs::{Entity, Relationship, Watch, World, any, has, phase, target};
use bevy_vecs_net::{NetworkClient, Networked, View};

use super::ships;
use crate::{
    field,
    protocol::{Pose, Ship},
};

/// Every player is sent this entity, wherever their ship is.
#[derive(Default)]
pub struct Everywhere;

/// From an entity to its cell. It is not in the protocol, so it stays on the server.
#[derive(Default)]
struct InCell;

impl Relationship for InCell {}

pub(super) fn module(world: &mut World) {
    let cells: HashMap<IVec2, Entity> = field::cells()
        .map(|place| {
            let cell = world.spawn();
            tag_with_itself(world, cell);
            (place, cell)
        })
        .collect();

    world
        .system("Greet")
        .phase(phase::OnLoad)
        .with(has::<NetworkClient>())
        .enter(|world: &mut World, connection: Entity| {
            tag_with_itself(world, connection);
            world.add::<Networked>(connection);
        });

    let grid = cells.clone();
    world
        .system("Locate")
        .phase(phase::OnStore)
        .without(has::<Everywhere>())
        .each(move |world: &mut World, entity: Entity, pose: &Pose| {
            let cell = grid[&field::cell_at(pose.position)];
            if world.target::<InCell>(entity) != Some(cell) {
                world.set_target::<InCell>(entity, cell);
            }
        });

    // A player who has lost a ship keeps its view, and so sees the explosion.
    let look = move |world: &mut World, ship: Entity, pose: &Pose| {
        let Some(connection) = ships::connection_of(world, ship) else {
            return;
        };
        let near = field::cells_around(field::cell_at(pose.position)).map(|place| cells[&place]);
        let view = target::<InCell>(any(near)) | has::<Everywhere>() | connection;
        world.set(connection, View::new(view));
    };
    world
        .system("Look around")
        .phase(phase::OnStore)
        .with(has::<Ship>())
        .update_with(Watch::of::<InCell>().on_enter(), look);
}

/// An entity in a predicate matches those that carry it as a tag. After this, that is itself alone.
fn tag_with_itself(world: &mut World, entity: Entity) {
    world.add_key(entity, entity);
}
