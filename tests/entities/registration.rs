//! How a type becomes a component, and the ways to name one.

use bevy_transform::components::Transform;

use crate::support::*;

/// CMP-1
#[test]
fn a_type_has_one_component_entity_in_each_world() {
    in_each_mode(|world, mode| {
        let entity = world.spawn();
        let id = mode.apply(world, |w| {
            let id = w.component::<A>().on_add(|_: &A| note("add")).id();
            assert_eq!(w.component::<A>().id(), id);
            assert_eq!(w.component_entity(Key::id(id.slot())), Some(id));
            assert!(w.is_alive(id) && w.is_component(id));
            w.add::<A>(entity);
            id
        });
        assert_eq!((world.component::<A>().id(), log().as_str()), (id, "add"));

        let mut other = World::new();
        assert_eq!(other.component_entity(Key::of::<A>()), None);
        assert_eq!(other.component::<B>().id().slot(), id.slot());
    });
}

/// CMP-2
#[test]
fn an_id_can_be_chosen_once() {
    in_each_mode(|world, mode| {
        let id = mode.apply(world, |w| w.component_at::<A>(500).id());
        assert_eq!((id.slot(), world.component_at::<A>(500).id()), (500, id));

        let moved = ErrorKind::AlreadyRegistered(500);
        let error = mode.refuse(world, moved, |w| w.component_at::<A>(501).id());
        assert_eq!((error.component(), world.entity_at(501)), (Some("A"), None));

        let plain = world.spawn().slot();
        let refusals = [
            (500, ErrorKind::SlotTaken(500)),
            (plain, ErrorKind::SlotTaken(plain)),
            (0, ErrorKind::InvalidSlot(0)),
        ];
        for (slot, refusal) in refusals {
            assert_eq!(kind(world.try_component_at::<B>(slot)), refusal);
            let error = mode.refuse(world, refusal, |w| w.component_at::<B>(slot).name("b").id());
            assert_eq!(error.component(), Some("B"));
            assert_eq!(world.component_entity(Key::of::<B>()), None);
        }
        assert_eq!(world.component_at::<B>(501).id().slot(), 501);
    });
}

/// CMP-3
#[test]
fn any_type_is_a_component() {
    #[repr(align(128))]
    struct Aligned(u8);
    in_each_mode(|world, mode| {
        let values = (7_u8, (), String::from("s"), Aligned(3), Transform::IDENTITY);
        let entity = mode.apply(world, |w| w.spawn_with(values));
        assert_eq!(
            (world.get(entity), world.get(entity)),
            (Some(&7_u8), Some(&()))
        );
        assert_eq!(world.get::<String>(entity).unwrap(), "s");
        assert_eq!(world.get(entity), Some(&Transform::IDENTITY));
        let aligned = world.get::<Aligned>(entity).unwrap();
        assert!(std::ptr::from_ref(aligned).is_aligned() && aligned.0 == 3);
    });
}

/// CMP-3
#[test]
fn the_first_use_registers_but_a_read_does_not() {
    let uses: [fn(&mut World, Entity); 8] = [
        |w, e| w.add::<A>(e),
        |w, e| w.set(e, A(1)),
        |w, e| w.patch(e, |_: &mut A| ()),
        |w, e| w.ensure(e, |_: &mut A| ()).unwrap(),
        |w, _| drop(w.filter(has::<A>())),
        |w, _| _ = w.query("").with(not(has::<A>())).build(),
        |w, _| _ = w.system("").each(|_: Option<&A>| ()).build(),
        |w, _| _ = w.component::<B>().on_add(|_: &A| ()),
    ];
    for first_use in uses {
        in_each_mode(|world, mode| {
            let (entity, key) = (world.spawn(), Key::of::<A>());
            assert_eq!((world.get::<A>(entity), world.global::<A>()), (None, None));
            assert!(!world.has::<A>(entity) && world.usage_count(key) == 0);
            assert_eq!(world.component_entity(key), None);
            mode.apply(world, |w| first_use(w, entity));
            assert!(world.component_entity(key).is_some());
        });
    }
}

/// CMP-3
#[test]
fn a_missing_ability_is_an_error_that_names_the_type() {
    in_each_mode(|world, mode| {
        let entity = world.spawn();
        let error = mode.refuse(world, ErrorKind::NoDefault, |w| {
            w.add_key(entity, Key::of::<Unique>())
        });
        assert_eq!(
            (error.entity(), error.component()),
            (Some(entity), Some("Unique"))
        );
        assert!(world.is_bare(entity));

        world.set(entity, Unique(1));
        world.component::<Unique>().set(OnInstantiate::Inherit);
        let heir = world.entity().relate(IsA, entity).id();
        let error = mode.refuse(world, ErrorKind::NotCloneable, |w| {
            w.modified::<Unique>(heir)
        });
        assert_eq!(error.component(), Some("Unique"));
    });
}

