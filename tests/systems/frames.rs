//! Frames, phases and the pipeline.

use bevy_vecs::vecs::{
    BuiltinPhase, DependsOn, Entity, ErrorKind, IntoPhase, Phase, System, World, children, has,
    phase::*,
};

use crate::support::*;

fn speaker(world: &mut World, phase: impl IntoPhase, word: &'static str) -> System {
    world.system(word).phase(phase).run(says(word)).id()
}

/// EXE-20, EXE-26, EXE-27
#[test]
fn the_built_in_phases_form_a_chain_and_run_in_its_order() {
    let names = "OnLoad PostLoad PreUpdate OnUpdate OnValidate PostUpdate PreStore OnStore";
    let mut world = new_world();
    let mut previous = None;
    for name in names.split(' ') {
        let phase = world.find(&format!("vecs::{name}")).unwrap();
        assert!(world.has::<Phase>(phase));
        assert_eq!(world.target::<DependsOn>(phase), previous.replace(phase));
    }
    for (phase, name) in BuiltinPhase::ALL.into_iter().rev().zip(names.rsplit(' ')) {
        speaker(&mut world, phase, name);
    }
    assert_eq!(frame(&mut world), names.replace(' ', ", "));
}

/// EXE-21
#[test]
fn a_frame_is_counted_then_flushed_then_scheduled_then_ticked() {
    let mut world = new_world();
    world.spawn_with((Num(1),));
    let clock = world.rate_clock(1, None).unwrap();
    world
        .query("Q")
        .enter(move |world: &mut World, _, _: &Num| {
            log(format!(
                "frame {} ticked {}",
                world.frame(),
                world.did_tick(clock)
            ));
            world.system("Made").tick_source(clock).run(says("ran"));
        });
    assert_eq!(frame(&mut world), "frame 1 ticked false, ran");
}

/// EXE-21, EXE-28
#[test]
fn changes_to_the_pipeline_count_from_the_next_frame() {
    type Change = fn(&mut World, Entity);
    let changes: [(Change, &str); 3] = [
        (|world, phase| world.destroy(phase), "first"),
        (|world, phase| world.remove::<Phase>(phase), "first"),
        (
            |world, phase| world.remove::<DependsOn>(phase),
            "last, first",
        ),
    ];
    for (change, afterwards) in changes {
        let mut world = new_world();
        let phase = world.add_phase("Last");
        world.system("First").run(move |world| {
            log("first");
            change(world, phase);
        });
        speaker(&mut world, phase, "last");
        assert_eq!(frame(&mut world), "first, last");
        assert_eq!(frame(&mut world), afterwards);
    }
}

/// EXE-22
#[test]
fn frames_neither_nest_nor_end_twice() {
    let mut world = new_world();
    speaker(&mut world, OnUpdate, "ran");
    assert_eq!(only_kind(world.end_frame()), ErrorKind::NoFrame);

    world.begin_frame(ms(1)).unwrap();
    assert_eq!(
        world.begin_frame(ms(1)).unwrap_err().kind(),
        &ErrorKind::InFrame
    );
    assert_eq!(only_kind(try_frame(&mut world)), ErrorKind::InFrame);
    world.end_frame().unwrap();
    assert_eq!(only_kind(world.end_frame()), ErrorKind::NoFrame);

    world.begin_defer();
    assert_eq!(
        world.begin_frame(ms(1)).unwrap_err().kind(),
        &ErrorKind::Deferred
    );
    assert_eq!(only_kind(try_frame(&mut world)), ErrorKind::Deferred);
    assert_eq!(
        only_kind(world.run_phase(OnUpdate, ms(1), ms(1))),
        ErrorKind::Deferred
    );
    world.end_defer().unwrap();
    assert_eq!((world.frame(), logged()), (1, String::new()));
    assert_usable(&mut world);
}

/// EXE-23
#[test]
fn later_systems_get_a_write_in_the_same_frame_and_earlier_ones_in_the_next() {
    let mut world = new_world();
    world.system("Earlier").enter(shows("earlier"));
    world
        .system("Writer")
        .run(|world| _ = world.spawn_with((Num(world.frame() as i32),)));
    world.system("Later").enter(shows("later"));
    assert_eq!(frame(&mut world), "later 1");
    assert_eq!(frame(&mut world), "earlier 1, later 2");
}

/// EXE-24
#[test]
fn phases_run_in_an_open_frame_share_it() {
    let mut world = new_world();
    speaker(&mut world, OnLoad, "load");
    speaker(&mut world, OnUpdate, "update");
    world
        .system("Store")
        .phase(OnStore)
        .rate(2)
        .run(says("store"));
    for expected in ["load", "store, load"] {
        world.begin_frame(ms(1)).unwrap();
        for phase in [OnStore, OnLoad] {
            world.run_phase(phase, ms(1), ms(1)).unwrap();
        }
        world.end_frame().unwrap();
        assert_eq!(logged(), expected);
    }
    assert_eq!(world.frame(), 2);
}

/// EXE-24
#[test]
fn a_phase_run_alone_is_a_frame_that_advances_only_its_own_cadences() {
    let mut world = new_world();
    let delta = |world: &mut World| log(format!("{:?}", world.delta()));
    world
        .system("Load")
        .phase(OnLoad)
        .interval(ms(20))
        .run(delta);
    world.system("Update").rate(2).run(delta);
    for _ in 0..3 {
        world.run_phase(OnLoad, ms(0), ms(7)).unwrap();
    }
    assert_eq!((world.frame(), logged()), (3, "21ms".into()));
    assert_eq!(frame(&mut world), "");
    assert_eq!(frame(&mut world), "20ms, 20ms");
}

