//! Random operations, checked against a naive model after every step.
//!
//! Set `PROPTEST_CASES` to search for longer.

mod inheritance;
mod naive;
mod ops;
mod probes;

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy_vecs::vecs::{
    Entity, ErrorKind, Errors, Hook, IsA, MultiTarget, OnDeleteTarget, OwnedTarget, World, phase,
};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use self::{naive::Model, ops::*, probes::Probes};
use crate::support::Ledger;

#[derive(Clone, Copy, Debug)]
enum Mode {
    Immediate,
    Deferred,
    InSystem,
}

#[derive(Clone, Debug)]
struct Step {
    mode: Mode,
    ops: Vec<Op>,
    /// What the next hooks and query callbacks do, one operation each.
    reactions: Vec<Op>,
}

fn steps(op: BoxedStrategy<Op>, reactions: usize) -> impl Strategy<Value = Vec<Step>> {
    let mode = prop::sample::select(&[Mode::Immediate, Mode::Deferred, Mode::InSystem][..]);
    let step = (mode, vec(op.clone(), 1..6), vec(op, 0..=reactions));
    let step = step.prop_map(|(mode, ops, reactions)| Step {
        mode,
        ops,
        reactions,
    });
    vec(step, 1..40)
}

/// What callbacks need in order to perform operations.
#[derive(Default)]
struct Stage {
    ledger: Ledger,
    cast: Mutex<[Option<Entity>; ROLES]>,
    for_system: Mutex<Vec<Op>>,
    reactions: Mutex<VecDeque<Op>>,
    /// The operations so far, with the cast that each one saw.
    performed: Mutex<Vec<(Op, Cast)>>,
}

impl Stage {
    fn perform(&self, world: &mut World, op: Op) {
        if let Op::Spawn(role) = op {
            let entity = world.spawn();
            self.cast.lock().unwrap()[role] = Some(entity);
        }
        let cast = self.cast.lock().unwrap().map(|e| e.unwrap_or(Entity::DEAD));
        self.performed.lock().unwrap().push((op, cast));
        op.perform(world, &cast, &self.ledger);
    }

    fn react(&self, world: &mut World) {
        let next = self.reactions.lock().unwrap().pop_front();
        if let Some(op) = next {
            self.perform(world, op);
        }
    }

    fn play(&self, world: &mut World, step: Step) -> Result<(), Errors> {
        *self.reactions.lock().unwrap() = step.reactions.into();
        let perform_all = |world: &mut World| {
            for &op in &step.ops {
                self.perform(world, op);
            }
        };
        match step.mode {
            Mode::Immediate => {
                perform_all(world);
                world.flush()
            }
            Mode::Deferred => world.defer(perform_all),
            Mode::InSystem => {
                *self.for_system.lock().unwrap() = step.ops;
                world.progress(Duration::ZERO, Duration::ZERO)
            }
        }
    }
}

/// Declares the traits, and the hooks that [`Model`] knows of.
fn declare(world: &mut World) {
    world.set_exclusive::<(Red, Blue)>();
    world.component::<Armed>().requires::<Ammo>();
    world.component::<Style>().inheritable();
    world.component::<Health>().cloneable();
    world.component::<Mana>().inheritable();
    world.component::<Red>().inheritable();
    world.component::<Blue>().cloneable();
    world.component::<Armed>().cloneable();
    world.component::<Ammo>().cloneable();
    world.relationship::<Likes>().add::<MultiTarget>();
    world.relationship::<Follows>();
    world.relationship::<Owns>().add::<OwnedTarget>();
    world
        .relationship::<BoundTo>()
        .on_delete_target(OnDeleteTarget::Delete);

    world
        .component::<Health>()
        .on_set(
            |world: &mut World, e, health: &Health| match (health.0.read(), world.parent(e)) {
                (0, _) => world.destroy(e),
                (1, Some(parent)) => world.add::<Red>(parent),
                _ => {}
            },
        );
    world
        .component::<Mana>()
        .on_remove(|world: &mut World, e, mana: &Mana| {
            if let (0, Some(leader)) = (mana.0.read(), world.target::<Follows>(e)) {
                world.destroy(leader);
            }
        });
}

