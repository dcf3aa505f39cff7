//! Write plans and spawn plans skip the steps that no user code can watch. That must change nothing.

use bevy_vecs::vecs::{
    Component, Entity, Errors, IdPool, IsA, OnDelete, Predicate, System, Watch, World,
    WorldOptions, all, any, has, not, only, parent,
};
use proptest::{
    prelude::{Just, ProptestConfig, Strategy, prop, prop_assert_eq, prop_oneof, proptest},
    test_runner::RngSeed,
};

use crate::support::*;

#[derive(Clone, Debug)]
enum Step {
    Spawn(u8),
    Batch(u8, usize),
    Write(u8, usize),
    Adopt(usize, usize),
    Destroy(usize, usize),
    Instantiate(usize, usize),
    /// Disables a system, or enables it.
    Toggle(usize),
    /// Destroys the component entity of `Num`.
    Forget,
    InScene,
    Frame,
}

/// What is unusual about the world.
#[derive(Clone, Copy, Debug)]
enum Setting {
    Nothing,
    /// So many components come first that the test's lie in two words of a signature.
    Crowded(usize),
    SmallInboxes,
    /// The pool is soon full, and its slots wait for two frames.
    SmallPool,
    HighSlots,
    /// `Other` is shared by instances.
    Sharing,
}

fn settings() -> impl Strategy<Value = Setting> {
    prop_oneof![
        3 => Just(Setting::Nothing),
        2 => prop_oneof![62..65_usize, 190..192_usize].prop_map(Setting::Crowded),
        1 => Just(Setting::SmallInboxes),
        1 => Just(Setting::SmallPool),
        1 => Just(Setting::HighSlots),
        1 => Just(Setting::Sharing),
    ]
}

fn world_in(setting: Setting) -> Box<World> {
    let options = WorldOptions::default();
    let mut world = world_with(match setting {
        Setting::SmallInboxes => options.inbox_limit(6),
        Setting::SmallPool => options.pools([
            IdPool::bounded(IdPool::COMPONENT, 1, 899),
            IdPool::bounded(IdPool::MODULE, 900, 999),
            IdPool::bounded(IdPool::ENTITY, 1000, 1100).reuse_wait_frames(2),
            IdPool::unbounded("rest", 1101),
        ]),
        _ => options,
    });
    match setting {
        Setting::Crowded(columns) => {
            let taken = world.entities().filter(|&e| world.is_component(e)).count();
            for _ in taken..columns {
                let tag = world.spawn();
                world.component_by_key(tag);
            }
        }
        Setting::HighSlots => world.set_first_slot(Entity::MAX_SLOT - 200).unwrap(),
        Setting::Sharing => _ = world.component::<Other>().inheritable(),
        _ => {}
    }
    world
}

/// With `watched`, a hook keeps the plans from skipping anything.
fn register<T: Component + Clone>(world: &mut World, watched: bool) {
    let component = world.component::<T>().cloneable();
    if watched {
        component.on_add(|_: &mut World, _| ());
    }
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let who = || 0..400_usize;
    let step = prop_oneof![
        3 => (0..4_u8).prop_map(Step::Spawn),
        1 => (0..4_u8, 0..150_usize).prop_map(|(kind, count)| Step::Batch(kind, count)),
        9 => (0..6_u8, who()).prop_map(|(kind, entity)| Step::Write(kind, entity)),
        3 => (who(), 0..4_usize).prop_map(|(child, parent)| Step::Adopt(child, parent)),
        2 => (who(), 1..40_usize).prop_map(|(first, count)| Step::Destroy(first, count)),
        1 => (who(), 0..4_usize).prop_map(|(heir, template)| Step::Instantiate(heir, template)),
        1 => prop_oneof![(0..3_usize).prop_map(Step::Toggle), Just(Step::Forget), Just(Step::InScene)],
        2 => Just(Step::Frame),
    ];
    prop::collection::vec(step, 1..50)
}

fn predicate(index: usize) -> Predicate {
    let (num, other, tag) = (has::<Num>, has::<Other>, has::<Tag>);
    match index {
        0 => num(),
        1 => all([num(), other()]),
        2 => all([num(), not(other())]),
        3 => all([tag(), not(num())]),
        4 => any([other(), tag()]),
        5 => parent(tag()),
        6 => not(other()),
        7 => only::<(Num,)>(),
        _ => all([num(), not(parent(other()))]),
    }
}

