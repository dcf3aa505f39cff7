//! What tools ask of a world: why an entity is no member, what waits, and where edges lead.

use std::time::Duration;

use bevy_vecs::vecs::{
    ChildOf, Entity, ErrorKind, Finding, Key, MultiTarget, PendingEvent, Predicate, Query,
    Relationship, World, all, any, has, only, parent, target, test,
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::support::{Health, X};

#[derive(Default)]
struct Shielded;

#[derive(Default)]
struct Likes;
impl Relationship for Likes {}

/// Each term that does not hold, with its cause.
fn failures(world: &World, query: Query, entity: Entity) -> Vec<String> {
    let verdicts = query.explain(world, entity).unwrap().into_iter();
    let failures = verdicts.filter_map(|verdict| match verdict.finding {
        Finding::Holds => None,
        Finding::Fails(cause) => Some(format!("{}: {cause}", verdict.term)),
        Finding::NotAsked => Some(format!("{}: not asked", verdict.term)),
    });
    failures.collect()
}

/// INS-5
#[test]
fn the_failing_term_is_named_whether_stated_or_implied() {
    let mut world = World::new();
    let level = world.scene("Level");
    let define = |world: &mut World| {
        let burn = world.system("Burn").without(has::<Shielded>());
        burn.each(|_: &mut Health| {}).build()
    };
    let burn = level.enter(&mut world, define).unwrap();
    assert_eq!(burn.terms(&world), ["Health", "!Shielded", "scene(Level)"]);

    let stray = world.spawn_with((Shielded,));
    assert_eq!(
        failures(&world, *burn, stray),
        [
            "Health: lacks Health",
            "!Shielded: has Shielded",
            "scene(Level): is in no scene"
        ]
    );
    let member = level.enter(&mut world, |world| world.spawn_with((Health(1),)));
    assert!(failures(&world, *burn, member.unwrap()).is_empty());

    world.destroy(stray);
    let error = burn.explain(&world, stray).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Dead);
}

/// INS-5
#[test]
fn the_cause_is_followed_into_compound_terms_and_across_edges() {
    let mut world = World::new();
    world.relationship::<Likes>().add::<MultiTarget>();
    let [fleet, ship, gun] = ["fleet", "ship", "gun"].map(|name| world.named(name));
    world.edit(ship).set(Shielded).child_of(fleet);
    world.edit(gun).set(X(0.0)).child_of(ship);
    (world.edit(gun).add_target::<Likes>(fleet)).add_target::<Likes>(ship);

    let mut why = |predicate: Predicate, entity| {
        let query = world.query("Asked").with(predicate).build();
        failures(&world, query, entity).join("; ")
    };
    assert_eq!(
        why(parent(has::<Shielded>() & parent(has::<Health>())), gun),
        "target<ChildOf>((Shielded & target<ChildOf>(Health))): has the ChildOf target ship, \
         which has the ChildOf target fleet, which lacks Health"
    );
    assert_eq!(
        why(parent(true), fleet),
        "target<ChildOf>(true): has no ChildOf target"
    );
    assert_eq!(
        why(!target::<Likes>(has::<Shielded>()), gun),
        "!target<Likes>(Shielded): has the Likes target ship, which has Shielded"
    );
    assert_eq!(
        why(target::<Likes>(has::<X>()), gun),
        "target<Likes>(X): has 2 Likes targets and none matches: fleet lacks X"
    );
    assert_eq!(
        why(has::<Health>() | !has::<X>(), gun),
        "(Health | !X): lacks Health and has X"
    );
    assert_eq!(
        why(only::<(Health,)>(), fleet),
        "only(Health): lacks Health and also has Identity"
    );
}

