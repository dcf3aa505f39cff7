//! Intervals, rates and shared tick sources.

use std::time::Duration;

use bevy_vecs::vecs::{ErrorKind, SystemBuilder, World, phase};

use crate::support::*;

/// A system that logs `name`, the frame and its delta in milliseconds, as in `a3:30`.
fn timed<'w>(world: &'w mut World, name: &'static str) -> SystemBuilder<'w> {
    let stamp = move |w: &mut World| log(format!("{name}{}:{}", w.frame(), w.delta().as_millis()));
    world.system(name).run(stamp)
}

fn frames(world: &mut World, deltas: &[u64]) -> String {
    for &delta in deltas {
        world.progress(Duration::ZERO, ms(delta)).unwrap();
    }
    logged()
}

/// SYS-19
#[test]
fn a_system_that_is_not_due_does_nothing_and_keeps_its_events() {
    let mut world = new_world();
    let system = world.system("Slow").rate(3).enter(shows("enter"));
    system.run(says("run")).each(shows("each"));
    world.system("Every").run(says("every"));
    world.spawn_with((Num(1),));
    assert_eq!(frame(&mut world), "every");
    world.spawn_with((Num(2),));
    assert_eq!(frame(&mut world), "every");
    assert_eq!(
        frame(&mut world),
        "enter 1, enter 2, run, each 1, each 2, every"
    );
}

/// SYS-20, SYS-26
#[test]
fn an_interval_carries_its_surplus_and_fires_once_a_frame() {
    let mut world = new_world();
    timed(&mut world, "a").interval(ms(100));
    assert_eq!(frames(&mut world, &[60, 60, 60, 20]), "a2:120, a4:80");
    assert_eq!(
        frames(&mut world, &[350, 0, 0, 0, 50]),
        "a5:350, a6:0, a7:0, a9:50"
    );
}

/// SYS-21
#[test]
fn sixtieths_of_a_second_fire_a_half_second_interval_on_every_thirtieth() {
    for nanos in [16_666_666, 16_666_667] {
        let mut world = new_world();
        world
            .system("S")
            .interval(ms(500))
            .run(|world| log(world.frame()));
        for _ in 0..6000 {
            world
                .progress(Duration::ZERO, Duration::from_nanos(nanos))
                .unwrap();
        }
        let expected: Vec<_> = (1..=200).map(|n| (n * 30).to_string()).collect();
        assert_eq!(logged(), expected.join(", "));
    }
}

/// SYS-21
#[test]
fn the_tolerance_is_one_microsecond_and_leaves_no_debt() {
    let mut world = new_world();
    world
        .system("S")
        .interval(ms(1))
        .run(|world| log(world.frame()));
    for nanos in [998_999, 1, 999_000] {
        world
            .progress(Duration::ZERO, Duration::from_nanos(nanos))
            .unwrap();
    }
    assert_eq!(logged(), "2, 3");
}

/// SYS-22, SYS-26
#[test]
fn a_rate_divides_the_cadence_so_far_or_the_source_it_is_given() {
    type Setup = fn(&mut World);
    let setups: [(Setup, &str); 6] = [
        (|w| _ = timed(w, "a").rate(5), "a5:50, a10:50"),
        (|w| _ = timed(w, "a").rate(2).rate(3), "a6:60, a12:60"),
        (
            |w| _ = timed(w, "a").interval(ms(20)).rate(3),
            "a6:60, a12:60",
        ),
        (
            |w| {
                let clock = w.interval_clock(ms(30)).unwrap();
                timed(w, "a").rate(7).rate_of(2, clock);
            },
            "a6:60, a12:60",
        ),
        (
            |w| {
                let clock = w.rate_clock(4, None).unwrap();
                timed(w, "a").tick_source(clock).rate(2);
            },
            "a8:80",
        ),
        (
            |w| {
                let source = w.system("").rate(2).id();
                let clock = w.rate_clock(3, Some(source.into())).unwrap();
                timed(w, "a").tick_source(clock);
            },
            "a6:60, a12:60",
        ),
    ];
    for (setup, expected) in setups {
        let mut world = new_world();
        setup(&mut world);
        assert_eq!(frames(&mut world, &[10; 12]), expected);
    }
}

/// SYS-23
#[test]
fn interval_and_tick_source_replace_the_earlier_cadence() {
    let mut world = new_world();
    let clock = world.rate_clock(3, None).unwrap();
    timed(&mut world, "a")
        .interval(ms(10))
        .rate(2)
        .tick_source(clock);
    timed(&mut world, "b")
        .tick_source(clock)
        .rate(5)
        .interval(ms(20));
    assert_eq!(frames(&mut world, &[10; 4]), "b2:20, a3:30, b4:20");
}

