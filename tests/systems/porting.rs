//! The shapes and calls that a port from vecs reaches for.

use bevy_vecs::vecs::{Entity, ErrorKind, Watch, World, has};

use crate::support::*;

/// QRY-45
#[test]
fn a_callback_can_take_the_entity_alone_or_a_shared_world() {
    let mut world = new_world();
    let entity = world.spawn_with((Num(1),));
    world
        .system("")
        .with(has::<Num>())
        .enter(|world: &World, e| log(format!("enter {:?}", num(world, e))))
        .update(|world: &World, e, n: &Num| log(format!("update {} {}", world.is_alive(e), n.0)))
        .each(move |e, n: &mut Num| n.0 += i32::from(entity == e));
    (world.system("")).par_each(move |e, n: &mut Num| n.0 += 10 * i32::from(entity == e));
    (world.system("")).par_each(|w: &World, e, n: &mut Num| n.0 += 100 * i32::from(w.is_alive(e)));
    assert_eq!(frame(&mut world), "enter Some(1)");
    assert_eq!(num(&world, entity), Some(112));

    let on_set = move |e: Entity, n: &Num| log(format!("set {} {}", e == entity, n.0));
    world.component::<Num>().on_set(on_set);
    world.set(entity, Num(5));
    assert_eq!(frame(&mut world), "set true 5, update true 5");
}

/// QRY-20
#[test]
fn an_update_watches_the_component_that_it_names() {
    let mut world = new_world();
    let copy = |(other, num): (&mut Other, &Num)| other.0 = num.0;
    world
        .system("")
        .update_with(Watch::of::<Num>(), copy)
        .build();
    let entity = world.spawn_with((Num(1), Other(1)));
    world.set(entity, Num(5));
    frame(&mut world);
    assert_eq!(world.get(entity), Some(&Other(5)));
    assert!(world.take_warnings().is_empty());

    world.system("Unnamed").update(copy);
    let [warning] = &world.take_warnings()[..] else {
        panic!("there should be one warning");
    };
    assert_eq!(warning.kind(), &ErrorKind::UnnamedWatch);
    assert_eq!(
        (warning.system(), warning.component()),
        (Some("Unnamed"), Some("Other"))
    );
}

/// CMP-47, EXE-15
#[test]
fn an_edit_with_the_world_is_seen_by_the_next_event_of_the_run() {
    #[derive(Default)]
    struct Ring(Option<Entity>);
    fn give_ring(world: &mut World, ring: &mut Ring) {
        ring.0.get_or_insert_with(|| world.spawn_with((Tag,)));
    }
    for has_one in [true, false] {
        let mut world = new_world();
        let system = world
            .system("")
            .update(move |world: &mut World, e, _: &Num| {
                if has_one {
                    world.modify_with(e, give_ring);
                } else {
                    world.ensure_with(e, give_ring);
                }
            });
        system.build();
        let shield = world.spawn_with((Num(9),));
        if has_one {
            world.add::<Ring>(shield);
        }
        world.component::<Ring>().on_set(notes("set"));
        world.edit(shield).set(Num(8)).set(Num(7));
        assert_eq!(frame(&mut world), "set");
        let ring = world.get::<Ring>(shield).unwrap().0.unwrap();
        assert!(world.filter(has::<Tag>()).iter(&world).eq([ring]));
    }
}

/// CMP-47, EXE-32, EXE-35, EXE-36
#[test]
fn an_edit_with_the_world_holds_its_value_until_it_ends() {
    struct Held(Token);
    let (mut world, ledger) = (new_world(), Ledger::default());
    let entity = world.spawn_with((Held(ledger.token(3)),));
    assert_eq!(world.modify_with(entity, |_, _: &mut Num| ()), None);

    let message =
        panic_of(|| world.modify_with(entity, |w, _: &mut Held| w.get::<Held>(entity).is_some()));
    assert!(message.contains("test for it with `has`"), "{message}");
    assert_usable(&mut world);

    let read = world.modify_with(entity, |world, held: &mut Held| {
        let again = world.try_modify_with(entity, |_, _: &mut Held| ());
        assert_eq!(again.unwrap_err().kind(), &ErrorKind::Borrowed);
        world.destroy(entity);
        assert!(world.end_defer().is_err() && world.flush().is_ok() && world.has::<Held>(entity));
        held.0.read()
    });
    assert_eq!((read, world.is_alive(entity)), (Some(3), false));
    ledger.assert_all_dropped_once();
}

/// CMP-46
#[test]
fn assign_announces_only_a_value_that_differs_when_it_is_applied() {
    let mut world = new_world();
    world.component::<Num>().on_set(shows("set"));
    let entity = world
        .entity()
        .assign(Num(1))
        .assign(Num(1))
        .assign(Num(2))
        .id();
    assert_eq!(logged(), "set 1, set 2");
    let there_and_back =
        |w: &mut World| _ = w.edit(entity).set(Num(3)).assign(Num(2)).assign(Num(2));
    world.defer(there_and_back).unwrap();
    assert_eq!(logged(), "set 3, set 2");
}

/// REL-1, REL-5, REL-30
#[test]
fn a_chain_sets_and_removes_a_target() {
    let mut world = new_world();
    world.relationship::<Link>().on_set(notes("set"));
    let target = world.spawn();
    let source = world.entity().set_target::<Link>(target).id();
    assert_eq!(
        (world.target::<Link>(source), logged()),
        (Some(target), "set".into())
    );
    world.edit(source).remove_target::<Link>(target);
    assert!(!world.has::<Link>(source));
}