/// CMP-4
#[test]
fn a_component_is_found_by_its_name() {
    in_each_mode(|world, mode| {
        let id = mode.apply(world, |w| w.component::<A>().name("Health").id());
        assert_eq!(world.try_find_component("Health").unwrap(), id);

        let unknown = kind(world.try_find_component("Mana"));
        assert!(matches!(unknown, ErrorKind::NotFound(what) if what.contains("Mana")));
        let ship = world.named("ship");
        let found = ["Health", "Mana", "ship"].map(|name| world.find_component(name));
        assert_eq!(found, [Some(id), None, None]);
        let error = world.try_find_component("ship").unwrap_err();
        assert_eq!(
            (error.kind(), error.entity()),
            (&ErrorKind::NotAComponent, Some(ship))
        );
        assert_eq!(world.find("Mana"), None);
    });
}

/// CMP-6
#[test]
fn type_id_and_entity_name_the_same_component() {
    in_each_mode(|world, mode| {
        let id = world.component::<A>().defaultable().id();
        note_hooks::<A>(world);
        let entity = world.spawn();
        for key in [Key::of::<A>(), Key::id(id.slot()), id.into()] {
            assert_eq!(world.component_by_key(key).id(), id);
            mode.apply(world, |w| w.add_key(entity, key));
            assert!(world.has::<A>(entity) && world.has_key(entity, key));
            assert!(world.filter(key).iter(world).eq([entity]));
            mode.apply(world, |w| w.modified_key(entity, key));
            mode.apply(world, |w| w.remove_key(entity, key));
            assert_eq!(log(), "add A(0), set A(0), remove A(0)");
        }
    });
}

/// CMP-6
#[test]
fn an_ordinary_entity_is_a_tag_with_its_own_hooks() {
    in_each_mode(|world, mode| {
        let [red, blue, tank] = [(); 3].map(|()| world.spawn());
        (world.component_by_key(red))
            .on_add(|_: &mut World, _| note("add"))
            .on_remove(|_: &mut World, _| note("remove"));
        let reds = world.query("").with(red).build();
        mode.apply(world, |w| [red, red, blue].map(|tag| w.add_key(tank, tag)));
        assert!(reds.iter(world).eq([tank]));
        mode.apply(world, |w| w.remove_key(tank, red));
        assert_eq!(
            (log().as_str(), world.components(tank)),
            ("add, remove", vec![blue])
        );
    });
}

/// CMP-6, ENT-2
#[test]
fn a_dead_tag_is_not_the_tag_that_reuses_its_slot() {
    in_each_mode(|world, mode| {
        let (old, tank) = (world.spawn(), world.spawn());
        world
            .component_by_key(old)
            .on_add(|_: &mut World, _| note("old hook"));
        world.destroy(old);
        world.flush().unwrap();
        let new = world.spawn();
        mode.apply(world, |w| w.add_key(tank, new));
        mode.apply(world, |w| w.remove_key(tank, old));
        let error = sole(mode.attempt(world, |w| w.add_key(tank, old)));
        assert!(error.to_string().contains(&old.to_string()), "{error}");
        assert!(world.has_key(tank, new) && !world.has_key(tank, old));
        assert_eq!(log(), "");
    });
}

/// CMP-7
#[test]
fn usage_counts_owners() {
    in_each_mode(|world, mode| {
        let count = |w: &World| w.usage_count(Key::of::<A>());
        world.component::<A>().inheritable();
        let [one, two] = mode.apply(world, |w| [1, 2].map(|n| w.spawn_with((A(n), A(n)))));
        let heir = world.entity().relate(IsA, one).id();
        assert!(world.has::<A>(heir));
        assert_eq!(count(world), 2);
        mode.apply(world, |w| w.remove::<A>(one));
        assert_eq!(count(world), 1);
        mode.apply(world, |w| w.destroy(two));
        assert_eq!(count(world), 0);
    });
}

/// CMP-3
#[test]
fn a_tuple_is_refused_as_a_component() {
    let uses: [fn(&mut World, Entity); 9] = [
        |w, e| w.set(e, (A(3), B(4))),
        |w, e| w.remove::<(A, B)>(e),
        |w, e| w.modified::<(A, B)>(e),
        |w, e| assert!(w.get_mut::<(A, B)>(e).is_none()),
        |w, e| assert!(!w.has::<(A, B)>(e)),
        |w, e| assert!(w.get::<(A, B)>(e).is_none()),
        |w, _| assert_eq!(Filter::new(has::<(A, B)>()).iter(w).count(), 0),
        |w, _| _ = w.query("").with(has::<(A, B)>()),
        |w, _| _ = w.system("").each(|_: &(A, B)| {}),
    ];
    for misuse in uses {
        in_each_mode(|world, mode| {
            let entity = world.spawn_with((A(1), B(2)));
            let error = mode.refuse(world, ErrorKind::TupleComponent, |w| misuse(w, entity));
            assert_eq!(error.component(), Some("(A, B)"));
            assert_eq!(world.components(entity).len(), 2);
            assert_eq!(world.get(entity), Some(&A(1)));
        });
    }
}