fn add_system(world: &mut World, index: usize, takes_values: bool) -> System {
    let system = world.system("").with(predicate(index)).track();
    if index == 0 && takes_values {
        let says = |(entity, num): (Entity, &Num)| log(format!("update {entity} {num:?}"));
        return system.update(says).build();
    }
    if !takes_values && index % 3 == 2 {
        return system.build();
    }
    if !takes_values {
        let says = |word| move |entity: Entity| log(format!("{index} {word} {entity}"));
        return system.enter(says("enter")).exit(says("exit")).build();
    }
    let says = |word| {
        move |values: (Entity, Option<&Num>, Option<&Other>)| {
            log(format!("{index} {word} {values:?}"))
        }
    };
    let watch = Watch::new().optional().on_enter().on_remove();
    let system = system.enter(says("enter")).exit(says("exit"));
    system.update_with(watch, says("update")).build()
}

/// Everything that can be seen of the steps.
fn play(
    setting: Setting,
    systems: &[(usize, bool, bool)],
    steps: &[Step],
    deferred: bool,
    watched: bool,
) -> Vec<String> {
    let mut world = world_in(setting);
    register::<Num>(&mut world, watched);
    register::<Other>(&mut world, watched);
    register::<Tag>(&mut world, watched);
    let scene = world.scene("Level");
    let systems: Vec<_> = (systems.iter())
        .map(|&(index, takes_values, is_in_scene)| {
            let add = |world: &mut World| add_system(world, index, takes_values);
            if is_in_scene {
                scene.enter(&mut world, add).unwrap()
            } else {
                add(&mut world)
            }
        })
        .collect();
    let mut entities = vec![world.spawn()];
    let mut seen = Vec::new();
    for (n, step) in (0..).zip(steps.iter().chain([&Step::Frame])) {
        match *step {
            Step::Frame => seen.push(frame(&mut world)),
            Step::Toggle(index) => match systems[index % systems.len()] {
                system if system.is_enabled(&world) => system.disable(&mut world),
                system => system.enable(&mut world),
            },
            Step::Forget => {
                let component = world.component::<Num>().on_delete(OnDelete::Remove).id();
                world.destroy(component);
                register::<Num>(&mut world, watched);
            }
            Step::InScene => {
                let spawn = |world: &mut World| {
                    apply(world, &mut entities, &Step::Batch(1, 3), n);
                    let queued =
                        world.defer(|world| apply(world, &mut entities, &Step::Spawn(2), n));
                    seen.push(refusals(queued));
                };
                scene.enter(&mut world, spawn).unwrap();
            }
            _ if deferred => {
                world.begin_defer();
                apply(&mut world, &mut entities, step, n);
                seen.push(refusals(world.end_defer()));
            }
            _ => apply(&mut world, &mut entities, step, n),
        }
        seen.push(refusals(world.flush()));
        for system in &systems {
            let members = system.iter(&world).map(|e| (e, num(&world, e)));
            seen.push(format!("{:?}", Vec::from_iter(members)));
        }
    }
    seen.push(format!("{entities:?}"));
    seen
}

fn refusals(flushed: Result<(), Errors>) -> String {
    let errors = flushed.err().into_iter().flatten();
    errors.map(|error| error.kind().to_string()).collect()
}

