//! Users' traits, `Singleton`, `With` and `Requires`.

use crate::support::*;

#[derive(Clone, Copy, Debug, Default)]
struct Follows;
impl Relationship for Follows {}

/// The two traits that bring `B` along with `A`.
const BRINGS: [fn(&mut World); 2] = [
    |w| _ = w.component::<A>().with::<B>(),
    |w| _ = w.component::<A>().requires::<B>(),
];

#[track_caller]
fn assert_trait_refused<R: std::fmt::Debug>(result: Result<R, Errors>) {
    let error = sole(result);
    assert!(
        matches!(error.kind(), ErrorKind::TraitRefused(_)),
        "{error}"
    );
}

/// CMP-31, CMP-32
#[test]
fn a_users_trait_configures_the_component_that_it_lands_on() {
    #[derive(Default)]
    struct Audited;
    in_each_mode(|world, mode| {
        world
            .component::<Audited>()
            .on_add(|w: &mut World, component: Entity| {
                w.component_by_key(component)
                    .on(Hook::Set, |_: &mut World, _| note("audit"));
            });
        mode.apply(world, |w| {
            _ = w.component::<A>().add::<Audited>().add::<Audited>()
        });
        mode.apply(world, |w| w.spawn_with((A(1), B(2))));
        assert_eq!(log(), "audit");
    });
}

/// CMP-31, CMP-32
#[test]
fn a_users_guard_refuses_a_trait_or_a_write() {
    #[derive(Default)]
    struct Permanent;
    let refusal = |why: &str| ErrorKind::Custom(why.into());
    in_each_mode(|world, mode| {
        (world.component::<Permanent>())
            .guard::<Permanent>(|w, write| match w.usage_count(write.entity) {
                0 => Ok(()),
                _ => Err(Error::custom("late")),
            })
            .on_add(|w: &mut World, component: Entity| {
                w.component_by_key(component)
                    .guard::<Permanent>(|_, write| match write.kind {
                        WriteKind::Remove => Err(Error::custom("stays")),
                        _ => Ok(()),
                    });
            });
        let a = world.component::<A>().add::<Permanent>().id();
        let entity = world.spawn_with((A(1), B(2)));
        let b = world.component::<B>().id();
        mode.refuse(world, refusal("late"), |w| w.add::<Permanent>(b));
        assert!(world.has::<Permanent>(a) && !world.has::<Permanent>(b));

        let error = mode.refuse(world, refusal("stays"), |w| {
            w.edit(entity).remove::<A>().remove::<B>();
        });
        assert_eq!(
            (error.entity(), error.component()),
            (Some(entity), Some("A"))
        );
        assert_eq!(world.components(entity), [a]);
        mode.apply(world, |w| w.destroy(entity));
        assert!(!world.is_alive(entity));
    });
}

/// CMP-32
#[test]
fn repeating_a_trait_does_nothing_even_once_the_component_is_in_use() {
    in_each_mode(|world, mode| {
        let declare = |w: &mut World| {
            w.component::<A>().with::<B>().requires::<u8>();
            w.component::<B>().implements::<dyn Send>(|it| it, |it| it);
            w.component::<C>().singleton();
        };
        mode.apply(world, declare);
        world.spawn_with((A(1),));
        world.set_global(C(3));
        note_hooks::<C>(world);
        note_hooks::<With>(world);
        note_hooks::<Implements>(world);
        mode.apply(world, declare);
        assert_eq!((log().as_str(), world.global()), ("", Some(&C(3))));
    });
}

