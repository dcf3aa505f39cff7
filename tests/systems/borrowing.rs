//! Which uses of a value a running callback allows, and which it refuses.

use bevy_vecs::vecs::{
    ChildOf, Cloned, Down, Dyn, DynMut, Entity, ErrorKind, Filter, IsA, MultiTarget, Parent, Query,
    Target, Targets, World, has,
};

use crate::support::*;

trait Counter {}

impl Counter for Num {}

/// A world in which `Num` is inheritable and a `Counter`, and `Link` has many targets.
fn rich_world() -> Box<World> {
    let mut world = new_world();
    world
        .component::<Num>()
        .inheritable()
        .implements::<dyn Counter>(|it| it, |it| it);
    world.relationship::<Link>().add::<MultiTarget>();
    world
}

fn tagged() -> Filter {
    Filter::new(has::<Tag>())
}

/// EXE-34
#[test]
fn holding_one_value_leaves_all_others_of_its_type_free() {
    let mut world = new_world();
    let all = world.query("All").with(has::<Num>()).build();
    let parent = world.spawn_with((Num(1),));
    let stranger = world.spawn_with((Num(10),));
    let child = world.spawn_child(parent, (Num(100), Tag));
    world
        .system("S")
        .with(has::<Tag>())
        .each(move |world: &mut World, e, own: &mut Num| {
            own.0 += world.get::<Num>(stranger).unwrap().0;
            world.modify(stranger, |num: &mut Num| num.0 += 1);
            all.except(e).for_each(world, |num: &mut Num| num.0 *= 2);
            own.0 += 1;
        });
    world
        .system("Related")
        .each(|(own, parent): (&mut Num, Parent<&mut Num>)| {
            if let Some(parent) = parent.into_inner() {
                std::mem::swap(own, parent);
            }
        });
    frame(&mut world);
    assert_eq!(
        [parent, stranger, child].map(|e| num(&world, e)),
        [111, 22, 2].map(Some)
    );
}

/// EXE-34, EXE-35
#[test]
fn nested_passes_each_hold_only_the_value_that_they_visit() {
    let mut world = new_world();
    let all = world.query("All").with(has::<Num>()).build();
    let entities: Vec<_> = (0..130).map(|_| world.spawn_with((Num(0),))).collect();
    all.for_each(&mut world, |world: &mut World, a, outer: &mut Num| {
        all.except(a)
            .for_each(world, |world: &mut World, b: Entity, _: &mut Num| {
                let held = entities
                    .iter()
                    .filter(|&&e| e.slot().abs_diff(b.slot()) < 2 || e == a);
                for &e in held {
                    assert_eq!(world.try_get::<Num>(e).is_err(), e == a || e == b);
                }
                outer.0 += 1;
            });
    });
    assert!(entities.iter().all(|&e| num(&world, e) == Some(129)));
}

/// A use of the `Num` of the entity, which also has a `Tag`, a child and an heir.
type Use = fn(&mut World, Entity);

const READS: &[Use] = &[
    |w, e| _ = w.get::<Num>(e),
    |w, e| _ = w.get_dyn::<dyn Counter>(e),
    |w, e| _ = w.get::<Num>(w.sources::<IsA>(e).next().unwrap()),
    |w, _| tagged().for_each(w, |_: &Num| {}),
    |w, _| tagged().for_each(w, |_: Option<&Num>| {}),
    |w, _| tagged().for_each(w, |_: Cloned<Num>| {}),
    |w, _| tagged().for_each(w, |_: Dyn<dyn Counter>| {}),
    |w, _| Filter::new(has::<IsA>()).for_each(w, |_: &Num| {}),
    |w, _| Filter::new(has::<IsA>()).for_each(w, |_: &mut Num| {}),
    |w, _| Filter::new(true).for_each(w, |_: Parent<&Num>| {}),
    |w, _| Filter::new(true).for_each(w, |_: Targets<Link, &Num>| {}),
    |w, _| Filter::new(true).for_each(w, |_: Down<Link, &Num>| {}),
];

const WRITES: &[Use] = &[
    |w, e| _ = w.get_mut::<Num>(e),
    |w, e| _ = w.modify(e, |_: &mut Num| {}),
    |w, e| _ = w.modify_quietly(e, |_: &mut Num| {}),
    |w, e| _ = w.ensure(e, |_: &mut Num| {}),
    |w, _| tagged().for_each(w, |_: &mut Num| {}),
    |w, _| tagged().for_each(w, |_: Option<&mut Num>| {}),
    |w, _| tagged().for_each(w, |_: DynMut<dyn Counter>| {}),
    |w, _| Filter::new(true).for_each(w, |_: Parent<&mut Num>| {}),
    |w, _| Filter::new(true).for_each(w, |_: Targets<Link, &mut Num>| {}),
    |w, _| Filter::new(true).for_each(w, |_: Down<Link, &mut Num>| {}),
];

