//! What `par_each` may touch. The plugin's tests run it on real threads.

use bevy_vecs::vecs::{
    ChildOf, Cloned, Down, Dyn, DynMut, Error, ErrorKind, IsA, Parent, Result, SystemBuilder,
    Worker,
};

use crate::support::*;

trait Counter {}
impl Counter for Num {}

/// SYS-34
#[test]
fn queued_closures_run_afterwards_in_member_order() {
    let mut world = new_world();
    for n in [1, 3, 2] {
        world.spawn_with((Num(n), Other(n)));
    }
    world
        .system("Double")
        .order_by(|a: &Other, b: &Other| b.0.cmp(&a.0))
        .par_each(|worker: &mut Worker, entity, own: &mut Num| {
            own.0 *= 2;
            log("visit");
            worker.queue(move |world| {
                log(format!("{:?} {}", num(world, entity), world.is_deferred()))
            });
        });
    assert_eq!(
        frame(&mut world),
        "visit, visit, visit, Some(6) true, Some(4) true, Some(2) true"
    );
}

/// SYS-34, QRY-29
#[test]
fn other_types_can_be_read_from_any_entity() {
    let mut world = new_world();
    world.set_global(Other(100));
    let parent = world.spawn_with((Other(10),));
    let child = world.spawn_child(parent, (Num(0), Other(1)));
    world.system("Sum").par_each(
        |worker: &mut Worker, _, (sum, own, above): (&mut Num, Cloned<Other>, Parent<&Other>)| {
            sum.0 = own.0.0 + above.unwrap().0 + worker.global::<Other>().unwrap().0;
        },
    );
    frame(&mut world);
    assert_eq!(num(&world, child), Some(111));
}

/// SYS-34, EXE-35, EXE-32
#[test]
fn reading_a_written_type_panics_whoever_has_it() {
    for inherited in [false, true] {
        let mut world = new_world();
        world.component::<Num>().inheritable();
        let bystander = world.spawn_with((Num(7),));
        let member = world.spawn_with((Tag,));
        if inherited {
            let template = world.spawn_with((Num(1),));
            world.set_target::<IsA>(member, template);
        } else {
            world.set(member, Num(1));
        }
        let system = world
            .system("Peek")
            .par_each(move |worker: &mut Worker, _, (own, _): (&mut Num, &Tag)| {
                own.0 = worker.get::<Num>(bystander).unwrap().0;
            })
            .id();
        let message = panic_of(|| try_frame(&mut world));
        assert!(
            message.contains("Peek") && message.contains("Num"),
            "{message}"
        );
        system.destroy(&mut world);
        assert_eq!(num(&world, member), Some(1));
        assert_usable(&mut world);
    }
}

/// SYS-34, EXE-35
#[test]
fn an_interface_gives_no_second_way_to_a_written_value() {
    let mut world = new_world();
    world
        .component::<Num>()
        .implements::<dyn Counter>(|n| n, |n| n);
    world.spawn_with((Num(1),));
    world
        .system("Alias")
        .par_each(|_: (&mut Num, Dyn<dyn Counter>)| log("aliased"));
    assert!(panic_of(|| try_frame(&mut world)).contains("Num"));
    assert_eq!(logged(), "");
}

/// SYS-34, SYS-7
#[test]
fn injections_that_could_race_are_refused() {
    let definitions: [fn(SystemBuilder) -> SystemBuilder; 5] = [
        |system| system.par_each(|_: (&mut Num, Parent<&Num>)| ()),
        |system| system.par_each(|_: Parent<&mut Num>| ()),
        |system| system.par_each(|_: Down<ChildOf, &Num>| ()),
        |system| system.par_each(|_: DynMut<dyn Counter>| ()),
        |system| system.each(|_: &Num| ()).par_each(|_: &Num| ()),
    ];
    for define in definitions {
        let mut world = new_world();
        define(world.system("Racy")).build();
        assert!(matches!(
            only_kind(world.flush()),
            ErrorKind::InvalidQuery(_)
        ));
    }
}

/// SYS-34, PRE-41
#[test]
fn writing_an_inherited_value_writes_a_copy() {
    let mut world = new_world();
    world.component::<Num>().inheritable();
    let template = world.spawn_with((Num(1),));
    let heirs = [(); 2].map(|()| world.spawn_with((Tag,)));
    for heir in heirs {
        world.set_target::<IsA>(heir, template);
    }
    world
        .system("Grow")
        .par_each(|(own, _): (&mut Num, &Tag)| own.0 += 1);
    frame(&mut world);
    assert_eq!(heirs.map(|heir| num(&world, heir)), [Some(2); 2]);
    assert_eq!(num(&world, template), Some(1));
}

/// SYS-34, EXE-19
#[test]
fn a_failure_is_reported_with_its_entity_and_the_rest_are_visited() {
    let mut world = new_world();
    let entities = [1, 2, 3].map(|n| world.spawn_with((Num(n),)));
    world.system("Fussy").par_each(|own: &mut Num| -> Result {
        own.0 *= 10;
        if own.0 == 20 {
            Err(Error::from(ErrorKind::Cycle))
        } else {
            Ok(())
        }
    });
    assert_eq!(
        only_error(try_frame(&mut world)).entity(),
        Some(entities[1])
    );
    assert_eq!(entities.map(|e| num(&world, e).unwrap()), [10, 20, 30]);
}
