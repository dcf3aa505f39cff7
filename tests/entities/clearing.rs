//! `clear_all` and `clear_entities`.

use std::time::Duration;

use crate::support::*;

fn counting_module(_: &mut World) {
    note("init");
}

type Clear = fn(&mut World) -> Result<(), Errors>;

const CLEARS: [Clear; 3] = [
    |world| {
        world.clear_entities();
        world.flush()
    },
    World::clear_all,
    World::dispose,
];

/// ENT-29, ENT-31, MOD-12
#[test]
fn children_go_before_parents_and_carriers_before_keys() {
    for clear in CLEARS {
        let mut world = world();
        let tag = world.spawn_with((A(4),));
        let root = world.entity().set(A(3)).add_key(tag).id();
        let child = world.spawn_child(root, (A(2),));
        world.spawn_child(child, (A(1),));
        note_removals::<A>(&mut world);
        clear(&mut world).unwrap();
        assert_eq!(log(), "A(1), A(2), A(3), A(4)");
    }
}

/// ENT-29, ENT-31, MOD-12
#[test]
fn a_tag_with_a_parent_goes_after_its_carriers_and_before_the_parent() {
    for clear in CLEARS {
        let mut world = world();
        let teams = world.spawn_with((A(3),));
        let red = world.spawn_child(teams, (A(2),));
        world.entity().set(A(1)).add_key(red);
        note_removals::<A>(&mut world);
        clear(&mut world).unwrap();
        assert_eq!(log(), "A(1), A(2), A(3)");
    }
}

/// ENT-29, ENT-31, MOD-12
#[test]
fn tags_that_carry_each_other_are_cleared() {
    for clear in CLEARS {
        let mut world = world();
        let (one, two) = (world.spawn(), world.spawn());
        world.add_key(one, two);
        world.add_key(two, one);
        clear(&mut world).unwrap();
        assert!(!world.is_alive(one) && !world.is_alive(two));
    }
}

/// ENT-29
#[test]
fn clear_all_takes_the_normal_path() {
    let mut world = world();
    world.spawn_with((A(1),));
    world.set_global(B(3));
    world.system("Tagged").tag(B(2)).run(|_| note("ran"));
    note_all::<A>(&mut world);
    note_removals::<B>(&mut world);
    log();
    world.clear_all().unwrap();
    frame(&mut world);
    assert_eq!(log(), "exit A(1), remove A(1), B(2), B(3)");
}

/// The slots, names and components of everything, and what each pool hands out next.
fn describe(world: &World) -> String {
    let entities = world.entities().map(|e| {
        let components: Vec<_> = world.components(e).into_iter().map(Entity::slot).collect();
        (e.slot(), world.name(e), world.component_name(e), components)
    });
    let next = ["component", "module", "entity"].map(|pool| world.peek_next_slot(pool));
    format!(
        "{:?} {next:?} {}",
        entities.collect::<Vec<_>>(),
        world.frame()
    )
}

/// ENT-30
#[test]
fn a_cleared_world_is_like_a_new_one() {
    let pools = [
        IdPool::bounded("component", 1, 49),
        IdPool::unbounded("entity", 50).reuse_wait_frames(3),
    ];
    let options = WorldOptions::default().pools(pools);
    let mut world = World::with_options(options.clone()).unwrap();
    note_all::<A>(&mut world);
    world.set_exclusive::<(A, B)>();
    world.component::<B>().with::<C>();
    world.component::<C>().singleton();
    world.relationship::<Likes>().add::<MultiTarget>();
    world.module(counting_module);
    world.add_phase("Late");
    world.set_first_slot(7000).unwrap();
    world.entity().name("ship").set(A(1));
    frame(&mut world);
    let old: Vec<_> = world.entities().collect();

    world.clear_all().unwrap();
    assert!(old.iter().all(|&entity| !world.is_alive(entity)));
    assert_eq!(
        describe(&world),
        describe(&World::with_options(options).unwrap())
    );
    assert_eq!((world.find("ship"), world.find("Late")), (None, None));

    log();
    world.module(counting_module);
    let parent = world.spawn_with((A(1), B(2)));
    assert_eq!(world.components(parent).len(), 2);
    let child = world.spawn_child(parent, (C(3),));
    world.relate(child, Likes, parent);
    world.destroy(parent);
    assert_eq!((log().as_str(), world.is_alive(child)), ("init", false));
    assert_works(&mut world);
}

/// ENT-30
#[test]
fn a_cleared_world_forgets_what_kind_each_type_was() {
    let mut world = world();
    world
        .component::<Likes>()
        .implements::<dyn Send>(|it| it, |it| it);
    world.clear_all().unwrap();
    let entity = world.spawn();
    world.try_relate(entity, Likes, entity).unwrap();
    assert!(!world.has_dyn::<dyn Send>(entity));
}

/// ENT-29
#[test]
fn clear_all_needs_the_world_at_rest() {
    let mut world = world();
    let entity = world.spawn();
    let deferred = world.defer(World::clear_all).unwrap();
    assert_eq!(sole(deferred).kind(), &ErrorKind::Deferred);
    world.begin_frame(Duration::ZERO).unwrap();
    assert_eq!(sole(world.clear_all()).kind(), &ErrorKind::InFrame);
    world.end_frame().unwrap();
    assert!(world.is_alive(entity));
}

/// ENT-31
#[test]
fn a_level_reset_spares_the_set_up_even_under_a_doomed_parent() {
    in_each_mode(|world, mode| {
        let (level, tag) = (world.spawn(), world.spawn());
        let set_up = |w: &mut World| {
            [
                w.component::<A>().id(),
                w.module(counting_module),
                w.query("").with(false).build().entity(),
                w.system("").run(|_| note("ran")).id().entity(),
                w.add_phase("Late"),
            ]
        };
        let spared = world.scope(level, set_up).unwrap();
        world.add_key(spared[3], tag);
        world.set_global(B(1));
        let under_module = world.spawn_child(spared[1], (A(1),));
        mode.apply(world, World::clear_entities);
        assert!(spared.iter().all(|&entity| world.is_alive(entity)));
        assert!(
            [level, tag, under_module]
                .iter()
                .all(|&entity| !world.is_alive(entity))
        );
        assert_eq!(world.global(), Some(&B(1)));
        frame(world);
        assert_eq!(log(), "init, ran");
    });
}

/// ENT-31
#[test]
fn a_level_reset_in_a_system_takes_its_place_in_the_queue() {
    let mut world = world();
    world.spawn_with((A(1),));
    world.system("Reset").run(|w| {
        w.spawn_with((A(2),));
        w.clear_entities();
        w.spawn_with((A(3),));
    });
    (world
        .system("Later")
        .each(|a: &A| note(format!("each {a:?}"))))
    .exit(|a: &A| note(format!("exit {a:?}")));
    frame(&mut world);
    assert_eq!(log(), "exit A(1), exit A(2), each A(3)");

    world.begin_frame(Duration::ZERO).unwrap();
    world.clear_entities();
    assert_eq!(world.usage_count(Key::of::<A>()), 0);
    world.end_frame().unwrap();
}
