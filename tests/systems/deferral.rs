//! Immediate and deferred writes, and what reads see meanwhile.

use bevy_vecs::vecs::{Entity, ErrorKind, Filter, World, has, phase};

use crate::support::*;

fn hooked_world() -> Box<World> {
    let mut world = new_world();
    let component = world.component::<Num>().on_add(shows("add"));
    component.on_set(shows("set")).on_remove(shows("remove"));
    let query = world.query("Q").enter(shows("enter"));
    query.update(shows("update")).exit(shows("exit")).build();
    world
}

/// EXE-1
#[test]
fn an_immediate_write_is_complete_when_it_returns() {
    let mut world = hooked_world();
    let entity = world.spawn_with((Num(1),));
    assert_eq!(logged(), "add 1, enter 1, set 1");
    world.set(entity, Num(2));
    assert_eq!(logged(), "set 2, update 2");
    world.destroy(entity);
    assert_eq!(logged(), "exit 2, remove 2");
}

/// EXE-2
#[test]
fn the_world_is_deferred_in_each_kind_of_scope_and_in_the_drain() {
    let mut world = new_world();
    let report = |world: &mut World, _: Entity| log(world.is_deferred());
    world.component::<Num>().on_set(report);
    let entity = world.spawn_with((Num(1),));
    assert_eq!(logged(), "false");

    world.defer(|world| report(world, entity)).unwrap();
    world.defer(|world| world.set(entity, Num(2))).unwrap();
    Filter::new(has::<Num>()).for_each(&mut world, report);
    world.begin_defer();
    report(&mut world, entity);
    world.end_defer().unwrap();
    world.system("S").run(move |world| report(world, entity));
    assert_eq!(frame(&mut world), "true, true, true, true, true");
    assert!(!world.is_deferred());
}

/// EXE-3, EXE-6
#[test]
fn commands_are_applied_whole_in_order_and_never_cancel() {
    let mut world = hooked_world();
    world
        .query("Empty")
        .without(has::<Num>())
        .enter(notes("bare"))
        .build();
    world.relationship::<Link>().on_add(notes("linked"));
    logged();
    world.begin_defer();
    let entity = world.spawn();
    world.add::<Num>(entity);
    world.remove::<Num>(entity);
    world.ensure(entity, |num: &mut Num| num.0 = 1);
    world.ensure_target::<Link>(entity);
    world.patch(entity, |num: &mut Num| num.0 += 1);
    world.modified::<Num>(entity);
    world.set(entity, Num(3));
    world.destroy(entity);
    assert_eq!(logged(), "");
    world.end_defer().unwrap();
    assert_eq!(
        logged(),
        "bare, add 0, enter 0, exit 0, bare, remove 0, add 1, enter 1, set 1, bare, linked, \
         set 2, update 2, set 2, update 2, set 3, update 3, exit 3, remove 3"
    );
}

/// EXE-4, EXE-5
#[test]
fn only_the_outermost_scope_drains() {
    let mut world = new_world();
    let entity = world.spawn_with((Tag,));
    world.begin_defer();
    world.begin_defer();
    let query = world.query("Q").with(has::<Tag>()).id();
    world.defer(|world| world.set(entity, Num(1))).unwrap();
    Filter::new(has::<Tag>()).for_each(&mut world, |w: &mut World, e| w.set(e, Other(1)));
    world.flush().unwrap();
    world.end_defer().unwrap();
    assert!(!world.has::<Num>(entity) && !world.has::<Other>(entity) && !query.is_built(&world));
    world.end_defer().unwrap();
    assert!(world.has::<Num>(entity) && world.has::<Other>(entity) && query.is_built(&world));
    assert_eq!(only_kind(world.end_defer()), ErrorKind::NotDeferred);
    assert_usable(&mut world);
}