/// EXE-16, EXE-24
#[test]
fn running_what_is_not_a_phase_is_an_error() {
    let mut world = new_world();
    let plain = world.spawn();
    assert_eq!(
        only_kind(world.run_phase(plain, ms(0), ms(1))),
        ErrorKind::NotAPhase
    );
    assert!(matches!(
        only_kind(world.run_phase("None", ms(0), ms(1))),
        ErrorKind::NotFound(_)
    ));
    assert_eq!(world.frame(), 0);
}

/// EXE-27
#[test]
fn systems_of_one_depth_run_in_creation_order_whatever_their_slots() {
    let mut world = new_world();
    let filler = world.spawn();
    let first = speaker(&mut world, OnLoad, "first");
    world.destroy(filler);
    let second = world.system("").phase("Free").run(says("second")).build();
    assert!(second.entity().slot() < first.entity().slot());
    speaker(&mut world, PostLoad, "deeper");
    speaker(&mut world, OnLoad, "third");
    assert_eq!(frame(&mut world), "first, second, third, deeper");
}

/// EXE-29
#[test]
fn an_inserted_phase_takes_over_the_anchors_followers_but_not_its_systems() {
    for deferred in [false, true] {
        let mut world = new_world();
        let (physics, branch) = (world.phase("Physics"), world.phase("Branch"));
        let anchor = world.phase(OnUpdate);
        world.set_target::<DependsOn>(branch, anchor);
        speaker(&mut world, OnValidate, "validate");
        speaker(&mut world, branch, "branch");
        speaker(&mut world, physics, "physics");
        let stays = speaker(&mut world, OnUpdate, "update");
        assert_eq!(frame(&mut world), "physics, update, validate, branch");
        if deferred {
            world
                .defer(|world| world.insert_phase_after(physics, anchor))
                .unwrap();
        } else {
            world.insert_phase_after(physics, anchor);
        }
        assert_eq!(stays.phase(&world), Some(anchor));
        assert_eq!(frame(&mut world), "update, physics, validate, branch");
    }
}

/// EXE-16, EXE-29
#[test]
fn an_insertion_that_is_refused_changes_nothing() {
    let mut world = new_world();
    let plain = world.spawn();
    let (load, store) = (world.phase(OnLoad), world.phase(OnStore));
    let before = world.phases();
    for (phase, anchor, kind) in [
        (plain, load, ErrorKind::NotAPhase),
        (load, plain, ErrorKind::NotAPhase),
        (load, store, ErrorKind::Cycle),
        (load, load, ErrorKind::Cycle),
    ] {
        assert_eq!(
            world
                .try_insert_phase_after(phase, anchor)
                .unwrap_err()
                .kind(),
            &kind
        );
        assert_eq!(
            only_kind(world.defer(|world| world.insert_phase_after(phase, anchor))),
            kind
        );
        assert_eq!(world.phases(), before);
    }
}

/// EXE-30
#[test]
fn added_phases_run_after_the_last_so_far() {
    let mut world = new_world();
    let draw = world.add_phase("Draw");
    let add_two = |world: &mut World| [world.add_phase("Present"), world.add_phase("Sleep")];
    let [present, sleep] = world.defer(add_two).unwrap();
    assert_eq!(world.add_phase("Draw"), draw);
    speaker(&mut world, sleep, "sleep");
    speaker(&mut world, present, "present");
    speaker(&mut world, draw, "draw");
    speaker(&mut world, OnStore, "store");
    assert_eq!(frame(&mut world), "store, draw, present, sleep");
}

/// EXE-31
#[test]
fn a_new_pipeline_picks_and_orders_systems_from_the_next_frame() {
    let mut world = new_world();
    world.spawn_with((Num(0),));
    world.system("Switch").run(|world| {
        log("switch");
        world.set_pipeline(|query| query.order_by(|a: &Num, b: &Num| a.0.cmp(&b.0)));
    });
    let two = world.system("").tag(Num(2)).run(says("two")).id();
    let one = world
        .system("")
        .tag(Num(1))
        .phase(OnStore)
        .run(says("one"))
        .id();
    assert_eq!(frame(&mut world), "switch, two, one");
    assert_eq!(frame(&mut world), "one, two");
    assert_eq!(world.pipeline(), [one, two]);

    world.set(one.entity(), Num(3));
    assert_eq!(frame(&mut world), "two, one");
}

/// EXE-21, EXE-31
#[test]
fn a_pipeline_follows_its_keys_even_if_it_was_read_meanwhile() {
    let mut world = new_world();
    world.set_pipeline(|query| query.order_by(|a: &Num, b: &Num| a.0.cmp(&b.0)));
    let first = world.system("").tag(Num(1)).run(says("a")).id();
    world.system("").tag(Num(2)).run(says("b"));
    assert_eq!(frame(&mut world), "a, b");
    world.set(first.entity(), Num(3));
    world
        .filter(has::<Num>())
        .for_each(&mut world, |_: &mut Num| {});
    assert_eq!(frame(&mut world), "b, a");
}

/// EXE-16, EXE-31
#[test]
fn an_invalid_pipeline_leaves_the_old_one_in_place() {
    let mut world = new_world();
    speaker(&mut world, OnUpdate, "ran");
    world.set_pipeline(|query| query.with(children(true)));
    assert!(matches!(
        only_kind(world.flush()),
        ErrorKind::InvalidQuery(_)
    ));
    assert_eq!(frame(&mut world), "ran");
}
