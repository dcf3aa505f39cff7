//! Loading modules.

use crate::support::*;

/// Its configuration is the number that its state starts at.
#[derive(Default, PartialEq)]
struct Counter(i32);

impl Module for Counter {
    type State = A;

    fn init(&self, _: &mut World) -> Result<A> {
        note("init");
        Ok(A(self.0))
    }
}

/// MOD-1, MOD-2
#[test]
fn each_world_runs_init_once() {
    for mut world in [world(), world()] {
        assert_eq!(world.find_module::<Counter>(), None);
        let module = world.module(Counter(7));
        assert_eq!(
            (module.slot(), world.find_module::<Counter>()),
            (900, Some(module))
        );
        assert_eq!(world.module(Counter(7)), module);
        assert_eq!(world.module_or_default::<Counter>(), module);
        assert_eq!(log(), "init");
        assert_works(&mut world);
    }
}

/// MOD-1
#[test]
fn a_module_can_be_given_a_free_slot() {
    let mut world = world();
    let taken = world.spawn().slot();
    assert_eq!(
        kind(world.try_module_at(Counter(0), taken)),
        ErrorKind::SlotTaken(taken)
    );
    assert_eq!((log().as_str(), world.find_module::<Counter>()), ("", None));
    assert_eq!(world.module_at(Counter(0), taken), Entity::DEAD);
    assert!(world.flush().is_err());
    assert_eq!(world.module_at(Counter(0), 950).slot(), 950);
}

/// MOD-2
#[test]
fn a_loaded_module_refuses_another_slot() {
    let mut world = world();
    let module = world.try_module_at(Counter(0), 950).unwrap();
    assert_eq!(world.try_module_at(Counter(0), 950).unwrap(), module);
    let moved = world.try_module_at(Counter(0), 951);
    assert_eq!(kind(moved), ErrorKind::AlreadyRegistered(950));
}

/// MOD-2
#[test]
fn another_configuration_is_an_error() {
    in_each_mode(|world, mode| {
        world.module(Counter(7));
        mode.refuse(world, ErrorKind::ModuleConfig("Counter".into()), |w| {
            assert_eq!(w.module(Counter(8)), Entity::DEAD);
        });
        assert_eq!(
            (log().as_str(), world.module_state::<Counter>()),
            ("init", Some(&A(7)))
        );
    });
}

/// MOD-3
#[test]
fn modules_that_load_each_other_terminate() {
    fn ping(world: &mut World) {
        note("ping");
        world.module(pong);
        world
            .component::<A>()
            .with::<B>()
            .on_add(|_: &A| note("hook"));
    }
    fn pong(world: &mut World) {
        note(format!("pong sees {}", world.module(ping).slot()));
        let late = world.add_phase("Late");
        world.system("").phase(late).each(|_: &B| note("system"));
    }
    let mut world = world();
    world.module(ping);
    world.spawn_with((A(1),));
    frame(&mut world);
    assert_eq!(log(), "ping, pong sees 900, hook, system");
}

/// MOD-4
#[test]
fn systems_run_in_the_order_that_the_inits_made_them() {
    fn inner(world: &mut World) {
        world.system("").run(|_| note("inner"));
    }
    fn outer(world: &mut World) {
        world.system("").run(|_| note("before"));
        world.module(inner);
        world.system("").run(|_| note("after"));
        world.module(inner);
    }
    let mut world = world();
    world.module(outer);
    frame(&mut world);
    assert_eq!(log(), "before, inner, after");
}

/// MOD-5
#[test]
fn the_state_is_a_component_of_the_modules_entity() {
    let mut world = world();
    assert_eq!(world.module_state::<Counter>(), None);
    let module = world.module(Counter(7));
    assert_eq!(world.get(module), Some(&A(7)));
    world.modify(module, |state: &mut A| state.0 += 1);
    assert_eq!(world.module_state::<Counter>(), Some(&A(8)));
}

/// MOD-6
#[test]
fn only_a_loaded_module_can_be_asked_for_while_deferred() {
    let mut world = world();
    Mode::Deferred.refuse(&mut world, ErrorKind::Deferred, |w| w.module(Counter(1)));
    assert_eq!((log().as_str(), world.entity_at(900)), ("", None));
    let module = world.module(Counter(2));
    assert_eq!(
        Mode::Deferred.apply(&mut world, |w| w.module(Counter(2))),
        module
    );
}

/// MOD-7
#[test]
fn a_failed_module_is_not_loaded_and_its_work_remains() {
    fn flaky(world: &mut World) -> Result {
        if world.find("made").is_some() {
            return Ok(());
        }
        let module = world.try_module(flaky)?;
        world.scope(module, |w| w.named("made"))?;
        world.module(Counter(1));
        Err(Error::custom("no disk"))
    }
    let mut world = world();
    let failure = ErrorKind::Custom("no disk".into());
    Mode::Immediate.refuse(&mut world, failure, |w| {
        assert_eq!(w.module(flaky), Entity::DEAD)
    });
    assert_eq!(world.entity_at(900), None);
    assert!(world.find("made").is_some() && world.find_module::<Counter>().is_some());
    assert_eq!(world.try_module(flaky).unwrap().slot(), 900);
    assert_works(&mut world);
}

/// MOD-7
#[test]
fn a_module_that_panics_is_not_loaded() {
    fn broken(_: &mut World) {
        panic!("broken");
    }
    let mut world = world();
    assert!(panics(|| world.module(broken)) && panics(|| world.module(broken)));
    assert_eq!(world.entity_at(900), None);
    assert_works(&mut world);
}

/// MOD-8
#[test]
fn the_built_in_features_need_no_module_and_no_system() {
    let mut world = world();
    world
        .component::<A>()
        .inheritable()
        .implements::<dyn Send>(|it| it, |it| it);
    world.component::<B>().singleton();
    let base = world.entity().name("base").set(A(1)).id();
    let heir = world.entity().relate(IsA, base).child_of(base).id();
    frame(&mut world);
    assert_eq!(
        (world.find("base"), world.parent(heir)),
        (Some(base), Some(base))
    );
    assert_eq!(
        (world.get(heir), world.global()),
        (Some(&A(1)), Some(&B(0)))
    );
    assert!(world.has_dyn::<dyn Send>(base));
    assert_eq!((world.pipeline(), world.phases().len()), (vec![], 8));
}