/// INS-5
#[test]
fn a_test_is_not_called_for_an_entity_that_fails_an_earlier_term() {
    let mut world = World::new();
    let is_hurt = |world: &World, e| world.get::<Health>(e).unwrap().0 < 5;
    let is_hurt = test([Key::of::<Health>()], is_hurt) & has::<Health>();
    let hurt = world.query("Hurt").with(is_hurt.clone()).build();
    let nested = world.query("Nested").with(parent(is_hurt)).build();
    let (bare, whole) = (world.named("bare"), world.spawn_with((Health(9),)));
    let child = world.spawn_child(bare, (X(0.0),));

    assert_eq!(
        failures(&world, hurt, bare),
        ["Health: lacks Health", "test(Health): not asked"]
    );
    assert_eq!(
        failures(&world, hurt, whole),
        ["test(Health): fails the test"]
    );
    assert!(failures(&world, nested, child)[0].ends_with("bare, which lacks Health"));
}

fn predicates() -> impl Strategy<Value = Predicate> {
    let leaves = vec![
        has::<Health>(),
        has::<X>(),
        has::<Shielded>(),
        only::<(X,)>(),
    ];
    prop::sample::select(leaves).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(all),
            prop::collection::vec(inner.clone(), 0..3).prop_map(any),
            inner.clone().prop_map(|inner| !inner),
            inner.prop_map(parent),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// INS-5
    #[test]
    fn every_term_holds_for_the_members_and_for_no_other(predicate in predicates()) {
        let mut world = World::new();
        let query = world.query("Any").with(predicate).build();
        let mut entities = Vec::new();
        for index in 0..24 {
            let entity = world.spawn();
            (index & 1 != 0).then(|| world.set(entity, Health(1)));
            (index & 2 != 0).then(|| world.set(entity, X(0.0)));
            (index & 4 != 0).then(|| world.set(entity, Shielded));
            (index >= 8).then(|| world.set_parent(entity, entities[index * 5 % (index - 1)]));
            entities.push(entity);
        }
        for entity in entities {
            let failures = failures(&world, query, entity);
            prop_assert_eq!(failures.is_empty(), query.contains(&world, entity));
            prop_assert!(failures.iter().all(|failure| !failure.ends_with(": ")));
        }
    }
}

/// INS-6
#[test]
fn an_untracked_system_lists_its_members_and_its_waiting_events() {
    let mut world = World::new();
    let watch = world.system("Watch").enter(|_: &Health| {});
    let watch = watch.update(|_: &Health| {}).exit(|_: &Health| {}).build();
    let [stays, leaves] = [1, 2].map(|points| world.spawn_with((Health(points),)));
    world.set(stays, Health(3));
    world.destroy(leaves);

    assert_eq!(watch.count(&world), 0);
    assert_eq!(watch.member_count(&world), 1);
    assert!(watch.members(&world).eq([stays]));
    let component = world.component::<Health>().id();
    assert_eq!(
        watch.waiting(&world).collect::<Vec<_>>(),
        [
            PendingEvent::Enter(stays),
            PendingEvent::Enter(leaves),
            PendingEvent::Update {
                entity: stays,
                component
            },
            PendingEvent::Exit(leaves),
        ]
    );
    world.progress(Duration::ZERO, Duration::ZERO).unwrap();
    assert_eq!(watch.waiting(&world).count(), 0);
}

/// INS-7
#[test]
fn edges_and_handles_are_read_without_their_types() {
    let mut world = World::new();
    let (fan, idol) = (world.spawn_with((X(0.0),)), world.spawn());
    world.add_target::<Likes>(fan, idol);
    let likes = world.relationship::<Likes>().id();

    assert!(world.relationships().any(|known| known == likes));
    assert!(world.targets_key(fan, likes).eq([idol]));
    assert!(world.sources_key(idol, likes).eq([fan]));
    assert_eq!(world.targets_key(fan, Key::of::<ChildOf>()).count(), 0);
    assert_eq!(world.targets_key(fan, Key::of::<X>()).count(), 0);
    assert!(world.is_program_entity(likes) && !world.is_program_entity(fan));

    let text = idol.to_string();
    assert_eq!(world.find_by_handle(&text), Some(idol));
    world.destroy(idol);
    for _ in 0..3 {
        world.progress(Duration::ZERO, Duration::ZERO).unwrap();
    }
    assert_eq!(world.spawn().slot(), idol.slot());
    for text in [&text, "", "0v0", "v", "4294967295v1", "ship"] {
        assert_eq!(world.find_by_handle(text), None, "{text}");
    }
}
