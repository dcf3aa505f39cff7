//! Many alike events are read from pages, and alike destructions share a plan. Each must give what
//! it gives for one entity.

use bevy_vecs::vecs::{Entity, ErrorKind, Key, World, has, not, test};

use crate::support::*;

const MANY: i32 = 20;

/// Entities whose `Num`s count up from zero.
fn crowd(world: &mut World) -> Vec<Entity> {
    world.spawn_batch((0..MANY).map(|n| (Num(n),)))
}

fn announce(world: &mut World, entities: &[Entity]) {
    world.flush().unwrap();
    (entities.iter()).for_each(|&entity| world.modified::<Num>(entity));
}

fn numbers(numbers: impl Iterator<Item = i32>) -> String {
    Vec::from_iter(numbers.map(|n| n.to_string())).join(", ")
}

/// SYS-12, SYS-13, SYS-17
#[test]
fn a_removed_value_is_handed_over_in_the_middle_of_many_updates() {
    let mut world = new_world();
    (world.system("Watch"))
        .update(|(num, other): (&Num, Option<&Other>)| log(num.0 + other.map_or(0, |o| o.0)));
    let crowd = crowd(&mut world);
    frame(&mut world);

    world.modified::<Num>(crowd[0]);
    world.remove::<Num>(crowd[0]);
    announce(&mut world, &crowd[1..]);
    world.set(crowd[9], Other(100));
    let with_other = |n| if n == 9 { 109 } else { n };
    assert_eq!(frame(&mut world), numbers((0..MANY).map(with_other)));

    announce(&mut world, &crowd[1..]);
    assert_eq!(frame(&mut world), numbers((1..MANY).map(with_other)));
}

/// SYS-12, EXE-34, EXE-35
#[test]
fn each_of_many_updates_holds_only_its_own_value() {
    let mut world = new_world();
    let crowd = crowd(&mut world);
    let first = crowd[0];
    (world.system("Watch")).update(move |world: &mut World, entity, num: &mut Num| {
        let own = world.try_get::<Num>(entity).unwrap_err();
        assert_eq!(own.kind(), &ErrorKind::Borrowed);
        if entity != first {
            num.0 += world.get::<Num>(first).unwrap().0 + 1;
        }
        log(num.0);
    });
    announce(&mut world, &crowd);
    assert_eq!(frame(&mut world), numbers([0].into_iter().chain(2..=MANY)));
}

/// QRY-7
#[test]
fn a_test_follows_what_many_updates_write() {
    let mut world = new_world();
    let is_negative = |world: &World, entity| num(world, entity).is_some_and(|n| n < 0);
    let negative = test([Key::of::<Num>()], is_negative);
    let negative = world.query("Negative").with(negative).build();
    (world.system("Lower")).update(|num: &mut Num| num.0 -= 5);
    let crowd = crowd(&mut world);
    announce(&mut world, &crowd);
    frame(&mut world);
    assert_eq!(Vec::from_iter(negative.iter(&world)), crowd[..5]);
}

/// EXE-32
#[test]
fn the_updates_after_a_panic_wait_for_the_next_run() {
    let mut world = new_world();
    world.system("Watch").update(|num: &Num| {
        assert!(num.0 != 9, "nine");
        log(num.0);
    });
    let crowd = crowd(&mut world);
    announce(&mut world, &crowd);
    assert_eq!(panic_of(|| try_frame(&mut world)), "nine");
    assert_eq!(logged(), numbers(0..9));
    assert_eq!(frame(&mut world), numbers(10..MANY));
    assert_usable(&mut world);
}

/// ENT-24
#[test]
fn entities_of_more_signatures_than_there_are_plans_each_leave_their_own_queries() {
    let mut world = new_world();
    let tags = [(); 10].map(|()| world.spawn());
    let pairs = tags.windows(2).map(|pair| {
        let query = world.query("").with(pair[0]);
        query.with(not(pair[1])).build()
    });
    let queries = Vec::from_iter(pairs);
    let entities = Vec::from_iter((0..2048).map(|bits| {
        let entity = world.spawn();
        for (_, &tag) in (0..).zip(&tags).filter(|(bit, _)| bits >> bit & 1 != 0) {
            world.add_key(entity, tag);
        }
        entity
    }));
    assert!(queries.iter().all(|query| query.count(&world) == 512));
    entities.iter().for_each(|&entity| world.destroy(entity));
    assert!(queries.iter().all(|query| query.count(&world) == 0));
}

/// ENT-24
#[test]
fn a_destruction_heeds_a_query_or_hook_that_came_after_the_last_one_like_it() {
    let mut world = new_world();
    let crowd = crowd(&mut world);
    world.destroy(crowd[0]);
    let query = world.query("Late").with(has::<Num>());
    query.exit(shows("exit")).build();
    world.destroy(crowd[1]);
    world.component::<Num>().on_remove(shows("remove"));
    world.destroy(crowd[2]);
    assert_eq!(logged(), "exit 1, exit 2, remove 2");
}

/// QRY-33
#[test]
fn an_order_follows_the_optional_values_that_earlier_updates_wrote() {
    let mut world = new_world();
    let ranked = world.query("Ranked").with(has::<Other>());
    let ranked = ranked
        .order_by(|a: &Other, b: &Other| a.0.cmp(&b.0))
        .build();
    world.system("Flip").update(
        move |world: &mut World, _, (_, other): (&Num, Option<&mut Other>)| match other {
            Some(other) => other.0 = -other.0,
            None => ranked.for_each(world, |other: &Other| log(other.0)),
        },
    );
    let crowd = crowd(&mut world);
    for (n, &entity) in (0..MANY - 1).zip(&crowd) {
        world.set(entity, Other(n));
    }
    announce(&mut world, &crowd);
    assert_eq!(frame(&mut world), numbers(2 - MANY..=0));
}