/// CMP-34
#[test]
fn a_singleton_is_on_its_own_entity_only() {
    let gives: [fn(&mut World, Entity); 5] = [
        |w, e| w.add::<A>(e),
        |w, e| w.add_key(e, Key::of::<A>()),
        |w, e| w.set(e, A(1)),
        |w, e| w.patch(e, |_: &mut A| ()),
        |w, e| _ = w.ensure(e, |_: &mut A| ()),
    ];
    in_each_mode(|world, mode| {
        note_all::<A>(world);
        mode.apply(world, |w| _ = w.component::<A>().singleton());
        assert_eq!(
            (log().as_str(), world.global()),
            ("add A(0), enter A(0)", Some(&A(0)))
        );
        let entity = world.spawn();
        for give in gives {
            let error = mode.refuse(world, ErrorKind::Singleton, |w| give(w, entity));
            assert_eq!(
                (error.entity(), error.component()),
                (Some(entity), Some("A"))
            );
        }
        assert_eq!((log().as_str(), world.is_bare(entity)), ("", true));
        mode.apply(world, |w| w.set_global(A(2)));
        assert_eq!(world.global(), Some(&A(2)));
    });
}

/// CMP-18, CMP-34
#[test]
fn a_refused_ensure_points_at_its_caller() {
    in_each_mode(|world, mode| {
        world.component::<A>().singleton();
        let entity = world.spawn();
        let error = mode.refuse(world, ErrorKind::Singleton, |w| {
            w.ensure(entity, |_: &mut A| ())
        });
        assert_eq!(error.location().unwrap().file(), file!());
    });
}

/// CMP-32, CMP-35
#[test]
fn singleton_is_refused_for_a_component_in_use() {
    let uses: [fn(&mut World); 2] = [|w| _ = w.spawn_with((A(1),)), |w| w.set_global(A(1))];
    for first_use in uses {
        in_each_mode(|world, mode| {
            let error = mode.refuse(world, ErrorKind::InUse, |w| {
                first_use(w);
                w.component::<A>().singleton();
            });
            let id = world.component::<A>().id();
            assert_eq!(error.entity(), Some(id));
            assert!(!world.has::<Singleton>(id));
            world.spawn_with((A(2),));
            assert_eq!(world.usage_count(id), 2);
        });
    }
}

/// CMP-35
#[test]
fn a_refused_trait_names_the_type_that_it_was_meant_for() {
    let mut world = world();
    world.spawn_with((Unique(1),));
    world.component::<Unique>().with::<B>();
    let error = sole(world.flush());
    assert!(error.to_string().contains("Unique"), "{error}");
}

/// CMP-3, CMP-32, CMP-34
#[test]
fn singleton_needs_a_default() {
    in_each_mode(|world, mode| {
        let id = world.component::<Unique>().id();
        let error = mode.refuse(world, ErrorKind::NoDefault, |w| w.add::<Singleton>(id));
        assert_eq!(error.component(), Some("Unique"));
        assert!(world.is_bare(id));
    });
}

/// CMP-42, CMP-43
#[test]
fn what_is_brought_is_added_where_it_is_missing() {
    for declare in BRINGS {
        in_each_mode(|world, mode| {
            mode.apply(world, declare);
            world.component::<B>().with::<C>();
            world.component::<C>().with::<A>();
            let bare = mode.apply(world, |w| w.spawn_with((A(1),)));
            assert_eq!(
                (world.get(bare), world.get(bare)),
                (Some(&A(1)), Some(&B(0)))
            );
            assert!(world.has::<C>(bare));
            let stocked = mode.apply(world, |w| w.spawn_with((B(2), A(1))));
            assert_eq!(world.get(stocked), Some(&B(2)));
        });
    }
}

/// CMP-42
#[test]
fn with_leaves_what_it_brought() {
    in_each_mode(|world, mode| {
        world.component::<A>().with::<B>();
        let entity = mode.apply(world, |w| w.entity().add::<A>().remove::<A>().id());
        assert!(world.has::<B>(entity) && !world.is_brought_on(entity, Key::of::<B>()));
    });
}

