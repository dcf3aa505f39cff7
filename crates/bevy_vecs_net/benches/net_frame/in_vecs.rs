//! The game on this crate, written as the manual says.

use bevy::prelude::*;
use bevy_vecs::prelude::*;
use bevy_vecs_net::*;

use crate::{
    Side,
    game::{self, Pose, Shape, Stick, Velocity},
};

pub struct InVecs;

#[derive(Default)]
struct InCell;

impl vecs::Relationship for InCell {}

struct Cells(Vec<vecs::Entity>);

fn protocol(app: &mut App) {
    app.networked::<Pose>()
        .networked::<Shape>()
        .networked_input::<Stick>();
}

fn rules(world: &mut vecs::World) {
    let cells: Vec<_> = (0..game::CELLS).map(|_| world.spawn()).collect();
    cells.iter().for_each(|&cell| world.add_key(cell, cell));
    for (pose, shape, velocity) in game::rocks() {
        let rock = match velocity {
            Some(velocity) => world.spawn_with((Networked, pose, shape, velocity)),
            None => world.spawn_with((Networked, pose, shape)),
        };
        world.set_target::<InCell>(rock, cells[pose.cell()]);
    }
    world.set_global(Cells(cells.clone()));
    world.system("Drift").each(
        move |world: &mut vecs::World, rock, (pose, velocity): (&mut Pose, &Velocity)| {
            if let Some((_, cell)) = pose.drift(velocity) {
                world.set_target::<InCell>(rock, cells[cell]);
            }
        },
    );
}

impl Side for InVecs {
    fn server(app: &mut App) {
        let limits = Limits {
            clients: usize::MAX,
            ..default()
        };
        app.add_plugins((
            VecsPlugin.panic_on_error(),
            NetServerPlugin { limits },
            protocol,
        ))
        .add_vecs_module(rules);
    }

    fn client(app: &mut App) {
        app.add_plugins((
            VecsPlugin.panic_on_error(),
            NetClientPlugin::default(),
            protocol,
        ));
        (app.world_mut().resource_mut::<VecsWorld>()).set_input(Stick(1.0, 0.0));
    }

    fn look(server: &mut World, link: Entity, cell: usize) {
        let world = &mut **server.resource_mut::<VecsWorld>();
        let is_it = |e: &_| world.get::<NetworkClient>(*e).unwrap().link() == link;
        let connections = vecs::Filter::new(has::<NetworkClient>());
        let connection = connections.iter(world).find(is_it).unwrap();
        let Cells(cells) = world.global().unwrap();
        let near = game::cells_around(cell).map(|cell| cells[cell]);
        world.set(
            connection,
            View::new(vecs::target::<InCell>(vecs::any(near))),
        );
    }

    fn poses(client: &mut World) -> Vec<Pose> {
        let world = client.resource::<VecsWorld>();
        let copies = vecs::Filter::new(has::<Pose>()).iter(world);
        copies.map(|copy| *world.get(copy).unwrap()).collect()
    }
}
