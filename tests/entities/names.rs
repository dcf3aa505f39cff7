//! Names, and how an entity describes itself.

use crate::support::*;

/// ENT-20
#[test]
fn the_name_is_the_identity_component() {
    in_each_mode(|world, mode| {
        let entity = world.spawn();
        mode.apply(world, |w| w.set_name(entity, "a"));
        assert_eq!(world.get(entity), Some(&Identity("a".into())));

        let renames: [fn(&mut World, Entity); 4] = [
            |w, e| w.set(e, Identity("ab".into())),
            |w, e| w.patch(e, |name: &mut Identity| name.0.push('b')),
            |w, e| w.modify(e, |name: &mut Identity| name.0.push('b')).unwrap(),
            |w, e| w.ensure(e, |name: &mut Identity| name.0.push('b')).unwrap(),
        ];
        for rename in renames {
            let old = world.name(entity).unwrap().to_owned();
            mode.apply(world, |w| rename(w, entity));
            let new = format!("{old}b");
            assert_eq!(world.name(entity), Some(&*new));
            assert_eq!((world.find(&old), world.find(&new)), (None, Some(entity)));
        }
    });
}

/// ENT-20
#[test]
fn named_makes_what_find_only_finds() {
    let mut world = world();
    let count = world.entity_count();
    assert_eq!((world.find("ship"), world.entity_count()), (None, count));
    let ship = world.named("ship");
    assert_eq!(
        (world.named("ship"), world.find("ship")),
        (ship, Some(ship))
    );
    assert_eq!(world.entity_count(), count + 1);
}

/// ENT-20
#[test]
fn an_empty_name_is_none() {
    in_each_mode(|world, mode| {
        let (one, two) = mode.apply(world, |w| (w.named(""), w.named("")));
        assert_ne!(one, two);
        mode.apply(world, |w| w.set_name(one, ""));
        assert_eq!((world.name(one), world.find("")), (None, None));
    });
}

/// ENT-20
#[test]
fn the_name_of_a_dying_entity_finds_no_dead_handle() {
    let mut world = world();
    let old = world.entity().name("boss").set(A(0)).id();
    let respawn = |w: &mut World, _| {
        let new = w.named("boss");
        note(format!("alive: {}", w.is_alive(new)));
    };
    world.query("").with(has::<A>()).exit(respawn).build();
    world.destroy(old);
    assert_eq!(log(), "alive: true");
    assert!(world.find("boss").is_some_and(|new| new != old));
}

/// ENT-21
#[test]
fn a_shared_name_finds_its_last_writer_and_then_the_other_holders() {
    let give_ups: [fn(&mut World, Entity); 4] = [
        |w, e| w.set_name(e, "other"),
        |w, e| w.set_name(e, ""),
        |w, e| w.remove::<Identity>(e),
        |w, e| w.destroy(e),
    ];
    for give_up in give_ups {
        in_each_mode(|world, mode| {
            let [third, second, first] = [(); 3].map(|()| world.spawn());
            mode.apply(world, |w| {
                [first, second, third].map(|e| w.set_name(e, "n"))
            });
            mode.apply(world, |w| give_up(w, first));
            assert_eq!(world.find("n"), Some(third));
            mode.apply(world, |w| give_up(w, third));
            assert_eq!(world.find("n"), Some(second));
            mode.apply(world, |w| [first, third].map(|e| w.set_name(e, "n")));
            mode.apply(world, |w| give_up(w, third));
            assert_eq!(world.find("n"), Some(second));
            mode.apply(world, |w| [first, second].map(|e| give_up(w, e)));
            assert_eq!(world.find("n"), None);
        });
    }
}

/// ENT-22
#[test]
fn a_deferred_scope_shares_one_pending_entity_for_a_name() {
    let mut world = world();
    let ship = Mode::Deferred.apply(&mut world, |w| {
        let ship = w.named("ship");
        assert_eq!(w.find("ship"), None);
        assert_eq!(w.defer(|w| w.named("ship")).unwrap(), ship);
        assert_ne!(w.named("rock"), ship);
        ship
    });
    assert_eq!(world.find("ship"), Some(ship));
    world.set_name(ship, "wreck");
    assert_ne!(Mode::Deferred.apply(&mut world, |w| w.named("ship")), ship);
}

/// ENT-23
#[test]
fn components_are_listed_by_id_with_their_names() {
    let mut world = world();
    world.component::<B>().name("Armour");
    let tag = world.named("Red");
    let entity = world
        .entity()
        .add_key(tag)
        .set(A(0))
        .set(B(0))
        .name("tank")
        .id();
    let components = world.components(entity).into_iter();
    let names: Vec<_> = components
        .map(|c| world.component_name(c).unwrap())
        .collect();
    assert_eq!(names, ["Identity", "Armour", "A", "Red"]);
}

/// ENT-23
#[test]
fn the_debug_form_shows_slot_generation_and_name() {
    let mut world = world();
    let entity = world.get_or_spawn_at(2000, |_, _| ());
    assert_eq!(format!("{:?}", world.edit(entity)), "2000v1");
    assert_eq!(
        format!("{:?}", world.edit(entity).name("tank")),
        "2000v1 \"tank\""
    );
}

/// ENT-23, ENT-25
#[test]
fn a_dying_entity_keeps_its_name_in_labels_and_errors() {
    let mut world = world();
    let entity = world.entity().name("tank").set(A(0)).id();
    world
        .component::<A>()
        .on_remove(|w: &mut World, e| -> Result {
            note(w.label(e));
            Err(Error::custom("stuck"))
        });
    world.destroy(entity);
    assert_eq!(log(), "tank");
    let error = sole(world.flush());
    assert!(error.to_string().contains("`tank`"), "{error}");
}