fn apply(world: &mut World, entities: &mut Vec<Entity>, step: &Step, n: i32) {
    let pick = |index: usize| entities[index % entities.len()];
    match *step {
        Step::Spawn(kind) => entities.push(match kind {
            0 => world.spawn_with((Num(n),)),
            1 => world.spawn_with((Num(n), Other(n))),
            2 => world.spawn_with((Other(n), Num(n), Tag)),
            _ => world.spawn_with((Num(n), Num(-n))),
        }),
        Step::Batch(kind, count) => {
            let numbers = (0..count as i32).map(Num);
            entities.extend(match kind {
                0 => world.spawn_batch(numbers.map(|num| (num,))),
                1 => world.spawn_batch(numbers.map(|num| (num, Other(n)))),
                2 => world.spawn_batch(numbers.map(|num| (Other(n), num))),
                _ => world.spawn_batch(numbers.map(|num| (Tag, num))),
            });
        }
        Step::Write(0, entity) => world.set(pick(entity), Num(n)),
        Step::Write(1, entity) => world.set(pick(entity), Other(n)),
        Step::Write(2, entity) => world.add::<Tag>(pick(entity)),
        Step::Write(3, entity) => world.remove::<Num>(pick(entity)),
        Step::Write(4, entity) => world.remove::<Other>(pick(entity)),
        Step::Write(_, entity) => world.remove::<Tag>(pick(entity)),
        Step::Adopt(child, parent) => world.set_parent(pick(child), pick(parent)),
        Step::Destroy(first, count) => (0..count).for_each(|k| world.destroy(pick(first + 3 * k))),
        Step::Instantiate(heir, template) => world.set_target::<IsA>(pick(heir), pick(template)),
        Step::Toggle(_) | Step::Forget | Step::InScene | Step::Frame => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// CMP-9, ENT-11, ENT-24, QRY-4, QRY-19, SYS-9, SYS-14
    #[test]
    fn an_idle_hook_changes_no_handle_member_or_event(
        setting in settings(),
        systems in prop::collection::vec((0..9_usize, prop::bool::ANY, prop::bool::weighted(0.2)), 1..5),
        steps in steps(),
        deferred in prop::bool::weighted(0.3),
    ) {
        let [planned, watched] =
            [false, true].map(|watched| play(setting, &systems, &steps, deferred, watched));
        prop_assert_eq!(planned, watched);
    }
}

/// SYS-12, SYS-13
#[test]
fn an_update_keeps_its_value_by_whatever_way_that_leaves() {
    let ways: [fn(&mut World, Entity); 4] = [
        |world, entity| world.remove::<Num>(entity),
        |world, entity| world.destroy(entity),
        |world, entity| world.destroy(world.parent(entity).unwrap()),
        |world, entity| {
            world.component::<Num>().on_remove(|_: &mut World, _| ());
            world.destroy(entity);
        },
    ];
    for leave in ways {
        let mut world = new_world();
        world.system("Watch").update(shows("update")).build();
        // The second round finds room in the inbox, and so leaves its update unpinned.
        for _ in 0..2 {
            let parent = world.spawn();
            let entity = world.spawn_child(parent, (Num(1),));
            world.set(entity, Num(2));
            leave(&mut world, entity);
            world.set(entity, Num(3));
            assert_eq!(frame(&mut world), "update 2");
        }
    }
}

/// EXE-6, CMP-23
#[test]
fn a_queued_spawn_meets_a_hook_that_came_after_it() {
    let mut world = new_world();
    world.spawn_with((Num(0), Other(0)));
    let spawn = |world: &mut World| {
        let entity = world.spawn_with((Num(1), Other(2)));
        world
            .component::<Num>()
            .on_add(|world: &mut World, entity| {
                log(world.has::<Other>(entity));
            });
        entity
    };
    let entity = world.defer(spawn).unwrap();
    assert_eq!(logged(), "false");
    assert_eq!(world.get(entity), Some(&Other(2)));
}

/// EXE-32, ENT-11
#[test]
fn a_batch_whose_iterator_panics_leaves_whole_entities_only() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    world.spawn_with((ledger.token(0), Num(0)));
    let batch = (0..200).map(|n| (ledger.token(n), Num(100 / (100 - n))));
    assert!(panic_of(|| world.spawn_batch(batch)).contains("divide by zero"));
    assert!(
        world
            .entities()
            .all(|e| world.has::<Token>(e) == world.has::<Num>(e))
    );
    assert_usable(&mut world);
    drop(world);
    ledger.assert_all_dropped_once();
}

/// CMP-16, ENT-3, ENT-7, ENT-18, PRE-34, EXE-35
#[test]
fn a_view_reads_what_get_reads() {
    let mut world = new_world();
    world.component::<Num>().inheritable();
    let dead = world.spawn_with((Num(0),));
    world.destroy(dead);
    let (owner, heir, bare) = (world.spawn_with((Num(1),)), world.spawn(), world.spawn());
    world.set_target::<IsA>(heir, owner);
    let far = world.get_or_spawn_at(Entity::MAX_SLOT, |world, far| world.set(far, Num(2)));
    let mut other = World::new();
    let first = other.spawn();
    other.destroy(first);
    let foreign = other.spawn();
    assert_eq!(foreign.to_bits(), owner.to_bits());

    let view = world.view::<Num>();
    let seen = [owner, heir, far, bare, dead, foreign].map(|e| view.get(e).map(|num| num.0));
    assert_eq!(seen, [Some(1), Some(1), Some(2), None, None, None]);

    world
        .system("Hold")
        .each(|world: &mut World, entity, _: &mut Num| {
            log(world.view::<Num>().get(entity).is_some());
        });
    assert!(panic_of(|| try_frame(&mut world)).contains("Hold"));
}