/// EXE-5
#[test]
fn waiting_queries_are_built_before_the_queue_is_drained() {
    let mut world = new_world();
    let entity = world.spawn_with((Num(1),));
    world.query("Early").enter(shows("early"));
    assert_eq!(logged(), "");
    world.flush().unwrap();
    assert_eq!(logged(), "early 1");

    world.begin_defer();
    world.remove::<Num>(entity);
    world
        .query("Late")
        .enter(shows("enter"))
        .exit(shows("exit"));
    world.end_defer().unwrap();
    assert_eq!(logged(), "enter 1, exit 1");
}

/// EXE-7, EXE-8
#[test]
fn a_hooks_write_is_nested_when_immediate_and_goes_last_in_a_drain() {
    for (deferred, expected) in [
        (false, "other, hook, second"),
        (true, "hook, second, other"),
    ] {
        let mut world = new_world();
        world.component::<Other>().on_add(notes("other"));
        world.component::<Tag>().on_add(notes("second"));
        world.component::<Num>().on_add(|world: &mut World, e| {
            world.add::<Other>(e);
            log("hook");
        });
        let writes = |world: &mut World| _ = world.spawn_with((Num(1), Tag));
        if deferred {
            world.defer(writes).unwrap();
        } else {
            writes(&mut world);
        }
        assert_eq!(logged(), expected);
    }
}

/// EXE-7
#[test]
fn what_a_trait_does_is_part_of_its_command() {
    let mut world = new_world();
    world.component::<Num>().with::<Other>();
    world.component::<Other>().on_add(notes("brought"));
    world.component::<Tag>().on_add(notes("next"));
    world
        .defer(|world| world.spawn_with((Num(1), Tag)))
        .unwrap();
    assert_eq!(logged(), "brought, next");
}

/// EXE-8
#[test]
fn a_write_skips_its_remaining_events_once_their_subject_is_gone() {
    let undoings: [fn(&mut World, Entity); 2] = [|w, e| w.remove::<Num>(e), |w, e| w.destroy(e)];
    for undo in undoings {
        let mut world = hooked_world();
        world.component::<Num>().on_add(undo);
        world.spawn_with((Num(1),));
        assert_eq!(logged(), "remove 1");

        let mut world = hooked_world();
        let entity = world.spawn_with((Num(1),));
        world.component::<Num>().on_set(undo);
        logged();
        world.set(entity, Num(2));
        assert_eq!(logged(), "exit 2, remove 2");

        let mut world = hooked_world();
        world.query("Undo").with(has::<Num>()).enter(undo).build();
        world
            .query("After")
            .enter(shows("after"))
            .exit(shows("after"))
            .build();
        world.spawn_with((Num(1),));
        assert_eq!(logged(), "add 1, enter 1, exit 1, remove 1");
    }
}

/// EXE-8
#[test]
fn a_removed_value_gets_its_on_remove_even_if_an_exit_destroys_the_entity() {
    let mut world = hooked_world();
    let query = world.query("Reap").with(has::<Num>());
    query.exit(|world: &mut World, e| world.destroy(e)).build();
    let entity = world.spawn_with((Num(1),));
    logged();
    world.remove::<Num>(entity);
    assert_eq!(logged(), "exit 1, remove 1");
}

/// EXE-9
#[test]
fn a_command_for_a_dead_entity_misses_the_slots_next_occupant() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    let [old, trigger] = [world.spawn(), world.spawn()];
    world
        .component::<Tag>()
        .on_add(|world: &mut World, _| _ = world.spawn_with((Other(7),)));
    world.begin_defer();
    world.destroy(old);
    world.add::<Tag>(trigger);
    world.set(old, ledger.token(1));
    world.ensure(old, |num: &mut Num| num.0 = 1);
    world.set_parent(old, trigger);
    world.remove::<Other>(old);
    world.destroy(old);
    world.end_defer().unwrap();

    let new = world.entity_at(old.slot()).unwrap();
    assert_eq!(
        (world.get(new), world.components(new).len()),
        (Some(&Other(7)), 1)
    );
    ledger.assert_all_dropped_once();
}

