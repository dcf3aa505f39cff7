//! The events that wait in inboxes when a game is saved.

use bevy_vecs::vecs::{Entity, IsA, Parent, Watch, World};

use super::support::*;

fn note<T: std::fmt::Debug>(log: &Log, what: &'static str) -> impl Fn(&T) + use<T> {
    let log = log.clone();
    move |value| log.push(format!("{what} {value:?}"))
}

/// SNP-31
#[test]
fn an_update_goes_to_the_callback_that_watches_the_same_thing() {
    let release = |is_update: bool, log: &Log| {
        let mut world = harbour();
        let mut system = world.system("Watch");
        if is_update {
            system = system.update_with(Watch::new().optional(), note::<Aim>(log, "aim"));
            system = system.update(note::<Paint>(log, "paint"));
        }
        system = system.update(note::<Hull>(log, "hull"));
        if !is_update {
            system = system.update(note::<Paint>(log, "paint"));
            system.update_with(Watch::new().optional(), note::<Tows>(log, "tows"));
        }
        step(&mut world);
        world
    };
    let log = Log::default();
    let mut old = release(false, &log);
    let ship = old.spawn_with((Hull(1), Paint("red".into())));
    old.set(ship, Hull(2));
    old.relate(ship, Tows(1), ship);
    old.set(ship, Tows(2));
    old.set(ship, Paint("blue".into()));

    let mut world = release(true, &log);
    let resumed = world.resume(&save(&old)).unwrap();
    assert_says(
        resumed.differences().join("\n"),
        &["`Watch` lacks the `update`"],
    );
    step(&mut world);
    let expected = ["hull Hull(2)", r#"paint Paint("blue")"#];
    assert_eq!(log.take(), expected);
}

/// SNP-31
#[test]
fn unnamed_systems_are_told_apart_by_their_callbacks() {
    let log = Log::default();
    let mut old = harbour();
    old.system("").exit(note::<Hull>(&log, "hull"));
    old.system("").exit(note::<Paint>(&log, "paint"));
    step(&mut old);
    let ship = old.spawn_with((Hull(1),));
    old.destroy(ship);

    let mut world = harbour();
    world.system("").exit(note::<Paint>(&log, "paint"));
    world.system("").exit(note::<Hull>(&log, "hull"));
    world.resume(&save(&old)).unwrap();
    step(&mut world);
    assert_eq!(log.take(), ["hull Hull(1)"]);

    world.system("").exit(note::<Hull>(&log, "another"));
    let mut world = harbour();
    for what in ["another", "hull"] {
        world.system("").exit(note::<Hull>(&log, what));
    }
    assert_says(
        world.resume(&save(&old)).unwrap_err(),
        &["exit Hull", "a name"],
    );
}

/// SNP-31, SNP-32
#[test]
fn an_exit_keeps_sharing_the_value_that_it_inherited() {
    let changes: [fn(&mut World, Entity); 3] = [
        |_, _| {},
        |world, design| world.set(design, Paint("blue".into())),
        |world, design| world.destroy(design),
    ];
    for (before, after) in changes
        .iter()
        .flat_map(|a| changes.iter().map(move |b| (a, b)))
    {
        let logs = [Log::default(), Log::default()];
        let [mut original, mut world] = logs.each_ref().map(|log| {
            let mut world = harbour();
            world.system("Pay").exit(note::<Paint>(log, "exit"));
            step(&mut world);
            world
        });
        let design = original
            .entity()
            .name("Design")
            .set(Paint("red".into()))
            .id();
        let ship = original.entity().add_target::<IsA>(design).id();
        step(&mut original);
        original.destroy(ship);
        before(&mut original, design);
        assert!(world.resume(&save(&original)).unwrap().is_exact());
        for world in [&mut original, &mut world] {
            after(world, world.find("Design").unwrap_or_default());
            step(world);
        }
        let [expected, resumed] = logs.map(|log| log.take());
        assert!(
            !expected.is_empty() && resumed == expected,
            "{resumed:?} {expected:?}"
        );
    }
}

/// SNP-31
#[test]
fn an_enter_keeps_the_target_of_its_moment() {
    let (mut world, log) = (harbour(), Log::default());
    let notes = log.clone();
    world
        .system("Dock")
        .enter(move |(_, port): (&Aim, Parent<&Hull>)| {
            notes.push(format!("{:?}", port.map(|hull| hull.0)));
        });
    step(&mut world);
    let [first, second] = [1, 2].map(|hull| world.spawn_with((Hull(hull),)));
    let ship = world.spawn_child(first, (Aim { at: first },));
    world.set_parent(ship, second);
    for format in FORMATS {
        assert!(
            world
                .resume(world.save(format).unwrap().bytes())
                .unwrap()
                .is_exact()
        );
    }
    step(&mut world);
    assert_eq!(log.take(), ["Some(1)"]);
}

/// SNP-25, SNP-32
#[test]
fn an_event_with_a_value_that_no_save_holds_is_never_lost_in_silence() {
    #[derive(Debug)]
    struct Sprite;
    let mut world = harbour();
    world
        .system("Hide")
        .exit(note::<Sprite>(&Log::default(), "exit"));
    step(&mut world);
    let ship = world.spawn_with((Sprite,));
    world.destroy(ship);
    assert_says(world.save(FORMATS[0]).unwrap_err(), &["`Sprite`"]);

    world.component::<Sprite>().dont_snapshot();
    let resumed = world.resume(&save(&world)).unwrap();
    assert_eq!(
        resumed.differences(),
        ["an event that waits for `Hide` lacks its `Sprite`"]
    );
}