/// Lets every kind of hook perform the step's reactions, while it holds its value.
fn add_reacting_hooks(world: &mut World, stage: &Arc<Stage>) {
    for hook in [Hook::Add, Hook::Set, Hook::Remove] {
        let holder = stage.clone();
        let holding = move |world: &mut World, _: Entity, health: &Health| {
            let before = health.0.read();
            holder.react(world);
            assert_eq!(health.0.read(), before);
        };
        world.component::<Health>().on(hook, holding);
        let stage = stage.clone();
        let react = move |world: &mut World, _: Entity| stage.react(world);
        world.component::<Red>().on(hook, react.clone());
        world.component::<Style>().on(hook, react.clone());
        world.relationship::<IsA>().on(hook, react);
    }
    for hook in [Hook::TargetAdd, Hook::TargetRemove] {
        let stage = stage.clone();
        let react = move |world: &mut World, _: Entity| stage.react(world);
        world.relationship::<Likes>().on(hook, react.clone());
        world.relationship::<Owns>().on(hook, react);
    }
}

/// Plays the steps. With a `model`, the world must also hold exactly what that predicts.
fn play(steps: Vec<Step>, mut model: Option<Model>) {
    let stage = Arc::new(Stage::default());
    let mut world = World::new();
    declare(&mut world);
    add_reacting_hooks(&mut world, &stage);
    let actor = stage.clone();
    let system = world.system("Actor").phase(phase::PreUpdate);
    system.run(move |world| {
        let ops = std::mem::take(&mut *actor.for_system.lock().unwrap());
        ops.into_iter().for_each(|op| actor.perform(world, op));
    });
    let reactor = stage.clone();
    let probes = Probes::new(&mut world, move |world| reactor.react(world));
    world.flush().unwrap();
    let infrastructure = world.entities().collect();

    let opening = Step {
        mode: Mode::Immediate,
        ops: (0..ROLES).map(Op::Spawn).collect(),
        reactions: Vec::new(),
    };
    for step in [opening].into_iter().chain(steps) {
        let mode = step.mode;
        let errors: Vec<_> = stage
            .play(&mut world, step)
            .err()
            .into_iter()
            .flatten()
            .collect();
        let scanned = Model::scan(&world, &infrastructure);
        if let Some(model) = &mut model {
            let performed = std::mem::take(&mut *stage.performed.lock().unwrap());
            let cycles = model.play(performed, !matches!(mode, Mode::Immediate));
            assert_eq!(&scanned, model);
            let kinds: Vec<_> = errors.iter().map(|error| error.kind().clone()).collect();
            assert_eq!(kinds, vec![ErrorKind::Cycle; cycles]);
        }
        for error in errors {
            let expected = matches!(error.kind(), ErrorKind::Cycle | ErrorKind::Borrowed);
            assert!(expected, "{error}");
        }
        scanned.check_edges(&world);
        probes.check(&world, &scanned, matches!(mode, Mode::InSystem));
        assert!(stage.ledger.drops().iter().all(|&drops| drops <= 1));
    }
    drop(world);
    stage.ledger.assert_all_dropped_once();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// EXE-1, EXE-3, EXE-6, EXE-7, EXE-9, EXE-18, SYS-9, SYS-10, SYS-13, REL-3, REL-8, REL-13,
    /// REL-16, REL-27, QRY-4, QRY-7, QRY-17, QRY-33, QRY-34, QRY-35, QRY-36, QRY-37
    #[test]
    fn the_world_holds_what_the_model_predicts(steps in steps(Op::modelled().boxed(), 0)) {
        play(steps, Some(Model::default()));
    }

    /// EXE-7, EXE-8, EXE-36, SYS-13, REL-3, REL-37, QRY-4, QRY-17
    #[test]
    fn queries_and_edges_stay_right_whatever_callbacks_write(steps in steps(Op::any().boxed(), 5)) {
        play(steps, None);
    }
}
