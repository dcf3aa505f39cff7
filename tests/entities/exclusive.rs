//! Groups of which an entity has one member.

use crate::support::*;

fn members(world: &World, entity: Entity) -> [bool; 3] {
    [
        world.has::<A>(entity),
        world.has::<B>(entity),
        world.has::<C>(entity),
    ]
}

/// CMP-29
#[test]
fn the_old_member_leaves_before_the_new_one_arrives() {
    let gains: [fn(&mut World, Entity); 5] = [
        |w, e| w.add::<B>(e),
        |w, e| w.add_key(e, Key::of::<B>()),
        |w, e| w.set(e, B(0)),
        |w, e| w.patch(e, |_: &mut B| ()),
        |w, e| w.ensure(e, |_: &mut B| ()).unwrap(),
    ];
    for gain in gains {
        in_each_mode(|world, mode| {
            world.set_exclusive::<(A, B, C)>();
            let entity = world.spawn_with((A(1),));
            note_all::<A>(world);
            world
                .component::<B>()
                .defaultable()
                .on_add(|_: &B| note("add B"));
            log();
            mode.apply(world, |w| gain(w, entity));
            assert_eq!(log(), "exit A(1), remove A(1), add B");
            assert_eq!(members(world, entity), [false, true, false]);
        });
    }
}

/// CMP-29, CMP-6
#[test]
fn tags_and_relationships_can_be_members() {
    in_each_mode(|world, mode| {
        let (tag, entity) = (world.spawn(), world.spawn_with((A(1),)));
        world.set_exclusive_keys([Key::of::<A>(), tag.into(), Key::relationship::<Likes>()]);
        mode.apply(world, |w| w.add_key(entity, tag));
        assert_eq!(world.components(entity), [tag]);
        mode.apply(world, |w| w.relate(entity, Likes, tag));
        assert_eq!(world.components(entity), [world.component::<Likes>().id()]);
        mode.apply(world, |w| w.add::<A>(entity));
        assert_eq!(world.sources::<Likes>(tag).count(), 0);
    });
}

/// CMP-29
#[test]
fn a_hook_that_adds_a_third_member_leaves_only_one() {
    in_each_mode(|world, mode| {
        world.set_exclusive::<(A, B, C)>();
        let entity = world.spawn_with((A(1),));
        world
            .component::<A>()
            .on_remove(|w: &mut World, e| w.add::<C>(e));
        mode.apply(world, |w| w.add::<B>(entity));
        let deferred = mode == Mode::Deferred;
        assert_eq!(members(world, entity), [false, !deferred, deferred]);
    });
}

/// CMP-29
#[test]
fn a_hook_that_destroys_the_entity_drops_the_new_member() {
    let mut world = world();
    world.set_exclusive::<(A, Unique)>();
    let entity = world.spawn_with((A(1),));
    world
        .component::<A>()
        .on_remove(|w: &mut World, e| w.destroy(e));
    note_hooks::<Unique>(&mut world);
    world.set(entity, Unique(2));
    assert_eq!(log(), "drop 2");
    assert_eq!(world.usage_count(Key::of::<Unique>()), 0);
}

/// CMP-29
#[test]
fn a_refused_member_evicts_nothing() {
    in_each_mode(|world, mode| {
        world.set_exclusive::<(A, B)>();
        world.component::<B>().singleton();
        let entity = world.spawn_with((A(1),));
        mode.refuse(world, ErrorKind::Singleton, |w| w.add::<B>(entity));
        assert_eq!(members(world, entity), [true, false, false]);
    });
}

/// CMP-30
#[test]
fn a_new_group_takes_a_member_out_of_its_old_one() {
    in_each_mode(|world, mode| {
        world.set_exclusive::<(A, B, u8)>();
        world.set_exclusive::<(B, C)>();
        let entity = mode.apply(world, |w| w.spawn_with((B(0), 0_u8, A(0))));
        assert_eq!(members(world, entity), [true, true, false]);
        assert!(!world.has::<u8>(entity));
        mode.apply(world, |w| w.add::<C>(entity));
        assert_eq!(members(world, entity), [true, false, true]);
        mode.apply(world, |w| w.add::<B>(entity));
        assert_eq!(members(world, entity), [true, true, false]);
    });
}

/// CMP-29, CMP-30
#[test]
fn existing_entities_change_only_when_they_gain_a_member() {
    in_each_mode(|world, mode| {
        let entity = world.spawn_with((A(1), B(2)));
        mode.apply(world, |w| w.set_exclusive::<(A, B, C)>());
        mode.apply(world, |w| w.set(entity, A(3)));
        assert_eq!(members(world, entity), [true, true, false]);
        mode.apply(world, |w| w.add::<C>(entity));
        assert_eq!(members(world, entity), [false, false, true]);
    });
}
