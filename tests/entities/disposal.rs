//! Ending a world.

use std::time::Duration;

use crate::support::*;

/// A module whose state is `A(N)`.
#[derive(PartialEq)]
struct Layer<const N: i32>;

impl<const N: i32> Module for Layer<N> {
    type State = A;

    fn init(&self, _: &mut World) -> Result<A> {
        Ok(A(N))
    }
}

/// MOD-12, MOD-13
#[test]
fn entities_go_first_then_systems_then_modules_then_the_rest() {
    let mut world = world();
    world.set_global(A(6));
    world.try_module_at(Layer::<5>, 950).unwrap();
    world.module(Layer::<4>);
    world.system("").tag(A(3));
    world.spawn_with((A(1), B(0)));
    world
        .component::<B>()
        .on_remove(|w: &mut World, _| _ = w.spawn_with((A(2),)));
    note_removals::<A>(&mut world);
    world.dispose().unwrap();
    assert_eq!(log(), "A(1), A(2), A(3), A(4), A(5), A(6)");
    assert_eq!(world.entity_count(), 0);
}

/// MOD-12, MOD-14
#[test]
fn a_module_goes_after_the_modules_that_its_init_loaded() {
    fn outer(world: &mut World) {
        let module = world.module(outer);
        world.set(module, A(1));
        world.module(Layer::<2>);
    }
    let mut world = world();
    world.module(outer);
    note_removals::<A>(&mut world);
    world.dispose().unwrap();
    assert_eq!(log(), "A(2), A(1)");
}

/// MOD-12
#[test]
fn hooks_that_never_stop_making_entities_are_an_error() {
    let mut world = world();
    world
        .component::<A>()
        .on_remove(|w: &mut World, _| _ = w.spawn_with((A(0),)));
    world.spawn_with((A(0),));
    let errors = world.dispose().unwrap_err();
    assert!(
        matches!(errors.first().kind(), ErrorKind::Runaway(_)),
        "{errors}"
    );
    assert!(world.is_disposed() && world.entity_count() == 0);
}

/// MOD-13
#[test]
fn the_second_stage_has_no_cascades_or_refusals() {
    let mut world = world();
    let (first, second) = (world.module(Layer::<2>), world.module(Layer::<1>));
    world.set_parent(first, second);
    world.add_key(first, second);
    world.component::<A>().on_remove(move |w: &mut World, _| {
        note(format!("first alive: {}", w.is_alive(first)));
    });
    world
        .component::<ChildOf>()
        .on_remove(move |w: &mut World, _| {
            note(format!("orphan alive: {}", w.is_alive(first)));
        });
    world.component::<B>().requires::<C>().singleton();
    world.dispose().unwrap();
    assert_eq!(
        log(),
        "first alive: true, orphan alive: true, first alive: false"
    );
}

/// MOD-13
#[test]
fn the_second_stage_asks_no_guard() {
    let mut world = world();
    world.set_global(B(1));
    let id = world
        .component::<B>()
        .guard::<B>(|_, _| Err(Error::custom("locked")))
        .id();
    world.module(Layer::<0>);
    world
        .component::<A>()
        .on_remove(move |w: &mut World, _| w.try_remove::<B>(id));
    world.dispose().unwrap();
}

/// MOD-13
#[test]
fn every_value_gets_one_on_remove_wherever_it_is() {
    let mut world = world();
    let early = world.component::<A>().id();
    world
        .component::<Unique>()
        .implements::<dyn Send>(|it| it, |it| it);
    note_removals::<Unique>(&mut world);
    let homes = [
        world.spawn(),
        early,
        world.component::<Unique>().id(),
        world.component::<B>().id(),
        world.component::<ChildOf>().id(),
        world.module(Layer::<0>),
        world.query("").with(false).id().entity(),
        world.phase(phase::OnStore),
    ];
    (0..)
        .zip(homes)
        .for_each(|(n, home)| world.set(home, Unique(n)));
    world.dispose().unwrap();
    let log = log();
    for n in 0..8 {
        assert_eq!(log.matches(&format!("Unique({n})")).count(), 1, "{log}");
        assert_eq!(log.matches(&format!("drop {n}")).count(), 1, "{log}");
    }
    assert_eq!(world.entities().count(), 0);
}

