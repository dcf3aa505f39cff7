//! `Implements`: components that answer for trait objects.

use std::fmt::Debug;

use crate::support::*;

trait Number: Debug {
    fn grow(&mut self);
}

impl Number for A {
    fn grow(&mut self) {
        self.0 += 1;
    }
}

impl Number for B {
    fn grow(&mut self) {
        self.0 += 10;
    }
}

/// `A` and `B` are each a `Number`, and so a `Debug`.
fn declare(world: &mut World) {
    world
        .component::<A>()
        .implements::<dyn Number>(|it| it, |it| it);
    world
        .interface::<dyn Number>()
        .extends::<dyn Debug>(|it| it, |it| it);
    world
        .component::<B>()
        .implements::<dyn Number>(|it| it, |it| it);
}

fn note_number_hooks(world: &mut World) {
    for hook in [Hook::Add, Hook::Set, Hook::Remove] {
        let noted = move |number: Dyn<dyn Number>| note(format!("{hook} dyn {:?}", number.0));
        world.interface::<dyn Number>().hook(hook, noted);
    }
}

/// CMP-36
#[test]
fn a_carrier_answers_for_each_interface_with_the_same_value() {
    in_each_mode(|world, mode| {
        let [a, b, bare] = mode.apply(world, |w| {
            declare(w);
            [w.spawn_with((A(1),)), w.spawn_with((B(2),)), w.spawn()]
        });
        assert!(world.has_dyn::<dyn Number>(a) && !world.has_dyn::<dyn Number>(bare));
        assert!(world.get_dyn::<dyn Number>(bare).is_none());
        let transitive = world.get_dyn::<dyn Debug>(a).unwrap();
        assert!(std::ptr::addr_eq(transitive, world.get::<A>(a).unwrap()));

        let filter = world.filter(has_dyn::<dyn Debug>());
        assert!(filter.iter(world).eq([a, b]));
        filter.for_each(world, |number: DynMut<dyn Number>| number.0.grow());
        filter.for_each(world, |shown: Dyn<dyn Debug>| {
            note(format!("{:?}", shown.0))
        });
        assert_eq!(
            (log().as_str(), world.get(b)),
            ("A(2), B(12)", Some(&B(12)))
        );

        mode.apply(world, |w| (w.remove::<A>(a), w.destroy(b)));
        assert!(world.is_bare(a) && filter.iter(world).next().is_none());
    });
}

/// CMP-37
#[test]
fn an_interface_cannot_be_written() {
    let writes: [fn(&mut World, Entity, Key); 3] = [
        |w, e, key| w.add_key(e, key),
        |w, e, key| w.remove_key(e, key),
        |w, e, key| w.modified_key(e, key),
    ];
    in_each_mode(|world, mode| {
        declare(world);
        let (carrier, bare) = (world.spawn_with((A(1),)), world.spawn());
        note_number_hooks(world);
        let keys = [
            Key::interface::<dyn Number>(),
            world.interface::<dyn Number>().id().into(),
        ];
        for write in writes {
            for (entity, key) in [(carrier, keys[0]), (carrier, keys[1]), (bare, keys[0])] {
                let error = mode.refuse(world, ErrorKind::Interface, |w| write(w, entity, key));
                assert_eq!(
                    (error.entity(), error.component()),
                    (Some(entity), Some("dyn Number"))
                );
            }
        }
        assert!(world.has_dyn::<dyn Number>(carrier) && world.is_bare(bare));
        assert_eq!(log(), "");
    });
}

/// CMP-38
#[test]
fn an_interfaces_hooks_nest_inside_the_components() {
    let ends: [fn(&mut World, Entity); 2] = [|w, e| w.remove::<A>(e), |w, e| w.destroy(e)];
    for end in ends {
        in_each_mode(|world, mode| {
            declare(world);
            note_hooks::<A>(world);
            note_number_hooks(world);
            let entity = mode.apply(world, |w| w.spawn_with((A(1),)));
            assert_eq!(
                log(),
                "add A(1), on_add dyn A(1), set A(1), on_set dyn A(1)"
            );
            mode.apply(world, |w| w.modify(entity, A::grow));
            assert_eq!(log(), "set A(2), on_set dyn A(2)");
            mode.apply(world, |w| end(w, entity));
            assert_eq!(log(), "on_remove dyn A(2), remove A(2)");
        });
    }
}

