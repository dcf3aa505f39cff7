//! Eleven sweeps over ten kinds of entity, in a world that has been played in.
//!
//! Every entity has a position, a velocity and the state of its kind. One system moves them all,
//! and each kind has a system for its state. Before the timing starts, 1,000 frames destroy random
//! entities and spawn random kinds, while the population swings by a fifth.

use bevy_ecs::prelude::*;
use bevy_vecs::vecs;
use fastrand::Rng;

use super::{with_bevy, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::Checksum;
use crate::components::{Position, Velocity};
use crate::crowd;
use crate::inputs::{ENTITIES, position, rng, velocity};
use crate::side::{Fixture, Side};

pub const GAME_SWEEPS: Case = Case {
    name: "game_sweeps",
    work: "11 loops over 10 kinds, after 1,000 frames of random births and deaths",
    unit: "entity",
    units_per_step: POPULATION,
    round: Round::Repeated(10),
    sides: &[(Library::Vecs, vecs), (Library::Bevy, bevy)],
};

const POPULATION: usize = ENTITIES / 100 * 96;
const KINDS: usize = 10;
const FRAMES: usize = if cfg!(test) { PERIOD } else { 1000 };
/// The frames in which the population rises, falls and comes back.
const PERIOD: usize = if cfg!(test) { 20 } else { 200 };
/// How many die in a frame, beside those that the swing takes.
const DEATHS: usize = POPULATION / 200;

#[derive(Component, Clone, Copy)]
struct State<const KIND: usize>(f32);

impl<const KIND: usize> State<KIND> {
    fn update(&mut self, position: &Position) {
        self.0 = self.0 * 0.5 + position.x;
    }
}

/// An array with one instance of a generic function for each kind.
macro_rules! for_kinds {
    ($function:ident) => {
        for_kinds!($function: 0 1 2 3 4 5 6 7 8 9)
    };
    ($function:ident: $($kind:literal)*) => { [$($function::<$kind>),*] };
}

/// Who is born and who dies, which is the same on each side.
struct History<E> {
    living: Vec<E>,
    born: usize,
    rng: Rng,
}

impl<E> History<E> {
    fn new() -> Self {
        Self {
            living: Vec::new(),
            born: 0,
            rng: rng(),
        }
    }

    /// Plays the births and deaths of one frame. `spawn` is given a kind and a serial number.
    ///
    /// The last frame leaves the population half way up its swing, so it has not just filled
    /// every gap.
    fn play<W: ?Sized>(
        &mut self,
        frame: usize,
        world: &mut W,
        destroy: impl Fn(&mut W, E),
        spawn: impl Fn(&mut W, usize, usize) -> E,
    ) {
        let angle = (frame % PERIOD) as f64 / PERIOD as f64 * std::f64::consts::TAU;
        let wanted = (POPULATION as f64 * (1.0 + 0.1 * angle.sin())) as usize;
        let survivors = self.living.len().min(wanted).saturating_sub(DEATHS);
        while self.living.len() > survivors {
            let index = self.rng.usize(..self.living.len());
            destroy(world, self.living.swap_remove(index));
        }
        while self.living.len() < wanted {
            let kind = self.rng.usize(..KINDS);
            self.living.push(spawn(world, kind, self.born));
            self.born += 1;
        }
    }
}

/// A third of the entities come from a tuple, a third from a prefab and a third from a chain of
/// `set`s. The first population is spawned at once, and the rest through the queue, as a system's
/// spawns are.
fn vecs() -> Side {
    fn set_up<const KIND: usize>(world: &mut vecs::World) -> vecs::Prefab {
        (world.system("Think")).each(|(state, at): (&mut State<KIND>, &Position)| state.update(at));
        let mover = vecs::Prefab::new().set(position(0)).set(velocity(0));
        mover.set(State::<KIND>(0.0))
    }

    fn spawn<const KIND: usize>(
        world: &mut vecs::World,
        prefab: &vecs::Prefab,
        serial: usize,
    ) -> vecs::Entity {
        let (position, velocity, state) = (position(serial), velocity(serial), State::<KIND>(0.0));
        match serial % 3 {
            0 => world.spawn_with((position, velocity, state)),
            1 => {
                let root = world.spawn_prefab(prefab).root();
                world.edit(root).set(position).set(velocity).id()
            }
            _ => world.entity().set(position).set(velocity).set(state).id(),
        }
    }

    fn states<const KIND: usize>(world: &vecs::World) -> Checksum {
        let states = world.entities().filter_map(|e| world.get::<State<KIND>>(e));
        Checksum::of(states.map(|state| state.0.to_bits()))
    }

    let mut world = with_vecs::moving(crowd::vecs_world());
    let prefabs = for_kinds!(set_up).map(|set_up| set_up(&mut world));
    let mut history = History::new();
    let mut play = |frame, world: &mut vecs::World| {
        history.play(frame, world, vecs::World::destroy, |world, kind, serial| {
            for_kinds!(spawn)[kind](world, &prefabs[kind], serial)
        });
    };
    play(0, &mut world);
    for frame in 1..=FRAMES {
        let played = world.defer(|world| play(frame, world));
        played.expect("the writes should have no errors");
        with_vecs::frame(&mut world);
    }
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(|world| {
            let states = for_kinds!(states).map(|states| states(world));
            with_vecs::positions(world).and(states)
        })
}

fn bevy() -> Side {
    fn set_up<const KIND: usize>(schedule: &mut Schedule) {
        let think = |mut thinkers: Query<(&mut State<KIND>, &Position)>| {
            let tables = thinkers.contiguous_iter_mut();
            for (mut states, positions) in tables.expect("both components should be in tables") {
                for (state, position) in states.iter_mut().zip(positions) {
                    state.update(position);
                }
            }
        };
        schedule.add_systems(think.after(with_bevy::advance::<()>));
    }

    fn spawn<const KIND: usize>(world: &mut World, serial: usize) -> Entity {
        let mover: (Position, Velocity) = (position(serial), velocity(serial));
        world.spawn((mover, State::<KIND>(0.0))).id()
    }

    fn states<const KIND: usize>(world: &mut World) -> Checksum {
        let mut states = world.query::<&State<KIND>>();
        Checksum::of(states.iter(world).map(|state| state.0.to_bits()))
    }

    let mut world = crowd::bevy_world();
    let mut schedule = with_bevy::schedule(with_bevy::advance::<()>);
    for set_up in for_kinds!(set_up) {
        set_up(&mut schedule);
    }
    let mut history = History::new();
    let mut play = |frame, world: &mut World| {
        let destroy = |world: &mut World, entity| _ = world.despawn(entity);
        history.play(frame, world, destroy, |world, kind, serial| {
            for_kinds!(spawn)[kind](world, serial)
        });
    };
    play(0, &mut world);
    for frame in 1..=FRAMES {
        play(frame, &mut world);
        schedule.run(&mut world);
    }
    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(|world| {
            let states = for_kinds!(states).map(|states| states(world));
            with_bevy::positions(world).and(states)
        })
}