/// EXE-10
#[test]
fn the_source_of_a_write_is_the_system_behind_it() {
    let mut world = new_world();
    let entity = world.spawn_with((Num(0),));
    world
        .component::<Other>()
        .on_set(|world: &mut World, e| world.set(e, Num(2)));
    world
        .query("All")
        .update(|world: &mut World, _, num: &Num| {
            let source = world.running_system().and_then(|system| system.name(world));
            log(format!("{} by {source:?}", num.0));
        });
    let deaf = world.query("Deaf").ignore_source(has::<Tag>());
    deaf.update(shows("heard"));
    world.system("Tagged").tag(Tag).run(move |world| {
        world.edit(entity).set(Num(1)).set(Other(0));
    });
    let plain = world.system("Plain").phase(phase::OnStore);
    plain.run(move |world| world.set(entity, Num(3)));
    assert_eq!(
        frame(&mut world),
        r#"1 by Some("Tagged"), 2 by Some("Tagged"), 3 by Some("Plain"), heard 3"#
    );
    world.defer(|world| world.set(entity, Num(4))).unwrap();
    assert_eq!(logged(), "4 by None, heard 4");
}

/// EXE-11
#[test]
fn reads_show_committed_state() {
    let mut world = new_world();
    let tagged = world.query("Tagged").with(has::<Tag>()).build();
    let [before, after] = [world.spawn(), world.spawn()];
    let entity = world.spawn_child(before, (Num(1), Other(1)));
    world.set_name(entity, "old");
    let state = |world: &World| {
        let found = (world.find("old"), world.name(entity).map(String::from));
        let members = (
            tagged.count(world),
            Filter::new(has::<Tag>()).iter(world).count(),
        );
        let values = (
            num(world, entity),
            world.has::<Tag>(entity),
            world.has::<Other>(entity),
        );
        (
            values,
            world.parent(entity),
            world.children(after).count(),
            found,
            members,
        )
    };
    let old = state(&world);

    world.begin_defer();
    let edit = world
        .edit(entity)
        .set(Num(2))
        .add::<Tag>()
        .remove::<Other>();
    edit.child_of(after).name("new");
    assert_eq!(state(&world), old);
    world.end_defer().unwrap();
    assert_eq!(
        state(&world),
        (
            (Some(2), true, false),
            Some(after),
            1,
            (None, Some("new".into())),
            (1, 1)
        )
    );
}

/// EXE-12
#[test]
fn an_entity_lives_until_its_queued_destruction() {
    let mut world = new_world();
    let query = world.query("Q").with(has::<Num>()).build();
    let entity = world.spawn_with((Num(1),));
    world.begin_defer();
    assert!(!world.is_marked_for_destruction(entity));
    world.destroy(entity);
    assert!(world.is_marked_for_destruction(entity) && world.is_alive(entity));
    assert!(query.contains(&world, entity));
    world.end_defer().unwrap();
    assert!(!world.is_alive(entity) && !world.is_marked_for_destruction(entity));
    let successor = world.spawn();
    assert!(!world.is_marked_for_destruction(successor));
}

/// EXE-13
#[test]
fn an_entity_made_while_deferred_is_usable_but_unlisted() {
    let mut world = new_world();
    let everything = world.query("All").with(true).build();
    let source = world.spawn();
    let is_listed = |world: &World, entity| {
        let filtered = Filter::new(true).iter(world).any(|e| e == entity);
        [
            world.entities().any(|e| e == entity),
            everything.contains(world, entity),
            filtered,
        ]
    };
    world.begin_defer();
    let entity = world.spawn_with((Num(1),));
    world.set_target::<Link>(source, entity);
    assert!(world.is_alive(entity));
    assert_eq!(world.entity_at(entity.slot()), Some(entity));
    assert_eq!(
        world.get_or_spawn_at(entity.slot(), |_, _| log("made")),
        entity
    );
    assert_eq!(is_listed(&world, entity), [false; 3]);
    world.end_defer().unwrap();
    assert_eq!(is_listed(&world, entity), [true; 3]);
    assert_eq!(
        (num(&world, entity), world.target::<Link>(source)),
        (Some(1), Some(entity))
    );
    assert_eq!(logged(), "");
}

