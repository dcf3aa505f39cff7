//! Misuse, failing callbacks and runaways.

use bevy_vecs::vecs::{
    ChildOf, Entity, Error, ErrorKind, Errors, Filter, Result, Watch, World, WorldOptions,
    children, has, phase,
};

use crate::support::*;

/// A world in which every write to a `Num` is refused, and two entities of which the first has one.
fn locked_world() -> (Box<World>, Entity, Entity) {
    let mut world = new_world();
    let (carrier, bare) = (world.spawn_with((Num(1),)), world.spawn());
    world
        .component::<Num>()
        .guard::<Tag>(|_, _| Err(ErrorKind::InUse.into()));
    (world, carrier, bare)
}

fn place(error: &Error) -> Option<(&str, u32)> {
    error.location().map(|at| (at.file(), at.line()))
}

type Call = fn(&mut World, Entity, Entity) -> u32;

/// Each call makes one error, and returns its own line.
fn assert_blames_the_caller(calls: &[Call]) {
    for (call, deferred) in calls.iter().flat_map(|call| [(call, false), (call, true)]) {
        let (mut world, carrier, bare) = locked_world();
        if deferred {
            world.begin_defer();
        }
        let line = call(&mut world, carrier, bare);
        let error = only_error(if deferred {
            world.end_defer()
        } else {
            world.flush()
        });
        assert_eq!(place(&error), Some((file!(), line)), "deferred: {deferred}");
        assert!(world.has::<Num>(carrier) && !world.has::<Num>(bare));
        assert_usable(&mut world);
    }
}

macro_rules! at_line {
    ($call:expr) => {{
        _ = $call;
        line!()
    }};
}

/// EXE-16
#[test]
fn a_kept_error_names_the_callers_file_and_line() {
    assert_blames_the_caller(&[
        |w, e, _| at_line!(w.set(e, Num(2))),
        |w, _, e| at_line!(w.add::<Num>(e)),
        |w, e, _| at_line!(w.remove::<Num>(e)),
        |w, e, _| at_line!(w.modified::<Num>(e)),
        |w, e, _| at_line!(w.patch(e, |_: &mut Num| {})),
        |w, e, _| at_line!(w.edit(e).set(Num(2))),
        |w, _, _| at_line!(w.spawn_with((Num(2),))),
        |w, e, _| at_line!(w.spawn_child(e, (Num(2),))),
        |w, e, _| at_line!(w.set_parent(e, e)),
        |w, e, _| at_line!(w.relate(e, ChildOf, e)),
        |w, e, _| at_line!(w.add_target::<ChildOf>(e, e)),
        |w, e, _| at_line!(w.add::<ChildOf>(e)),
        |w, e, _| at_line!(w.get_mut::<ChildOf>(e)),
        |w, _, _| at_line!(w.set_global(Num(2))),
        |w, _, _| at_line!(w.spawn_in("nowhere")),
        |w, e, _| at_line!(w.has::<(Num, Link)>(e)),
        |w, e, _| at_line!(w.insert_phase_after(e, phase::OnLoad)),
        |w, _, _| at_line!(w.query("").update(notes(""))),
    ]);
}

/// EXE-16
#[test]
fn a_refused_edit_in_place_names_the_callers_file_and_line() {
    assert_blames_the_caller(&[
        |w, e, _| at_line!(w.modify(e, |_: &mut Num| {})),
        |w, e, _| at_line!(w.get_mut::<Num>(e)),
        |w, _, e| at_line!(w.ensure(e, |_: &mut Num| {})),
        |w, _, e| at_line!(w.ensure_mut::<Num>(e)),
    ]);
}

/// EXE-16
#[test]
fn an_error_found_in_building_names_the_callers_file_and_line() {
    assert_blames_the_caller(&[
        |w, _, _| at_line!(w.system("").each(|_: (&Tag, &mut Tag)| {})),
        |w, _, _| at_line!(w.query("").with(children(true))),
        |w, _, _| at_line!(w.query("").with(true).cascade::<Link>()),
    ]);
}