/// Defines a system named `S` that holds the entity's `Num` while it makes the use.
type Holder = fn(&mut World, Entity, Use);

macro_rules! holder {
    ($callback:ident, $predicate:expr, $held:ty) => {
        |world, entity, using| {
            let system = world.system("S").with($predicate);
            system.$callback(move |w: &mut World, _: Entity, _: $held| using(w, entity));
        }
    };
}

const READERS: &[Holder] = &[
    holder!(each, has::<Tag>(), &Num),
    holder!(enter, has::<Tag>(), &Num),
    holder!(each, has::<Tag>(), Dyn<dyn Counter>),
    holder!(each, has::<IsA>(), &Num),
    holder!(each, has::<ChildOf>(), Parent<&Num>),
];

const WRITERS: &[Holder] = &[
    holder!(each, has::<Tag>(), &mut Num),
    holder!(each, has::<Tag>(), Option<&mut Num>),
    holder!(enter, has::<Tag>(), &mut Num),
    holder!(each, has::<Tag>(), DynMut<dyn Counter>),
    holder!(each, has::<ChildOf>(), Parent<&mut Num>),
    holder!(each, has::<ChildOf>(), Targets<Link, &mut Num>),
    holder!(each, has::<ChildOf>(), Down<Link, &mut Num>),
];

fn family() -> (Box<World>, Entity) {
    let mut world = rich_world();
    let entity = world.spawn();
    world.entity().add_target::<IsA>(entity);
    let child = world
        .entity()
        .child_of(entity)
        .add_target::<Link>(entity)
        .id();
    world
        .edit(entity)
        .set(Num(1))
        .add::<Tag>()
        .add_target::<Link>(child);
    (world, entity)
}

/// EXE-35
#[test]
fn a_second_reference_to_a_value_panics_if_either_can_write() {
    for (holders, uses) in [(WRITERS, READS), (WRITERS, WRITES), (READERS, WRITES)] {
        for (holder, &using) in holders
            .iter()
            .flat_map(|h| uses.iter().map(move |u| (h, u)))
        {
            let (mut world, entity) = family();
            holder(&mut world, entity, using);
            let message = panic_of(|| try_frame(&mut world));
            for part in [
                "already holds this value",
                "system `S`",
                "entity ",
                "component `Num`",
            ] {
                assert!(message.contains(part), "{message}");
            }
            assert_eq!(world.modify(entity, |num: &mut Num| num.0), Some(1));
        }
    }
}

/// EXE-35
#[test]
fn readers_share_a_value_and_a_copy_holds_nothing() {
    let copiers: &[Holder] = &[holder!(each, has::<Tag>(), Cloned<Num>)];
    for (holders, uses) in [(READERS, READS), (copiers, READS), (copiers, WRITES)] {
        for (holder, &using) in holders
            .iter()
            .flat_map(|h| uses.iter().map(move |u| (h, u)))
        {
            let (mut world, entity) = family();
            holder(&mut world, entity, using);
            world.system("Next").run(says("next"));
            assert_eq!(frame(&mut world), "next");
        }
    }
}

/// EXE-35
#[test]
fn the_try_forms_return_the_refusal() {
    for holder in WRITERS {
        let (mut world, entity) = family();
        holder(&mut world, entity, |world, e| {
            for error in [
                world.try_get::<Num>(e).unwrap_err(),
                world.try_get_dyn::<dyn Counter>(e).err().unwrap(),
                world.try_get_mut::<Num>(e).unwrap_err(),
                world.try_modify(e, |_: &mut Num| {}).unwrap_err(),
                world.try_ensure(e, |_: &mut Num| {}).unwrap_err(),
                only_error(tagged().try_for_each(world, |_: Option<&Num>| log("visited"))),
            ] {
                let named = (error.system(), error.entity(), error.component());
                assert_eq!(error.kind(), &ErrorKind::Borrowed);
                assert_eq!(named, (Some("S"), Some(e), Some("Num")));
            }
            log(world.has::<Num>(e));
        });
        assert_eq!(frame(&mut world), "true");
    }
}

