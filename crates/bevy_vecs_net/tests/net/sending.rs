//! What the server sends, and when.

use crate::support::*;

/// NET-1
#[test]
fn only_listed_types_of_networked_entities_are_sent() {
    let mut game = Game::pair();
    let ship = game.spawn(1);
    game.world().set(ship, Secret(7));
    game.world().spawn_with((Label(2),));
    game.step();
    let client = game.client();
    assert_eq!(client.get::<Secret>(1), None);
    assert_eq!(client.world().usage_count(vecs::Key::of::<Label>()), 1);
}

/// NET-1
#[test]
fn a_client_with_another_list_is_refused_and_told_the_difference() {
    let mut game = Game::new(|_| {});
    game.add_client(|app| _ = app.networked::<Secret>());
    game.connect(0);
    game.run(4);
    let ConnectionStatus::Closed(reason) = game.client().status() else {
        panic!("the client should have been refused");
    };
    assert_eq!(
        reason.to_string(),
        "the server and the client list different networked types: the server has nothing where \
         the client has the component `Secret`",
    );
    assert_eq!(game.closed[0].connection, None);
    assert!(game.client().link.is_none());
}

/// NET-1
#[test]
fn a_call_that_only_one_end_lists_is_a_difference_too() {
    #[derive(Serialize, Deserialize)]
    struct Extra;
    impl Call for Extra {
        type Reply = ();
    }
    let mut game = Game::new(|app| _ = app.networked_call::<Extra>());
    game.add_client(|_| {});
    game.connect(0);
    game.run(2);
    let why = "the server has the call `Extra` where the client has nothing";
    let refused = ConnectionStatus::Closed(CloseReason::ListsDiffer(why.into()));
    assert_eq!(game.client().status(), refused);
}

/// NET-1
#[test]
fn a_type_that_postcard_cannot_read_is_named_and_costs_no_other_value() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Number(u32),
    }
    let mut game = Game::new(|app| _ = app.networked::<Loose>());
    game.add_app(app(VecsPlugin, NetClientPlugin::default(), |app| {
        log_errors(app.add_plugins(protocol).networked::<Loose>());
    }));
    game.connect(0);
    game.run(2);
    let (connection, ship) = (game.connection(0).unwrap(), game.spawn(1));
    game.world().set(connection, View::new(true));
    game.world().set(ship, Loose::Number(3));
    game.run(2);
    assert_eq!(game.client().labels(), [1]);
    assert!(take_errors().contains("Loose` cannot be decoded"));
}

/// NET-1, NET-15
#[test]
fn a_relationship_that_is_listed_as_a_component_is_an_error_and_is_not_sent() {
    #[derive(Default, Serialize, Deserialize)]
    struct Escorts;
    impl vecs::Relationship for Escorts {}

    let mut game = Game::of(app(VecsPlugin, NetServerPlugin::default(), |app| {
        log_errors(app.add_plugins(protocol).networked::<Escorts>());
    }));
    game.join(true, |app| _ = app.networked::<Escorts>());
    let [ship, escort] = [1, 2].map(|label| game.spawn(label));
    game.world().set_target::<Escorts>(escort, ship);
    game.run(3);
    let copy = game.client().copy(2);
    assert!(!game.client().world().has::<Escorts>(copy));
    assert!(take_errors().contains("list it with `networked_relationship`"));
}

/// NET-2
#[test]
fn a_write_in_any_phase_leaves_in_that_frame() {
    for vecs in [VecsPlugin, VecsPlugin.fixed_step()] {
        let server = app(vecs.panic_on_error(), NetServerPlugin::default(), protocol);
        let mut game = Game::of(server);
        game.join(true, |_| {});
        for (label, phase) in (0..).zip(vecs::BuiltinPhase::ALL) {
            let ship = game.spawn(label);
            game.step();
            let write = move |world: &mut World| world.set(ship, Health(5));
            game.world().system("").phase(phase).run(write);
            game.step();
            assert_eq!(game.client().get(label), Some(Health(5)), "{phase:?}");
        }
    }
}

/// NET-3
#[test]
fn the_last_value_of_a_frame_is_sent_and_an_equal_one_is_not() {
    let mut game = Game::pair();
    let sets = log_sets::<Health>(game.client().world());
    let ship = game.spawn(1);
    game.world().set(ship, Health(1));
    game.world().set(ship, Health(2));
    game.run(2);
    assert_eq!(sets.take(), [Health(2)]);

    game.world().set(ship, Health(2));
    game.world().system("Borrow").each(|_: &mut Health| {});
    assert_eq!(game.step_tapped(), b"");

    (game.world().system("Heal")).each(|health: &mut Health| health.0 += 1);
    game.run(2);
    assert_eq!(sets.take(), [Health(3), Health(4)]);
}

/// NET-3
#[test]
fn an_inherited_value_follows_its_template() {
    let mut game = Game::pair();
    game.world().component::<Health>().inheritable();
    let template = game.world().spawn_with((Health(1),));
    let ship = game.spawn(1);
    game.world().set_target::<vecs::IsA>(ship, template);
    game.step();
    game.world().set(template, Health(2));
    game.step();
    assert_eq!(game.client().get(1), Some(Health(2)));
}

/// NET-3
#[test]
fn an_entity_that_has_long_been_at_rest_is_still_followed() {
    let mut game = Game::pair();
    let ship = game.spawn(1);
    game.world().set(ship, Health(1));
    game.run(100);
    game.world().set(ship, Health(2));
    game.join(true, |_| {});
    for client in &mut game.clients {
        assert_eq!(client.get(1), Some(Health(2)));
    }
}

/// NET-4
#[test]
fn an_entity_that_lives_within_one_frame_never_arrives() {
    let mut game = Game::pair();
    game.world().system("Flash").run(|world: &mut World| {
        world.spawn_with((Networked, Label(1)));
    });
    let sweep = game.world().system("Sweep").phase(phase::OnStore);
    sweep.each(|world: &mut World, entity, _: &Label| world.destroy(entity));
    assert_eq!(game.step_tapped(), b"");
    assert_eq!(game.client().copies(), []);
}