/// EXE-16
#[test]
fn a_try_call_returns_its_error_and_keeps_none() {
    let (mut world, carrier, bare) = locked_world();
    for (result, entity) in [
        (world.try_set(carrier, Num(2)), carrier),
        (world.try_add::<Num>(bare), bare),
        (world.try_remove::<Num>(carrier), carrier),
        (world.try_modified::<Num>(carrier), carrier),
        (world.try_patch(carrier, |num: &mut Num| num.0 = 2), carrier),
        (world.try_ensure(bare, |_: &mut Num| {}), bare),
    ] {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::InUse);
        assert_eq!(
            (error.entity(), error.component()),
            (Some(entity), Some("Num"))
        );
    }
    assert_eq!((num(&world, carrier), num(&world, bare)), (Some(1), None));
    world.flush().unwrap();
}

/// EXE-16
#[test]
fn try_modify_returns_the_refusal_of_its_announcement() {
    let (mut world, carrier, _) = locked_world();
    let error = world.try_modify(carrier, |_: &mut Num| {}).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::InUse);
    world.flush().unwrap();
}

/// EXE-16, EXE-17
#[test]
fn only_try_calls_report_a_dead_handle() {
    for deferred in [false, true] {
        let mut world = new_world();
        let (dead, alive) = (world.spawn(), world.spawn());
        world.destroy(dead);
        if deferred {
            world.begin_defer();
        }
        world
            .edit(dead)
            .set(Num(1))
            .add::<Tag>()
            .remove::<Tag>()
            .child_of(alive);
        world.modified::<Num>(dead);
        world.destroy(dead);
        for result in [
            world.try_set(dead, Num(1)),
            world.try_add::<Tag>(dead),
            world.try_remove::<Tag>(dead),
            world.try_modified::<Num>(dead),
            world.try_modify(dead, |_: &mut Num| {}).map(drop),
            world.try_ensure(dead, |_: &mut Num| {}),
            world.try_set_parent(dead, alive),
            world.try_remove_target::<Link>(dead, alive),
            world.try_destroy(dead),
        ] {
            let error = result.unwrap_err();
            assert_eq!(
                (error.kind(), error.entity()),
                (&ErrorKind::Dead, Some(dead))
            );
        }
        if deferred {
            world.end_defer().unwrap();
        }
        world.flush().unwrap();
    }
}

/// EXE-16
#[test]
fn a_chain_goes_on_past_a_failed_call_and_the_frame_returns_the_error() {
    let (mut world, _, bare) = locked_world();
    world.system("S").run(says("ran"));
    world.edit(bare).set(Num(1)).set(Other(2));
    assert_eq!(world.get(bare), Some(&Other(2)));
    assert_eq!(only_kind(try_frame(&mut world)), ErrorKind::InUse);
    assert_eq!(logged(), "ran");

    let nobody = world.spawn_in("nowhere");
    assert!(!world.is_alive(nobody));
    assert_eq!(world.ensure(nobody, |_: &mut Other| {}), None);
    assert_eq!(world.flush().unwrap_err().total(), 1);
}

/// EXE-16
#[test]
fn errors_past_the_cap_are_counted() {
    let (mut world, carrier, _) = locked_world();
    for _ in 0..1000 {
        world.set(carrier, Num(2));
    }
    let errors = world.flush().unwrap_err();
    assert_eq!(
        (errors.iter().count(), errors.total()),
        (Errors::MAX_KEPT, 1000)
    );
    assert!(errors.to_string().ends_with("and 744 more"));
    world.set(carrier, Num(2));
    assert_eq!(only_kind(world.flush()), ErrorKind::InUse);
}

/// EXE-17
#[test]
fn while_deferred_checks_on_state_wait_for_the_command() {
    let mut world = new_world();
    let parent = world.spawn();
    let child = world.spawn_child(parent, (Tag,));
    world.begin_defer();
    let error = world.try_get_mut::<ChildOf>(child).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::IsARelationship);
    world.remove_parent(child);
    world.try_set_parent(parent, child).unwrap();
    let (queued, line) = (world.try_set_parent(child, parent), line!());
    queued.unwrap();
    let error = only_error(world.end_defer());
    assert_eq!(
        (error.kind(), error.entity()),
        (&ErrorKind::Cycle, Some(child))
    );
    assert_eq!(place(&error), Some((file!(), line)));
    assert_eq!(world.parent(parent), Some(child));
}