/// CMP-38
#[test]
fn an_interfaces_watchers_fire_with_the_components() {
    in_each_mode(|world, mode| {
        declare(world);
        let entity = world.spawn_with((C(0), A(1)));
        let watch = Watch::new().optional().on_remove();
        (world.query("").with(has::<C>()))
            .update_with(watch, |number: Dyn<dyn Number>| {
                note(format!("dyn {:?}", number.0))
            })
            .update_with(watch, |a: &A| note(format!("{a:?}")))
            .build();
        mode.apply(world, |w| w.set(entity, A(2)));
        assert_eq!(log(), "A(2), dyn A(2)");
        mode.apply(world, |w| w.remove::<A>(entity));
        assert_eq!(log(), "dyn A(2), A(2)");
    });
}

/// CMP-39
#[test]
fn a_second_implementer_removes_the_first_with_all_its_aliases() {
    in_each_mode(|world, mode| {
        declare(world);
        world
            .component::<A>()
            .implements::<dyn Send>(|it| it, |it| it);
        let entity = world.spawn_with((A(1),));
        note_removals::<A>(world);
        note_number_hooks(world);
        mode.apply(world, |w| w.add::<B>(entity));
        assert_eq!(log(), "on_remove dyn A(1), A(1), on_add dyn B(0)");
        assert!(!world.has::<A>(entity) && !world.has_dyn::<dyn Send>(entity));
        assert_eq!(
            format!("{:?}", world.get_dyn::<dyn Debug>(entity)),
            "Some(B(0))"
        );
    });
}

/// CMP-32, CMP-40
#[test]
fn a_cycle_of_interfaces_is_refused() {
    fn unused<From: ?Sized, To: ?Sized>(_: &mut From) -> &mut To {
        unreachable!("the cast should have been refused")
    }
    in_each_mode(|world, mode| {
        declare(world);
        let id = world.interface::<dyn Debug>().id();
        mode.refuse(world, ErrorKind::Cycle, |w| {
            w.interface::<dyn Debug>()
                .extends::<dyn Debug>(|it| it, |it| it);
        });
        mode.refuse(world, ErrorKind::Cycle, |w| {
            w.interface::<dyn Debug>()
                .extends::<dyn Number>(|_| &A(0), unused);
        });
        assert!(!world.has::<Implements>(id));
    });
}

/// CMP-32, CMP-40
#[test]
fn a_relationship_cannot_be_an_implementer() {
    in_each_mode(|world, mode| {
        let id = world.relationship::<Likes>().id();
        let error = sole(mode.attempt(world, |w| {
            w.component::<Likes>()
                .implements::<dyn Debug>(|it| it, |it| it);
        }));
        assert!(
            matches!(error.kind(), ErrorKind::TraitRefused(_)),
            "{error}"
        );
        assert!(!world.has::<Implements>(id));
    });
    let mut world = world();
    world
        .component::<Likes>()
        .implements::<dyn Debug>(|it| it, |it| it);
    let entity = world.spawn();
    let error = world.try_relate(entity, Likes, entity).unwrap_err();
    assert_eq!(
        (error.component(), world.is_bare(entity)),
        (Some("Likes"), true)
    );
}

/// CMP-41
#[test]
fn stored_values_keep_the_aliases_that_they_were_stored_with() {
    in_each_mode(|world, mode| {
        let before = world.spawn_with((A(1),));
        mode.apply(world, declare);
        let during = world.spawn_with((A(2),));
        let (a, number) = (
            world.component::<A>().id(),
            world.interface::<dyn Number>().id(),
        );
        mode.apply(world, |w| w.remove::<Implements>(number));
        let narrowed = world.spawn_with((A(3),));
        mode.apply(world, |w| w.remove::<Implements>(a));
        let after = world.spawn_with((A(4),));

        let all = [before, during, narrowed, after];
        assert_eq!(
            all.map(|e| world.has_dyn::<dyn Number>(e)),
            [false, true, true, false]
        );
        assert_eq!(
            all.map(|e| world.has_dyn::<dyn Debug>(e)),
            [false, true, false, false]
        );
        note_number_hooks(world);
        mode.apply(world, |w| all.map(|e| w.remove::<A>(e)));
        assert_eq!(log(), "on_remove dyn A(2), on_remove dyn A(3)");
        assert!(all.iter().all(|&e| world.is_bare(e)));
    });
}