/// EXE-35
#[test]
fn one_list_cannot_reach_a_value_twice_if_either_can_write() {
    let passes: [fn(&mut World); 7] = [
        |w| tagged().for_each(w, |_: (&mut Num, Target<Link, &Num>)| log("aliased")),
        |w| tagged().for_each(w, |_: (Targets<Link, &mut Num>, &Num)| log("aliased")),
        |w| tagged().for_each(w, |_: (&Num, Down<Link, &mut Num>)| log("aliased")),
        |w| tagged().for_each(w, |_: (&Num, DynMut<dyn Counter>)| log("aliased")),
        |w| tagged().for_each(w, |_: (Dyn<dyn Counter>, Option<&mut Num>)| log("aliased")),
        |w| {
            tagged().for_each(w, |_: (Target<Link, &mut Num>, Targets<Link, &Num>)| {
                log("aliased")
            })
        },
        |w| {
            tagged().for_each(w, |_: (&Num, Target<Link, Target<Link, &mut Num>>)| {
                log("aliased")
            })
        },
    ];
    for pass in passes {
        let mut world = rich_world();
        let entity = world.spawn_with((Num(1), Tag));
        world.add_target::<Link>(entity, entity);
        assert!(panic_of(|| pass(&mut world)).contains("already holds this value"));
        assert_eq!(logged(), "");
        assert_usable(&mut world);
    }
}

/// EXE-35, QRY-28
#[test]
fn naming_a_component_twice_is_refused_however_it_is_nested() {
    let mut world = new_world();
    world.spawn_with((Num(1), Tag));
    for result in [
        tagged().try_for_each(&mut world, |_: (&mut Num, &mut Num)| log("aliased")),
        tagged().try_for_each(&mut world, |_: (&Num, Option<(&Tag, &mut Num)>)| {
            log("aliased")
        }),
        tagged().try_for_each(&mut world, |_: ((&mut Num,), ((&Num,),))| log("aliased")),
    ] {
        assert!(matches!(only_kind(result), ErrorKind::InvalidQuery(_)));
    }
    assert_eq!(logged(), "");
}

/// EXE-34, EXE-35
#[test]
fn heirs_that_write_one_shared_value_each_hold_their_own_copy() {
    let mut world = rich_world();
    let template = world.spawn_with((Num(1),));
    let [a, b] = [(); 2].map(|()| world.entity().add_target::<IsA>(template).id());
    world.edit(a).add::<Tag>().add_target::<Link>(b);
    type Three<'a> = (&'a mut Num, Target<Link, &'a mut Num>, Target<IsA, &'a Num>);
    tagged().for_each(
        &mut world,
        |world: &mut World, e, (own, sibling, shared): Three| {
            own.0 += 10;
            sibling.into_inner().unwrap().0 += 20;
            assert_eq!(*shared, Some(&Num(1)));
            assert!(world.try_get_mut::<Num>(e).is_err() && world.try_get_mut::<Num>(b).is_err());
        },
    );
    assert_eq!(
        [template, a, b].map(|e| num(&world, e)),
        [1, 11, 21].map(Some)
    );
}

/// EXE-35
#[test]
fn a_hook_cannot_edit_the_value_that_it_holds() {
    for using in WRITES {
        let (mut world, entity) = family();
        world
            .component::<Num>()
            .on_set(|world: &mut World, e, _: &Num| using(world, e));
        assert!(panic_of(|| world.set(entity, Num(2))).contains("already holds this value"));
        assert_eq!(num(&world, entity), Some(2));
    }
}

/// EXE-35
#[test]
fn a_hook_cannot_patch_the_value_that_it_holds() {
    let mut world = new_world();
    world
        .component::<Num>()
        .on_add(|world: &mut World, e, held: &Num| {
            let error = world.try_patch(e, |num: &mut Num| num.0 = 9).unwrap_err();
            assert_eq!((error.kind(), held), (&ErrorKind::Borrowed, &Num(1)));
            log("refused");
        });
    world.spawn_with((Num(1),));
    assert_eq!(logged(), "refused");
}

/// EXE-34, EXE-35
#[test]
fn an_ordered_query_can_be_visited_while_one_of_its_keys_is_held() {
    let mut world = new_world();
    let sorted: Query = world
        .query("Sorted")
        .order_by(|a: &Num, b: &Num| b.0.cmp(&a.0))
        .build();
    world.spawn_with((Num(1),));
    world.spawn_with((Num(2), Tag));
    world.spawn_with((Num(3),));
    let system = world.system("S").with(has::<Tag>());
    system.each(move |world: &mut World, e, _: &mut Num| {
        sorted.except(e).for_each(world, shows("saw"));
    });
    assert_eq!(frame(&mut world), "saw 3, saw 1");
}