/// EXE-14
#[test]
fn an_edit_in_place_shows_at_once_and_is_announced_in_the_drain() {
    let edits: [fn(&mut World, Entity); 3] = [
        |world, e| _ = world.modify(e, |num: &mut Num| num.0 += 1),
        |world, e| _ = world.ensure(e, |num: &mut Num| num.0 += 1),
        |world, e| world.get_mut::<Num>(e).unwrap().0 += 1,
    ];
    for edit in edits {
        let mut world = hooked_world();
        let entity = world.spawn_with((Num(1),));
        logged();
        world.begin_defer();
        edit(&mut world, entity);
        assert_eq!((num(&world, entity), logged()), (Some(2), String::new()));
        world.end_defer().unwrap();
        assert_eq!(logged(), "set 2, update 2");

        world.begin_defer();
        world.set(entity, Num(10));
        edit(&mut world, entity);
        world.end_defer().unwrap();
        assert_eq!(num(&world, entity), Some(10));
    }
}

/// EXE-15
#[test]
fn ensures_of_an_absent_value_share_it_until_the_drain() {
    let mut world = hooked_world();
    world.component::<Tag>().on_add(notes("tag"));
    let entity = world.spawn();
    world.begin_defer();
    world.ensure(entity, |num: &mut Num| num.0 += 1);
    world.add::<Tag>(entity);
    world.ensure(entity, |num: &mut Num| num.0 += 10);
    assert!(world.get::<Num>(entity).is_none() && world.get_mut::<Num>(entity).is_none());
    world.end_defer().unwrap();
    assert_eq!(logged(), "add 11, enter 11, set 11, tag");

    world.remove::<Num>(entity);
    let fresh = world.defer(|world| world.ensure(entity, |num: &mut Num| num.0));
    assert_eq!(fresh.unwrap(), Some(0));
}

/// EXE-15
#[test]
fn a_deferred_ensure_builds_on_the_writes_before_it() {
    fn bump(world: &mut World, entity: Entity) {
        world.ensure(entity, |num: &mut Num| num.0 += 1);
    }
    fn triple(world: &mut World, entity: Entity) {
        world.patch(entity, |num: &mut Num| num.0 = num.0 * 3 + 2);
    }
    let writes: [fn(&mut World, Entity); 6] = [
        bump,
        triple,
        |world, entity| world.set(entity, Num(10)),
        |world, entity| world.assign(entity, Num(20)),
        |world, entity| world.add::<Num>(entity),
        |world, entity| world.remove::<Num>(entity),
    ];
    let spawns: [fn(&mut World) -> Entity; 2] =
        [World::spawn, |world| world.spawn_with((Other(5), Num(7)))];
    let mut world = new_world();
    world.spawn_with((Other(0), Num(0)));
    // Every sequence of four writes ends the same way deferred as it does at once.
    for (sequence, spawn) in (0..6_usize.pow(4)).flat_map(|n| spawns.map(|spawn| (n, spawn))) {
        let play = |world: &mut World| {
            let entities = [spawn(world), spawn(world)];
            for place in 0..4 {
                let write = writes[sequence / 6_usize.pow(place) % 6];
                entities.iter().rev().for_each(|&e| write(world, e));
            }
            entities
        };
        let [at_once, deferred] = [play(&mut world), world.defer(play).unwrap()]
            .map(|all| all.map(|e| (num(&world, e), world.has::<Other>(e))));
        assert_eq!(at_once, deferred, "sequence {sequence}");
    }
}

/// EXE-7, EXE-15
#[test]
fn an_ensure_in_a_drain_finds_the_set_that_is_still_queued() {
    let mut world = new_world();
    let bump = |world: &mut World, e| _ = world.ensure(e, |num: &mut Num| num.0 += 1);
    world.component::<Tag>().on_add(bump);
    world.component::<Num>().on_set(shows("set"));
    let entity = world.spawn();
    world.begin_defer();
    world.edit(entity).set(Other(0)).add::<Tag>().set(Num(10));
    world.end_defer().unwrap();
    assert_eq!(logged(), "set 11");
}
