//! Among resting entities, each frame a system spawns 1,000, tags the last frame's and destroys
//! those before, all through the command queue. Ten watchers count the tags that come and go.

use std::mem;

use super::{with_bevy, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::SharedTally;
use crate::components::{SparseStunned, Stunned};
use crate::crowd;
use crate::inputs::movers;
use crate::side::{Fixture, Side};

pub const CHURN: Case = Case {
    name: "deferred_churn",
    work: "spawn, tag and destroy through the queue, with ten watchers",
    unit: "entity's life",
    units_per_step: TURNOVER,
    round: Round::Repeated(10),
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy::<Stunned>),
        (Library::Bevy, bevy::<SparseStunned>),
    ],
};

const TURNOVER: usize = 1000;
const WATCHERS: usize = 10;

fn counter(calls: &SharedTally) -> impl Fn() + Send + Sync + use<> {
    let calls = calls.clone();
    move || calls.update(|calls| calls.count())
}

fn vecs() -> Side {
    use bevy_vecs::vecs::{Entity, has};

    let mut world = crowd::vecs_world();
    with_vecs::spawn_movers(&mut world);
    let (mut young, mut old) = (Vec::new(), Vec::new());
    world.system("Churn").run(move |world| {
        old.drain(..).for_each(|entity| world.destroy(entity));
        young
            .iter()
            .for_each(|&entity| world.add::<Stunned>(entity));
        mem::swap(&mut young, &mut old);
        young.extend(movers().take(TURNOVER).map(|mover| world.spawn_with(mover)));
    });
    let [enters, exits] = [(); 2].map(|()| SharedTally::default());
    for _ in 0..WATCHERS {
        let (enter, exit) = (counter(&enters), counter(&exits));
        world
            .system("Watch")
            .with(has::<Stunned>())
            .enter(move |_: Entity| enter())
            .exit(move |_: Entity| exit());
    }
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(move |world| with_vecs::positions(world).and((enters.get(), exits.get())))
}

fn bevy<Tag: bevy_ecs::component::Component + Default>() -> Side {
    use bevy_ecs::prelude::*;

    let mut world = crowd::bevy_world();
    with_bevy::spawn_movers(&mut world);
    let (mut young, mut old) = (Vec::<Entity>::new(), Vec::new());
    let mut schedule = with_bevy::schedule(move |mut commands: Commands| {
        old.drain(..)
            .for_each(|entity| commands.entity(entity).despawn());
        commands.insert_batch(Vec::from_iter(
            young.iter().map(|&entity| (entity, Tag::default())),
        ));
        mem::swap(&mut young, &mut old);
        young.extend(
            movers()
                .take(TURNOVER)
                .map(|mover| commands.spawn(mover).id()),
        );
    });
    let [enters, exits] = [(); 2].map(|()| SharedTally::default());
    for _ in 0..WATCHERS {
        let (enter, exit) = (counter(&enters), counter(&exits));
        world.add_observer(move |_: On<Add<Tag>>| enter());
        world.add_observer(move |_: On<Remove<Tag>>| exit());
    }
    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(move |world| with_bevy::positions(world).and((enters.get(), exits.get())))
}