/// MOD-14
#[test]
fn a_modules_hook_reads_earlier_modules_and_globals() {
    let mut world = world();
    world.module(Layer::<1>);
    let later = world.module(Layer::<2>);
    world.set(later, C(0));
    world.set_global(B(3));
    world.component::<C>().on_remove(|w: &mut World, _| {
        let states = (w.module_state::<Layer<1>>(), w.module_state::<Layer<2>>());
        note(format!("{states:?} {:?}", w.global::<B>()));
    });
    world.dispose().unwrap();
    assert_eq!(log(), "(Some(A(1)), Some(A(2))) Some(B(3))");
}

/// MOD-14
#[test]
fn waiting_events_are_never_replayed() {
    let mut world = world();
    let system = world.system("").with(has::<Unique>());
    let system = system
        .enter(|_: &Unique| note("enter"))
        .exit(|_: &Unique| note("exit"))
        .build();
    world.entity().set(Unique(1)).remove::<Unique>();
    assert_eq!(system.inbox_len(&world), 2);
    world.dispose().unwrap();
    assert_eq!(log(), "drop 1");
}

/// MOD-15
#[test]
fn dispose_needs_the_world_at_rest() {
    let mut world = world();
    let refused = |w: &mut World| note(format!("{:?}", sole(w.dispose()).kind()));
    world.defer(refused).unwrap();
    world.begin_frame(Duration::ZERO).unwrap();
    refused(&mut world);
    world.end_frame().unwrap();
    world
        .component::<A>()
        .on_remove(move |w: &mut World, _| refused(w));
    let entity = world.spawn_with((A(0),));
    world.destroy(entity);
    assert_eq!(log(), "Deferred, InFrame, InCallback");
    assert_works(&mut world);
}

/// MOD-15
#[test]
fn a_disposed_world_finds_nothing_and_makes_nothing() {
    let mut world = world();
    let entity = world.entity().name("ship").set(A(1)).id();
    world.set_global(B(2));
    world.module(Layer::<0>);
    world.dispose().unwrap();
    world.dispose().unwrap();
    assert_eq!((world.get::<A>(entity), world.global::<B>()), (None, None));
    assert_eq!(
        (world.find("ship"), world.find_module::<Layer<0>>()),
        (None, None)
    );
    assert_eq!((world.phases(), world.pipeline()), (vec![], vec![]));

    let calls: [fn(&mut World); 10] = [
        |w| _ = w.spawn(),
        |w| _ = w.named("new"),
        |w| _ = w.get_or_spawn_at(5000, |_, _| ()),
        |w| _ = w.component::<A>(),
        |w| _ = w.component::<C>().singleton(),
        |w| w.set_global(B(2)),
        |w| _ = w.module(Layer::<0>),
        |w| _ = w.query("").with(has::<A>()).build(),
        |w| _ = w.system("").each(|_: &A| ()).build(),
        |w| _ = w.add_phase("Late"),
    ];
    for (index, call) in calls.into_iter().enumerate() {
        call(&mut world);
        let errors = world.flush().unwrap_err();
        assert_eq!(errors.first().kind(), &ErrorKind::Disposed, "call {index}");
    }
    let ran = world.progress(Duration::ZERO, Duration::ZERO);
    assert_eq!(sole(ran).kind(), &ErrorKind::Disposed);
    assert_eq!(sole(world.clear_all()).kind(), &ErrorKind::Disposed);
    world.clear_entities();
    assert_eq!(world.entity_count(), 0);
}

/// MOD-16
#[test]
fn dropping_a_world_releases_every_value_and_runs_no_hook() {
    let mut world = world();
    world
        .system("")
        .with(has::<Unique>())
        .exit(|_: &Unique| note("exit"))
        .build();
    world.entity().set(Unique(1)).remove::<Unique>();
    let entity = world.spawn_with((Unique(2),));
    world.set_global(Unique(3));
    note_hooks::<Unique>(&mut world);
    world.begin_defer();
    world.set(entity, Unique(4));
    assert_eq!(log(), "");
    drop(world);
    let log = log();
    let mut events: Vec<_> = log.split(", ").collect();
    events.sort_unstable();
    assert_eq!(events, ["drop 1", "drop 2", "drop 3", "drop 4"]);
}