/// CMP-42
#[test]
fn a_relationship_brings_another_with_the_same_targets() {
    for many in [false, true] {
        in_each_mode(|world, mode| {
            let (likes, follows) = (
                world.relationship::<Likes>().id(),
                world.relationship::<Follows>().id(),
            );
            if many {
                world.add::<MultiTarget>(likes);
                world.add::<MultiTarget>(follows);
            }
            world.relationship::<Likes>().with::<Follows>();
            let [fan, one, two] = [(); 3].map(|()| world.spawn());
            mode.apply(world, |w| {
                [one, two].map(|idol| w.add_target::<Likes>(fan, idol))
            });
            let expected: Vec<_> = world.targets::<Likes>(fan).collect();
            assert_eq!(expected.len(), if many { 2 } else { 1 });
            mode.apply(world, |w| w.remove::<Likes>(fan));
            assert!(world.targets::<Follows>(fan).eq(expected));
        });
    }
}

/// CMP-32, CMP-42, CMP-43
#[test]
fn bringing_must_be_declared_before_use() {
    for declare in BRINGS {
        in_each_mode(|world, mode| {
            world.spawn_with((A(1),));
            mode.refuse(world, ErrorKind::InUse, declare);
            let id = world.component::<A>().id();
            let entity = world.spawn_with((A(2),));
            assert!(world.is_bare(id) && !world.has::<B>(entity));
        });
    }
}

/// CMP-42, CMP-43
#[test]
fn bringing_cannot_be_undone() {
    in_each_mode(|world, mode| {
        let a = world.component::<A>().with::<B>().requires::<C>().id();
        let (b, c) = (world.component::<B>().id(), world.component::<C>().id());
        assert_trait_refused(mode.attempt(world, |w| w.remove::<With>(a)));
        assert_trait_refused(mode.attempt(world, |w| w.remove_target::<With>(a, b)));
        assert_trait_refused(mode.attempt(world, |w| w.remove::<Requires>(a)));
        assert_trait_refused(mode.attempt(world, |w| w.remove_target::<Requires>(a, c)));
        let entity = world.spawn_with((A(1),));
        assert_eq!(world.components(entity), [a, b, c]);
    });
}

/// CMP-32, CMP-42, CMP-43
#[test]
fn the_two_sides_must_be_of_a_fitting_kind() {
    in_each_mode(|world, mode| {
        let likes = world.relationship::<Likes>().id();
        world.relationship::<Follows>();
        assert_trait_refused(mode.attempt(world, |w| w.component::<A>().with::<Likes>().id()));
        assert_trait_refused(mode.attempt(world, |w| w.component::<Likes>().with::<A>().id()));
        assert_trait_refused(
            mode.attempt(world, |w| w.component::<Likes>().requires::<Follows>().id()),
        );
        let a = world.component::<A>().id();
        assert!(world.is_bare(a) && world.is_bare(likes));
    });
}

/// CMP-43
#[test]
fn requires_takes_away_what_nothing_else_brings() {
    let others: [fn(&mut World); 2] = [
        |w| _ = w.component::<C>().with::<B>(),
        |w| _ = w.component::<C>().requires::<B>(),
    ];
    for declare_other in others {
        in_each_mode(|world, mode| {
            world.component::<A>().requires::<B>();
            world.component::<B>().requires::<u8>();
            declare_other(world);
            let (alone, shared) = (world.spawn_with((A(1),)), world.spawn_with((A(1), C(3))));
            mode.apply(world, |w| [alone, shared].map(|e| w.remove::<A>(e)));
            assert!(world.is_bare(alone));
            assert!(world.has::<B>(shared) && world.is_brought_on(shared, Key::of::<B>()));
        });
    }
}

/// CMP-43, ENT-24
#[test]
fn requires_leaves_destruction_its_own_order() {
    in_each_mode(|world, mode| {
        world.component::<A>().requires::<B>();
        let entity = world.spawn_with((A(1),));
        note_removals::<A>(world);
        note_removals::<B>(world);
        mode.apply(world, |w| w.destroy(entity));
        assert_eq!(log(), "A(1), B(0)");
    });
}
