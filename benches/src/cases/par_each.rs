//! A system on Bevy's compute task pool integrates an orbit for each entity, in many small steps.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::{VecsPlugin, VecsWorld};

use super::{with_bevy, with_vecs};
use crate::case::{Case, Library, Round};
use crate::components::{Position, Velocity};
use crate::crowd;
use crate::inputs::ENTITIES;
use crate::side::{Fixture, Side};

pub const PAR_EACH: Case = Case {
    name: "par_each",
    work: "a heavy body on two threads",
    unit: "entity",
    units_per_step: ENTITIES,
    round: Round::Single,
    sides: &[(Library::Vecs, vecs), (Library::Bevy, bevy)],
};

const SUBSTEPS: usize = 16;

#[inline(never)]
fn orbit(position: &mut Position, velocity: &Velocity) {
    for _ in 0..SUBSTEPS {
        let distance = (position.x * position.x + position.y * position.y).sqrt();
        position.advance_for(velocity, 1.0 / (1.0 + distance));
    }
}

/// The plugin lends the pool to its world, whose frames are then run by hand.
fn vecs() -> Side {
    let mut app = App::new();
    app.add_plugins(VecsPlugin);
    let mut world = (app.world_mut().remove_resource::<VecsWorld>()).expect("the plugin adds it");
    crowd::fill_vecs(&mut world);
    with_vecs::spawn_movers(&mut world);
    (world.system("Orbit"))
        .par_each(|(at, velocity): (&mut Position, &Velocity)| orbit(at, velocity));
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(|world| with_vecs::positions(world))
}

fn bevy() -> Side {
    fn orbit_all(mut movers: Query<(&mut Position, &Velocity)>) {
        (movers.par_iter_mut()).for_each(|(mut position, velocity)| orbit(&mut position, velocity));
    }

    bevy_tasks::ComputeTaskPool::get_or_init(Default::default);
    let mut world = crowd::bevy_world();
    with_bevy::spawn_movers(&mut world);
    let mut schedule = with_bevy::schedule(orbit_all);
    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(with_bevy::positions)
}
