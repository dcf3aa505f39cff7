//! Where slots come from, and finding an entity by one.

use crate::support::*;

fn with_pools(pools: impl IntoIterator<Item = IdPool>) -> Result<Box<World>> {
    World::with_options(WorldOptions::default().pools(pools))
}

fn components() -> IdPool {
    IdPool::bounded("component", 1, 99)
}

fn with_two_bullets(wait: u32) -> Box<World> {
    let bullets = IdPool::bounded("bullet", 100, 101).reuse_wait_frames(wait);
    with_pools([components(), bullets, IdPool::unbounded("entity", 102)]).unwrap()
}

fn plain_module(_: &mut World) {}

/// ENT-10
#[test]
fn default_pools_begin_with_the_built_ins() {
    let mut world = world();
    let slots: Vec<_> = world.entities().map(Entity::slot).collect();
    let component = world.component::<A>().id().slot();
    let entity = world.spawn().slot();
    assert!(component > 1 && entity > 1000);
    assert!((1..component).chain(1000..entity).eq(slots));
    assert_eq!(world.module(plain_module).slot(), 900);

    for (pool, last) in [("component", 899), ("module", 999)] {
        let drawn = std::iter::from_fn(|| world.try_spawn_in(pool).ok());
        assert_eq!(drawn.last().unwrap().slot(), last);
    }
}

/// ENT-11
#[test]
fn the_lowest_free_slot_comes_first() {
    in_each_mode(|world, mode| {
        let all: Vec<_> = (0..200).map(|_| world.spawn()).collect();
        mode.apply(world, |w| [150, 3, 70].map(|i| w.destroy(all[i])));
        let drawn = mode.apply(world, |w| [(); 4].map(|()| w.spawn().slot()));
        assert_eq!(drawn, [3, 70, 150, 200].map(|i| all[0].slot() + i));
    });
}

/// ENT-11
#[test]
fn a_slot_is_free_only_after_the_whole_cascade() {
    in_each_mode(|world, mode| {
        let root = world.spawn_with((A(0),));
        let child = world.spawn_child(root, (A(1),));
        let last = world.spawn_child(child, (A(2),));
        world.component::<A>().on_remove(move |w: &mut World, _| {
            assert!(w.spawn() > last);
            note("spawned");
        });
        mode.apply(world, |w| w.destroy(root));
        assert_eq!(log(), "spawned, spawned, spawned");
        assert_eq!(world.spawn().slot(), root.slot());
    });
}

/// ENT-11
#[test]
fn a_full_or_unknown_pool_is_an_error() {
    for mode in [Mode::Immediate, Mode::Deferred] {
        let world = &mut *with_two_bullets(0);
        let first = world.spawn_in("bullet");
        world.spawn_in("bullet");
        mode.refuse(world, ErrorKind::PoolFull("bullet".into()), |w| {
            assert_eq!(w.spawn_in("bullet"), Entity::DEAD);
        });
        let unknown = world.try_spawn_in("shell").unwrap_err();
        assert!(unknown.to_string().contains("`shell`"), "{unknown}");
        world.destroy(first);
        assert_eq!(world.spawn_in("bullet").slot(), 100);
        assert_works(world);
    }
}

/// ENT-11, CMP-3
#[test]
fn a_full_component_pool_refuses_a_new_type_by_name() {
    in_each_mode(|world, mode| {
        let entity = world.spawn();
        let fillers: Vec<_> = std::iter::from_fn(|| world.try_spawn_in("component").ok()).collect();
        let full = ErrorKind::PoolFull("component".into());
        let error = mode.refuse(world, full, |w| w.set(entity, A(1)));
        assert_eq!(error.component(), Some("A"));
        assert!(world.is_bare(entity));
        fillers.into_iter().for_each(|filler| world.destroy(filler));
        mode.apply(world, |w| w.set(entity, A(1)));
        assert_eq!(world.get(entity), Some(&A(1)));
    });
}

