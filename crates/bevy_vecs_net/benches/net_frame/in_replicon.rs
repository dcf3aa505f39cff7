//! The game directly on Replicon, written for speed.
//!
//! The rocks that drift have an archetype of their own, so Replicon passes over the others.
//! Visibility is set by hand from a grid, and only where it changes.

use bevy::{ecs::entity::EntityHashSet, prelude::*, state::app::StatesPlugin};
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::replication::registry::ReplicationRegistry,
};

use crate::{
    Side,
    game::{self, Pose, Shape, Stick, Velocity},
};

pub struct InReplicon;

#[derive(Resource)]
struct Grid {
    bit: FilterBit,
    rocks: Vec<EntityHashSet>,
}

/// A bit for each cell that a client sees.
#[derive(Component)]
struct Sees(u128);

fn protocol(app: &mut App) {
    app.replicate::<Pose>()
        .replicate::<Shape>()
        .add_client_message::<Stick>(Channel::Unreliable);
}

fn drift(
    mut rocks: Query<(Entity, &mut Pose, &Velocity)>,
    mut clients: Query<(&Sees, &mut ClientVisibility)>,
    mut grid: ResMut<Grid>,
) {
    for (rock, mut pose, velocity) in &mut rocks {
        let Some((old, new)) = pose.drift(velocity) else {
            continue;
        };
        grid.rocks[old].remove(&rock);
        grid.rocks[new].insert(rock);
        for (sees, mut visibility) in &mut clients {
            let [saw, sees] = [old, new].map(|cell| sees.0 >> cell & 1 == 1);
            if saw != sees {
                visibility.set(rock, grid.bit, sees);
            }
        }
    }
}

fn take_input(mut inputs: MessageReader<FromClient<Stick>>, mut sticks: Query<&mut Stick>) {
    for input in inputs.read() {
        if let Some(Ok(mut stick)) = input.client_id.entity().map(|link| sticks.get_mut(link)) {
            *stick = input.message;
        }
    }
}

fn send_input(mut inputs: MessageWriter<Stick>) {
    inputs.write(Stick(1.0, 0.0));
}

impl Side for InReplicon {
    fn server(app: &mut App) {
        let replicon = (RepliconPlugins.build())
            .set(ServerPlugin::new(PostUpdate))
            .disable::<ClientPlugin>()
            .disable::<ClientMessagePlugin>();
        app.add_plugins((StatesPlugin, replicon, protocol))
            .add_systems(Update, (take_input, drift));

        let bevy = app.world_mut();
        let bit = bevy.resource_scope(|bevy, mut filters: Mut<FilterRegistry>| {
            bevy.resource_scope(|bevy, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(bevy, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        let mut rocks = vec![EntityHashSet::default(); game::CELLS];
        for (pose, shape, velocity) in game::rocks() {
            let rock = match velocity {
                Some(velocity) => bevy.spawn((Replicated, pose, shape, velocity)),
                None => bevy.spawn((Replicated, pose, shape)),
            };
            rocks[pose.cell()].insert(rock.id());
        }
        bevy.insert_resource(Grid { bit, rocks });
    }

    fn client(app: &mut App) {
        app.add_plugins((StatesPlugin, RepliconPlugins, protocol))
            .add_systems(Update, send_input);
    }

    fn look(server: &mut World, link: Entity, cell: usize) {
        let new = (game::cells_around(cell).iter()).fold(0, |bits, cell| bits | 1 << cell);
        server.resource_scope(|server, grid: Mut<Grid>| {
            let mut link = server.entity_mut(link);
            let old = match link.get_mut::<Sees>() {
                Some(mut sees) => std::mem::replace(&mut sees.0, new),
                None => {
                    link.insert((Sees(new), Stick(0.0, 0.0)));
                    u128::MAX
                }
            };
            let mut visibility = link.get_mut::<ClientVisibility>().unwrap();
            for cell in (0..game::CELLS).filter(|cell| (old ^ new) >> cell & 1 == 1) {
                for &rock in &grid.rocks[cell] {
                    visibility.set(rock, grid.bit, new >> cell & 1 == 1);
                }
            }
        });
    }

    fn poses(client: &mut World) -> Vec<Pose> {
        client.query::<&Pose>().iter(client).copied().collect()
    }
}