/// EXE-18
#[test]
fn the_call_that_drains_reports_every_failed_command_in_order() {
    type Writes = Box<dyn Fn(&mut World) + Send + Sync>;
    type Drain = fn(&mut World, Writes) -> Result<(), Errors>;
    let drains: [Drain; 4] = [
        |world, writes| world.defer(writes),
        |world, writes| {
            world.begin_defer();
            writes(world);
            world.end_defer()
        },
        |world, writes| Filter::new(has::<Num>()).try_for_each(world, |w: &mut World, _| writes(w)),
        |world, writes| {
            let system = world.system("S").run(writes).id();
            let result = try_frame(world);
            system.destroy(world);
            result
        },
    ];
    for (index, drain) in drains.into_iter().enumerate() {
        let (mut world, carrier, bare) = locked_world();
        let writes = move |world: &mut World| {
            world.edit(bare).set(Num(1)).set(Other(1));
            world.edit(carrier).child_of(carrier).add::<Tag>();
        };
        let errors = drain(&mut world, Box::new(writes)).unwrap_err();
        let named = errors
            .iter()
            .map(|e| (e.kind(), e.entity(), e.component(), e.system()));
        let system = (index == 3).then_some("S");
        assert_eq!(
            named.collect::<Vec<_>>(),
            [
                (&ErrorKind::InUse, Some(bare), Some("Num"), system),
                (&ErrorKind::Cycle, Some(carrier), Some("ChildOf"), system),
            ]
        );
        assert!(world.has::<Other>(bare) && world.has::<Tag>(carrier));
        assert_usable(&mut world);
    }
}

fn fails(word: &'static str) -> impl Fn(&mut World, Entity, &Num) -> Result + Copy {
    move |world, _, _| {
        world.spawn_with((Tag,));
        Err(Error::custom(word))
    }
}

/// EXE-19
#[test]
fn a_failing_system_callback_stops_nothing() {
    let mut world = new_world();
    let system = world
        .system("S")
        .enter(fails("enter"))
        .update(fails("update"));
    let system = system.exit(fails("exit")).each(fails("each"));
    system.run(|_| Err(Error::custom("run"))).build();
    world.system("Next").run(says("next"));
    let [a, b, c] = [1, 2, 3].map(|n| world.spawn_with((Num(n),)));
    world.set(a, Num(4));
    world.destroy(a);

    let errors = try_frame(&mut world).unwrap_err();
    let named = errors.iter().map(|e| (e.kind().to_string(), e.entity()));
    let expected = [
        ("enter", Some(a)),
        ("enter", Some(b)),
        ("enter", Some(c)),
        ("update", Some(a)),
        ("exit", Some(a)),
        ("run", None),
        ("each", Some(b)),
        ("each", Some(c)),
    ];
    assert!(
        named.eq(expected.map(|(word, e)| (word.to_string(), e))),
        "{errors}"
    );
    assert!(
        errors
            .iter()
            .all(|e| e.system() == Some("S") && place(e).unwrap().0 == file!())
    );
    assert_eq!(Filter::new(has::<Tag>()).iter(&world).count(), 7);
    assert_eq!(logged(), "next");
    assert!(!world.is_deferred());
}

/// EXE-19
#[test]
fn a_failing_hook_or_query_callback_lets_the_write_finish() {
    for deferred in [false, true] {
        let mut world = new_world();
        world
            .component::<Num>()
            .on_add(fails("add"))
            .on_set(fails("set"));
        let query = world.query("Q").enter(fails("enter"));
        let query = query
            .update_with(Watch::new().on_enter(), fails("update"))
            .build();
        let spawn = |world: &mut World| _ = world.spawn_with((Num(1),));
        let errors = if deferred {
            world.defer(spawn)
        } else {
            spawn(&mut world);
            world.flush()
        };
        let words: Vec<_> = errors
            .unwrap_err()
            .iter()
            .map(|e| e.kind().to_string())
            .collect();
        assert_eq!(words, ["add", "enter", "update", "set"]);
        assert_eq!(query.count(&world), 1);
        assert_eq!(Filter::new(has::<Tag>()).iter(&world).count(), 4);
        assert_usable(&mut world);
    }
}