/// SYS-23, SYS-25
#[test]
fn all_users_of_a_source_agree_wherever_they_run() {
    let mut world = new_world();
    let clock = world.interval_clock(ms(20)).unwrap();
    let last = timed(&mut world, "c")
        .phase(phase::OnStore)
        .tick_source(clock)
        .id();
    timed(&mut world, "b").tick_source(clock);
    timed(&mut world, "a")
        .phase(phase::OnLoad)
        .tick_source(last);
    assert_eq!(frames(&mut world, &[10, 10]), "a2:20, b2:20, c2:20");

    for expected in [false, true] {
        world.begin_frame(ms(10)).unwrap();
        assert_eq!([world.did_tick(clock), world.did_tick(last)], [expected; 2]);
        world.end_frame().unwrap();
    }
}

/// SYS-23, SYS-26
#[test]
fn a_late_follower_takes_the_delta_of_its_source() {
    let mut world = new_world();
    let leader = timed(&mut world, "a").rate(3).id();
    frames(&mut world, &[10, 10]);
    timed(&mut world, "b").tick_source(leader);
    assert_eq!(frames(&mut world, &[10]), "a3:30, b3:30");
}

/// SYS-24, EXE-16
#[test]
fn an_invalid_cadence_is_an_error_that_keeps_the_earlier_one() {
    type Misuse = fn(SystemBuilder<'_>) -> SystemBuilder<'_>;
    let misuses: [Misuse; 4] = [
        |system| system.interval(Duration::ZERO),
        |system| system.rate(0),
        |system| {
            let itself = system.id();
            system.tick_source(itself)
        },
        |system| {
            let itself = system.id();
            system.rate_of(2, itself)
        },
    ];
    for misuse in misuses {
        let mut world = new_world();
        misuse(timed(&mut world, "a").interval(ms(20)));
        let error = only_error(world.flush());
        assert!(matches!(error.kind(), ErrorKind::InvalidCadence(_)));
        assert_eq!(error.system(), Some("a"));
        assert_eq!(error.location().unwrap().file(), file!());
        assert_eq!(frames(&mut world, &[10; 3]), "a2:20");
    }
}

/// SYS-24
#[test]
fn clocks_refuse_zero_and_loops_of_any_length() {
    let mut world = new_world();
    for clock in [
        world.interval_clock(Duration::ZERO),
        world.rate_clock(0, None),
    ] {
        assert!(matches!(
            clock.unwrap_err().kind(),
            ErrorKind::InvalidCadence(_)
        ));
    }
    let first = world.system("First").id();
    let clock = world.rate_clock(2, Some(first.into())).unwrap();
    let second = world.system("Second").tick_source(clock).id();
    world.configure_system(first).tick_source(second);
    assert!(matches!(
        only_kind(world.flush()),
        ErrorKind::InvalidCadence(_)
    ));
    assert_usable(&mut world);
}

/// SYS-23, EXE-16
#[test]
fn a_clock_of_another_world_is_refused() {
    let foreign = new_world().interval_clock(ms(50)).unwrap();
    let mut world = new_world();
    world.interval_clock(ms(50)).unwrap();
    timed(&mut world, "a").tick_source(foreign);
    assert!(matches!(only_kind(world.flush()), ErrorKind::NotFound(_)));
}

/// SYS-26, SYS-27
#[test]
fn a_stopped_source_and_its_dependants_resume_where_they_were() {
    let mut world = new_world();
    let clock = world.interval_clock(ms(20)).unwrap();
    timed(&mut world, "a").tick_source(clock);
    timed(&mut world, "b").rate_of(2, clock);
    assert_eq!(frames(&mut world, &[10; 3]), "a2:20");
    world.stop_clock(clock);
    assert_eq!(frames(&mut world, &[1000; 3]), "");
    assert!(!world.did_tick(clock));
    world.start_clock(clock);
    assert_eq!(frames(&mut world, &[10; 3]), "a7:20, b7:40, a9:20");
}

/// SYS-25, SYS-27
#[test]
fn stopping_in_a_frame_leaves_that_frames_tick_alone() {
    let mut world = new_world();
    let clock = world.rate_clock(1, None).unwrap();
    world
        .system("Stop")
        .run(move |world| world.stop_clock(clock));
    timed(&mut world, "a").tick_source(clock);
    assert_eq!(frames(&mut world, &[10; 3]), "a1:10");
}

/// SYS-30
#[test]
fn a_disabled_systems_cadence_keeps_running() {
    let mut world = new_world();
    let (leader, alone) = (
        timed(&mut world, "a").rate(3).id(),
        timed(&mut world, "c").rate(3).id(),
    );
    timed(&mut world, "b").tick_source(leader);
    for system in [leader, alone] {
        system.disable(&mut world);
    }
    assert_eq!(frames(&mut world, &[10; 4]), "b3:30");
    for system in [leader, alone] {
        system.enable(&mut world);
    }
    assert_eq!(frames(&mut world, &[10; 2]), "a6:30, c6:30, b6:30");
}

/// SYS-23, SYS-31
#[test]
fn a_follower_keeps_the_cadence_of_a_destroyed_system() {
    let mut world = new_world();
    let leader = timed(&mut world, "a").rate(2).id();
    timed(&mut world, "b").tick_source(leader);
    frames(&mut world, &[10]);
    leader.destroy(&mut world);
    assert_eq!(frames(&mut world, &[10; 3]), "b2:20, b4:20");
}
