//! Listing systems, and timing them.

use bevy_vecs::vecs::{Cadence, Key, System, SystemStats, World, phase};

use crate::support::*;

/// SYS-32
#[test]
fn the_pipeline_describes_its_systems_in_run_order() {
    let mut world = new_world();
    let late = world
        .system("Late")
        .interval(ms(5))
        .rate(2)
        .run(says(""))
        .each(shows(""))
        .id();
    let early = world
        .system("Early")
        .phase(phase::OnLoad)
        .enter(shows(""))
        .exit(shows(""));
    let early = early.update(shows("")).update(|_: &Other| {}).id();
    early.disable(&mut world);
    world.flush().unwrap();

    let describe = |system: System| {
        let has = system.callbacks(&world);
        let kinds = [has.enter, has.update, has.exit, has.run, has.each];
        (system.name(&world), system.is_enabled(&world), kinds)
    };
    assert_eq!(world.pipeline(), [early, late]);
    assert_eq!(
        describe(early),
        (Some("Early"), false, [true, true, true, false, false])
    );
    assert_eq!(
        describe(late),
        (Some("Late"), true, [false, false, false, true, true])
    );
    assert_eq!(early.cadence(&world), Some(Cadence::EveryFrame));
    assert_eq!(
        late.cadence(&world),
        Some(Cadence::Rate(2, Cadence::Interval(ms(5)).into()))
    );
    let watched =
        [Key::of::<Num>(), Key::of::<Other>()].map(|k| world.component_entity(k).unwrap());
    assert!(early.watched(&world).eq(watched));
    assert_eq!(late.watched(&world).count(), 0);
}

/// SYS-33
#[test]
fn statistics_count_the_runs_since_they_were_switched_on_or_reset() {
    let mut world = new_world();
    let idle = world.system("Idle").enter(shows("")).id();
    let slow = world.system("Slow").rate(2).run(says("")).id();
    let off = world.system("Off").run(says("")).id();
    off.disable(&mut world);
    let runs = |world: &World| [idle, slow, off].map(|system| system.stats(world).runs);
    frame(&mut world);
    assert_eq!(runs(&world), [0, 0, 0]);

    world.collect_stats(true);
    for _ in 0..4 {
        frame(&mut world);
    }
    assert_eq!([runs(&world), runs(&world)], [[4, 2, 0]; 2]);
    world.reset_stats();
    assert_eq!(slow.stats(&world), SystemStats::default());
}

/// SYS-33
#[test]
fn a_runs_time_includes_its_drain() {
    let mut world = new_world();
    world.collect_stats(true);
    world
        .component::<Num>()
        .on_set(|_: &Num| std::thread::sleep(ms(2)));
    let system = world
        .system("S")
        .run(|world| _ = world.spawn_with((Num(1),)))
        .id();
    frame(&mut world);
    frame(&mut world);
    let stats = system.stats(&world);
    assert!(stats.longest >= ms(2) && stats.total >= stats.longest + ms(2));
}