/// EXE-19
#[test]
fn a_callbacks_own_error_can_be_read_back() {
    let mut world = new_world();
    world
        .system("S")
        .run(|_| Err(Error::custom(std::fmt::Error)));
    assert_eq!(
        only_error(try_frame(&mut world)).downcast_ref(),
        Some(&std::fmt::Error)
    );
}

/// EXE-33
#[test]
fn callbacks_that_keep_triggering_each_other_are_stopped_and_named() {
    type SetUp = fn(&mut World);
    let loops: [(SetUp, &[&str]); 4] = [
        (
            |world| {
                world
                    .component::<Num>()
                    .on_set(|w: &mut World, e| w.set(e, Other(0)));
                world
                    .component::<Other>()
                    .on_set(|w: &mut World, e| w.set(e, Num(0)));
            },
            &["on_set of `Num`", "on_set of `Other`"],
        ),
        (
            |world| {
                let query = world.query("Flip").with(has::<Num>());
                let query = query.enter(|w: &mut World, e| w.remove::<Num>(e));
                query.exit(|w: &mut World, e| w.add::<Num>(e)).build();
            },
            &["query `Flip`"],
        ),
        (
            |world| {
                let twins = |w: &mut World, _: Entity| _ = [1, 2].map(|n| w.spawn_with((Num(n),)));
                world.component::<Num>().on_add(twins);
            },
            &["on_add of `Num`"],
        ),
        (
            |world| {
                let again = |w: &mut World, e| Ok(w.defer(|w| w.set(e, Num(0)))?);
                world.component::<Num>().on_set(again);
            },
            &["on_set of `Num`"],
        ),
    ];
    for (setup, culprits) in loops {
        for deferred in [false, true] {
            let mut world = world_with(WorldOptions::default().reaction_limit(1000));
            setup(&mut world);
            // The second round shows that the callbacks were not silenced for good.
            for _ in 0..2 {
                let spawn = |world: &mut World| _ = world.spawn_with((Num(1),));
                let kind = only_kind(if deferred {
                    world.defer(spawn)
                } else {
                    spawn(&mut world);
                    world.flush()
                });
                let ErrorKind::Runaway(names) = kind else {
                    panic!("{kind}");
                };
                assert!(culprits.iter().all(|name| names.contains(name)), "{names}");
            }
            assert_usable(&mut world);
        }
    }
}

/// EXE-33
#[test]
fn reactions_that_end_within_the_limits_are_left_alone() {
    let mut world = world_with(WorldOptions::default().reaction_limit(1000));
    world
        .component::<Num>()
        .on_set(|world: &mut World, e, num: &Num| {
            if num.0 > 0 {
                world.set(e, Num(num.0 - 1));
            }
        });
    let nested = world.spawn_with((Num(63),));
    let chained = world.defer(|world| world.spawn_with((Num(1000),))).unwrap();
    let batch = |world: &mut World| [(); 2000].map(|()| world.spawn_with((Num(5),)));
    let batch = world.defer(batch).unwrap();
    assert!(
        [nested, chained]
            .iter()
            .chain(&batch)
            .all(|&e| num(&world, e) == Some(0))
    );

    world.set(nested, Num(900));
    assert_eq!(num(&world, nested), Some(0));
    world.flush().unwrap();
}

/// EXE-1, EXE-8, EXE-33
#[test]
fn a_long_chain_of_hooks_or_exits_ends_outside_a_system_too() {
    struct Next(Entity);
    fn pull(world: &mut World, _: Entity, next: &Next) {
        world.destroy(next.0);
    }
    let reactors: [fn(&mut World); 2] = [
        |world| _ = world.component::<Next>().on_remove(pull),
        |world| _ = world.query("").exit(pull).build(),
    ];
    for install in reactors {
        let mut world = new_world();
        install(&mut world);
        let before = world.entity_count();
        let end = (0..10_000).fold(Entity::DEAD, |next, _| world.spawn_with((Next(next),)));
        world.destroy(end);
        assert_eq!(world.entity_count(), before);
        assert_usable(&mut world);
    }
}