/// ENT-12
#[test]
fn custom_pools_must_tile_the_slots() {
    let bounded = |name: &'static str, first, last| IdPool::bounded(name, first, last);
    let rest = |first| IdPool::unbounded("entity", first);
    let cases = [
        (vec![], "`component`"),
        (vec![rest(1)], "`component`"),
        (vec![IdPool::unbounded("component", 1)], "`entity`"),
        (
            vec![components(), bounded("component", 100, 199), rest(200)],
            "`component`",
        ),
        (vec![bounded("component", 0, 99), rest(100)], "`component`"),
        (vec![bounded("component", 2, 99), rest(100)], "`component`"),
        (vec![components(), rest(101)], "`entity`"),
        (vec![components(), rest(99)], "`entity`"),
        (vec![components(), bounded("entity", 100, 999)], "`entity`"),
        (
            vec![IdPool::unbounded("component", 1), rest(100)],
            "`component`",
        ),
        (
            vec![components(), bounded("void", 100, 99), rest(100)],
            "`void`",
        ),
        (
            vec![bounded("component", 1, u32::MAX), rest(0)],
            "`component`",
        ),
    ];
    for (pools, culprit) in cases {
        match kind(with_pools(pools)) {
            ErrorKind::InvalidPools(why) => assert!(why.contains(culprit), "{why}"),
            other => panic!("{other}"),
        }
    }
}

/// ENT-12
#[test]
fn custom_pools_can_come_in_any_order_and_leave_out_module() {
    let pools = [
        IdPool::bounded("entity", 1, 99),
        IdPool::unbounded("component", 100),
    ];
    let mut world = with_pools(pools).unwrap();
    assert!(world.spawn().slot() < 100 && world.module(plain_module).slot() < 100);
    assert!(world.component::<A>().id().slot() > 100);
    assert_works(&mut world);
}

/// ENT-12
#[test]
fn a_pool_too_small_for_the_built_ins_is_an_error() {
    let tiny = [
        IdPool::bounded("component", 1, 3),
        IdPool::unbounded("entity", 4),
    ];
    assert_eq!(
        kind(with_pools(tiny)),
        ErrorKind::PoolFull("component".into())
    );
    let tiny = [
        IdPool::bounded("entity", 1, 3),
        IdPool::unbounded("component", 4),
    ];
    assert_eq!(kind(with_pools(tiny)), ErrorKind::PoolFull("entity".into()));
}

/// ENT-13, ENT-14
#[test]
fn a_freed_slot_waits_for_its_frames() {
    for wait in 0..4 {
        let world = &mut *with_two_bullets(wait);
        frame(world);
        let bullet = world.spawn_in("bullet");
        world.destroy(bullet);
        for _ in 0..wait {
            assert_eq!(world.peek_next_slot("bullet"), Some(101));
            let forced = world.try_get_or_spawn_at(100, |_, _| ());
            assert_eq!(kind(forced), ErrorKind::SlotTaken(100));
            frame(world);
        }
        assert_eq!(world.spawn_in("bullet").slot(), 100);
    }
}

/// ENT-14
#[test]
fn peeking_reserves_nothing() {
    let mut world = with_two_bullets(0);
    for slot in [100, 101] {
        assert_eq!(
            [(); 2].map(|()| world.peek_next_slot("bullet")),
            [Some(slot); 2]
        );
        assert_eq!(world.entity_at(slot), None);
        assert_eq!(world.spawn_in("bullet").slot(), slot);
    }
    assert_eq!(world.peek_next_slot("bullet"), None);
    assert_eq!(world.peek_next_slot("shell"), None);
}

/// ENT-15
#[test]
fn automatic_slots_start_at_the_first_slot() {
    let mut world = world();
    let (before, after) = (world.spawn(), world.spawn());
    world.destroy(before);
    world.set_first_slot(5000).unwrap();
    world.destroy(after);
    assert_eq!(world.spawn().slot(), 5000);
    let low = world.get_or_spawn_at(2000, |_, _| ());
    assert_eq!(low.slot(), 2000);
    world.destroy(low);
    assert_eq!(world.spawn().slot(), 5001);

    for bad in [0, 999, Entity::MAX_SLOT + 1] {
        assert_eq!(kind(world.set_first_slot(bad)), ErrorKind::InvalidSlot(bad));
    }
    assert_eq!(world.spawn().slot(), 5002);
    world.set_first_slot(1000).unwrap();
    assert_eq!(world.spawn().slot(), before.slot());
}

