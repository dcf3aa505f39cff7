//! What a client's world makes of the server's state.

use bevy_vecs::vecs::SaveFormat;

use crate::support::*;

/// NET-11
#[test]
fn state_is_in_place_before_the_first_system_with_its_hooks_and_events() {
    let mut game = Game::pair();
    let log = Log::new();
    let (hook, enter, update) = (log.clone(), log.clone(), log.clone());
    let world = game.client().world();
    (world.component::<Networked>()).on_add(move |world: &mut World, copy| {
        hook.push(format!("whole: {}", world.has::<Motto>(copy)));
    });
    (world.system("First").phase(phase::OnLoad))
        .enter(move |(health, motto): (&Health, &Motto)| {
            enter.push(format!("enter {} {}", health.0, motto.0));
        })
        .update(move |health: &Health| update.push(format!("update {}", health.0)));

    let ship = (game.world()).spawn_with((Networked, Health(1), Motto("onward".into())));
    game.step();
    assert_eq!(log.take()[..2], ["whole: true", "enter 1 onward"]);
    game.world().set(ship, Health(2));
    game.step();
    assert_eq!(log.take(), ["update 2"]);
}

/// NET-12
#[test]
fn frames_that_arrive_together_keep_their_order_but_merge_their_values() {
    let mut game = Game::pair();
    let ship = game.world().spawn_with((Networked, Health(0)));
    game.step();
    let log = log_labels(game.client().world());
    let sets = log_sets::<Health>(game.client().world());

    let brief = game.spawn(1);
    game.step_server();
    game.world().set(ship, Label(2));
    game.step_server();
    game.world().destroy(brief);
    game.step_server();
    game.world().remove::<Label>(ship);
    game.step_server();
    for health in 1..=3 {
        game.world().set(ship, Health(health));
        game.step_server();
    }
    game.step_client(0);
    assert_eq!(log.take(), ["+1", "+2", "-1", "-2"]);
    assert_eq!(sets.take(), [Health(3)]);
}

/// NET-12
#[test]
fn one_member_of_an_exclusive_group_replaces_another() {
    let exclusive = |app: &mut App| world_of(app).set_exclusive::<(Health, Motto)>();
    let mut game = Game::new(exclusive);
    game.join(true, exclusive);
    let ship = game
        .world()
        .spawn_with((Networked, Label(1), Motto("".into())));
    game.step();
    game.world().set(ship, Health(1));
    game.step();
    assert_eq!(game.client().get(1), Some(Health(1)));
    assert_eq!(game.client().get::<Motto>(1), None);
}

/// NET-13
#[test]
fn a_clients_own_writes_stay_with_it() {
    let mut game = Game::pair();
    let ship = game.world().spawn_with((Networked, Label(1), Health(1)));
    game.step();
    let (copy, world) = (game.client().copy(1), game.client().world());
    let own = world.spawn_with((Networked, Label(2)));
    world.set(copy, Secret(5));
    world.set(copy, Health(99));

    game.world().set(ship, Motto("another value".into()));
    game.run(3);
    assert_eq!(game.client().get(1), Some(Health(99)));
    assert_eq!(game.world().get(ship), Some(&Health(1)));
    assert_eq!(game.world().usage_count(vecs::Key::of::<Label>()), 1);

    game.world().set(ship, Health(2));
    game.step();
    assert_eq!(game.client().get(1), Some(Health(2)));
    assert_eq!(game.client().get(1), Some(Secret(5)));
    assert!(game.client().world().is_alive(own));
}

/// NET-13
#[test]
fn a_copy_outlives_a_clients_resume_and_comes_back_if_it_is_destroyed() {
    let mut game = Game::pair();
    let saved = game.client().world().save(SaveFormat::Binary).unwrap();
    game.world().spawn_with((Networked, Label(1), Health(1)));
    game.step();
    let copy = game.client().copy(1);
    game.client().world().resume(saved.bytes()).unwrap();
    assert_eq!(game.client().copy(1), copy);
    assert_eq!(game.client().status(), ConnectionStatus::Ready);

    game.client().world().destroy(copy);
    game.step();
    assert_eq!(game.client().get(1), Some(Health(1)));
}

/// NET-14, NET-16
#[test]
fn handles_at_any_depth_name_the_copies_whenever_those_are_in_view() {
    let mut game = Game::new(|_| {});
    // The client's handles must differ from the server's for this to show anything.
    game.join(!has::<Secret>(), |app| {
        _ = world_of(app).spawn_batch([(0,); 9])
    });
    let (leader, scout) = (game.spawn(1), game.spawn(2));
    let squad = |a, b| Squad {
        members: vec![Some((1, a)), None, Some((2, b))],
    };
    game.world().set(leader, squad(leader, scout));
    game.world().set(scout, Secret(0));
    game.step();
    let first = game.client().copy(1);
    assert_eq!(game.client().get(1), Some(squad(first, Entity::DEAD)));

    for _ in 0..2 {
        game.world().remove::<Secret>(scout);
        game.step();
        let second = game.client().copy(2);
        assert_eq!(game.client().get(1), Some(squad(first, second)));
        game.world().set(scout, Secret(0));
        game.step();
    }
}

/// NET-14
#[test]
fn a_reused_slot_is_a_new_entity() {
    let mut game = Game::pair();
    let (holder, old) = (game.spawn(1), game.spawn(2));
    let members = vec![Some((0, old))];
    game.world().set(holder, Squad { members });
    game.step();
    let old_copy = game.client().copy(2);

    game.world().destroy(old);
    assert_eq!(game.spawn(2).slot(), old.slot());
    game.step();
    assert_ne!(game.client().copy(2), old_copy);
    let (_, member) = game.client().get::<Squad>(1).unwrap().members[0].unwrap();
    assert!(!game.client().world().is_alive(member));
}

/// NET-20
#[test]
fn a_trait_on_the_client_leaves_a_copy_with_the_servers_components() {
    let requires = |app: &mut App| _ = world_of(app).component::<Motto>().requires::<Health>();
    let mut game = Game::new(requires);
    game.join(true, requires);
    let (bare, kept) = (game.spawn(1), game.spawn(2));
    game.world().set(bare, Motto::default());
    game.world().remove::<Health>(bare);
    game.world().set(kept, Motto::default());
    game.step();
    game.world().remove::<Motto>(kept);
    game.world().set(kept, Health(0));
    game.step();
    assert_eq!(game.client().get::<Health>(1), None);
    assert_eq!(game.client().get(2), Some(Health(0)));
}
