//! Destroying a component entity or a tag.

use crate::support::*;

/// Runs a case for a type and for a tag, each with this policy and two carriers.
fn with_carriers(policy: Option<OnDelete>, case: impl Fn(&mut World, Mode, Entity, [Entity; 2])) {
    let keys: [fn(&mut World) -> Entity; 2] = [
        |w| w.component::<A>().defaultable().name("Key").id(),
        |w| w.named("Key"),
    ];
    for make_key in keys {
        in_each_mode(|world, mode| {
            let key = make_key(world);
            let carriers = [1, 2].map(|n| world.entity().set(B(n)).add_key(key).id());
            let lost = |b: &B| note(format!("{b:?} lost it"));
            let component = world.component_by_key(key).on_remove(lost);
            if let Some(policy) = policy {
                component.on_delete(policy);
            }
            case(world, mode, key, carriers);
        });
    }
}

/// CMP-44, ENT-24
#[test]
fn by_default_a_key_in_use_cannot_be_destroyed() {
    for policy in [None, Some(OnDelete::Refuse)] {
        with_carriers(policy, |world, mode, key, carriers| {
            let error = mode.refuse(world, ErrorKind::InUse, |w| w.destroy(key));
            assert_eq!(
                (error.entity(), error.component()),
                (Some(key), Some("Key"))
            );
            assert!(world.is_alive(key) && !world.is_marked_for_destruction(key));
            assert_eq!((log().as_str(), world.usage_count(key)), ("", 2));
            mode.apply(world, |w| {
                for carrier in carriers {
                    w.remove_key(carrier, key);
                }
                w.destroy(key);
            });
            assert!(!world.is_alive(key));
        });
    }
}

/// CMP-44
#[test]
fn remove_strips_each_carrier() {
    with_carriers(Some(OnDelete::Remove), |world, mode, key, carriers| {
        let query = world.query("").with(has::<B>()).without(key).build();
        mode.apply(world, |w| w.destroy(key));
        assert_eq!(log(), "B(1) lost it, B(2) lost it");
        assert!(query.iter(world).eq(carriers) && !world.is_alive(key));
        assert_eq!(
            carriers.map(|carrier| world.components(carrier).len()),
            [1, 1]
        );
    });
}

/// CMP-44
#[test]
fn delete_destroys_each_carrier_with_its_cascade() {
    with_carriers(Some(OnDelete::Delete), |world, mode, key, [one, two]| {
        let child = world.spawn_child(two, (C(0),));
        world.set_parent(two, one);
        mode.apply(world, |w| w.destroy(key));
        assert_eq!(log(), "B(1) lost it, B(2) lost it");
        assert!([key, one, two, child].iter().all(|&e| !world.is_alive(e)));
    });
}

/// CMP-44
#[test]
fn a_hook_cannot_keep_a_dying_tag_in_use() {
    for policy in [OnDelete::Remove, OnDelete::Delete] {
        in_each_mode(|world, mode| {
            let (tag, bystander) = (world.spawn(), world.spawn());
            world.entity().add_key(tag);
            (world.component_by_key(tag).on_delete(policy))
                .on_remove(move |w: &mut World, _| w.add_key(bystander, tag));
            let error = sole(mode.attempt(world, |w| w.destroy(tag)));
            assert!(matches!(error.kind(), ErrorKind::NotFound(_)), "{error}");
            assert!(!world.is_alive(tag) && world.is_bare(bystander));
        });
    }
}

/// CMP-44
#[test]
fn a_cascade_spares_a_key_in_use_and_says_so() {
    with_carriers(None, |world, mode, key, _| {
        let parent = world.entity().add_child(key).id();
        mode.refuse(world, ErrorKind::InUse, |w| w.destroy(parent));
        assert!(!world.is_alive(parent) && world.is_alive(key));
        assert_eq!(world.parent(key), None);
    });
}

/// CMP-44
#[test]
fn carrying_itself_does_not_count() {
    for policy in [OnDelete::Refuse, OnDelete::Remove, OnDelete::Delete] {
        in_each_mode(|world, mode| {
            let id = world.component::<A>().singleton().on_delete(policy).id();
            note_removals::<A>(world);
            mode.apply(world, |w| w.destroy(id));
            assert_eq!((log().as_str(), world.global::<A>()), ("A(0)", None));
        });
    }
}

/// CMP-45
#[test]
fn the_next_use_registers_the_type_anew() {
    in_each_mode(|world, mode| {
        world.set_exclusive::<(A, B)>();
        let old = world
            .component::<A>()
            .with::<C>()
            .on_delete(OnDelete::Delete)
            .id();
        note_hooks::<A>(world);
        let entity = world.spawn_with((B(2),));
        mode.apply(world, |w| {
            w.destroy(old);
            w.set(entity, A(1));
        });
        let new = world.component_entity(Key::of::<A>()).unwrap();
        assert!(new != old && world.is_alive(new) && world.is_bare(new));
        assert_eq!(
            (world.get(entity), world.get(entity)),
            (Some(&A(1)), Some(&B(2)))
        );
        assert_eq!((log().as_str(), world.has::<C>(entity)), ("", false));
        assert_eq!(kind(world.try_destroy(new)), ErrorKind::InUse);
    });
}

/// CMP-45
#[test]
fn a_built_in_component_cannot_be_destroyed() {
    in_each_mode(|world, mode| {
        let built_ins: Vec<_> = world
            .entities()
            .filter(|&e| world.is_component(e))
            .collect();
        assert!(built_ins.contains(&world.component::<ChildOf>().id()));
        for id in built_ins {
            world.component_by_key(id).on_delete(OnDelete::Remove);
            let error = mode.refuse(world, ErrorKind::Builtin, |w| w.destroy(id));
            assert_eq!(error.component(), world.component_name(id).as_deref());
            assert!(world.is_alive(id));
        }
    });
}