/// ENT-16
#[test]
fn a_new_entity_is_empty_even_in_a_used_slot() {
    in_each_mode(|world, mode| {
        let old = world.entity().set(A(1)).name("old").id();
        assert!(!world.is_bare(old));
        world.destroy(old);
        let new = mode.apply(world, World::spawn);
        assert!(world.is_alive(new) && world.is_bare(new));
        assert_eq!(world.label(new), new.to_string());
    });
}

/// ENT-17
#[test]
fn a_missed_look_up_creates_nothing() {
    let mut world = world();
    let (live, dead) = (world.spawn(), world.spawn());
    world.destroy(dead);
    let count = world.entity_count();
    assert_eq!(world.entity_at(live.slot()), Some(live));
    assert_eq!(world.try_entity_at(live.slot()).unwrap(), live);
    assert_eq!(world.try_edit(live).unwrap().id(), live);
    for slot in [0, dead.slot(), 70_000, u32::MAX] {
        assert_eq!(world.entity_at(slot), None);
        let error = world.try_entity_at(slot).unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::NotFound(what) if what.ends_with(&slot.to_string()))
        );
    }
    assert_eq!(kind(world.try_edit(dead)), ErrorKind::Dead);
    assert_eq!(world.component_entity(Key::of::<A>()), None);
    assert_eq!(world.entity_count(), count);
}

/// ENT-18
#[test]
fn init_runs_once_and_only_when_the_entity_is_visible() {
    in_each_mode(|world, mode| {
        let init = |w: &mut World, e| {
            note(format!(
                "listed: {}",
                w.entities().any(|listed| listed == e)
            ));
            w.set(e, A(1));
        };
        let [first, second] =
            mode.apply(world, |w| [(); 2].map(|()| w.get_or_spawn_at(4000, init)));
        assert_eq!((first, first.slot()), (second, 4000));
        assert_eq!(log(), "listed: true");
        assert_eq!(world.get(first), Some(&A(1)));
    });
}

/// ENT-18
#[test]
fn automatic_allocation_passes_over_chosen_slots() {
    in_each_mode(|world, mode| {
        let freed = world.spawn();
        let base = freed.slot();
        world.destroy(freed);
        let drawn = mode.apply(world, |w| {
            for offset in [0, 2, 3] {
                w.get_or_spawn_at(base + offset, |_, _| ());
            }
            [w.spawn().slot(), w.spawn().slot()]
        });
        assert_eq!(drawn, [base + 1, base + 4]);
    });
}

/// ENT-18
#[test]
fn a_slot_out_of_range_is_an_error() {
    in_each_mode(|world, mode| {
        for slot in [0, Entity::MAX_SLOT + 1, u32::MAX] {
            mode.refuse(world, ErrorKind::InvalidSlot(slot), |w| {
                assert_eq!(w.get_or_spawn_at(slot, |_, _| note("init")), Entity::DEAD);
            });
        }
        assert_eq!(log(), "");
    });
}

/// ENT-19
#[test]
fn every_kind_of_entity_is_listed() {
    let mut world = world();
    let dead = world.spawn();
    let all = [
        world.spawn(),
        world.component::<A>().id(),
        world.module(plain_module),
        world.query("").with(false).build().entity(),
        world.system("").id().entity(),
        world.phase(phase::OnLoad),
        world.add_phase("Late"),
    ];
    world.destroy(dead);
    let listed: Vec<_> = world.entities().collect();
    assert!(all.iter().all(|entity| listed.contains(entity)) && !listed.contains(&dead));
    assert_eq!(listed.len(), world.entity_count());
}
