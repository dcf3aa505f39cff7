//! Joining, leaving, closing and resuming.

use bevy::prelude::{NextState, Resource, resource_exists};
use bevy_replicon::prelude::{ClientState, ServerState};
use bevy_vecs::vecs::SaveFormat;

use crate::support::{ConnectionStatus::*, *};

/// NET-5
#[test]
fn a_lost_client_takes_its_entity_and_children_along_once() {
    let mut game = Game::new(|_| {});
    let (connection, ship) = (game.join(true, |_| {}), game.spawn(1));
    game.world().set_parent(ship, connection);
    game.join(true, |_| {});
    // A game may well use a connection as a tag, to show things to their owner alone.
    let flag = game.spawn(2);
    game.world().add_key(flag, connection);
    game.world().add_key(flag, ship);

    game.cut(0);
    game.run(3);
    assert!(!game.world().is_alive(connection) && !game.world().is_alive(ship));
    assert_eq!(game.reasons(), [CloseReason::Lost]);
    assert_eq!(game.closed[0].connection, Some(connection));
    assert_eq!(game.clients[1].labels(), [2]);
}

/// NET-5
#[test]
fn destroying_the_entity_ends_the_connection_once() {
    let mut game = Game::pair();
    let connection = game.connection(0).unwrap();
    game.world().destroy(connection);
    game.run(5);
    let reason = CloseReason::Server("the server closed the connection".into());
    assert_eq!(game.reasons(), std::slice::from_ref(&reason));
    assert_eq!(game.client().statuses, [Connecting, Ready, Closed(reason)]);
    assert!(game.client().link.is_none());
}

/// NET-5
#[test]
fn stopping_the_server_ends_its_connections() {
    let mut game = Game::pair();
    let connection = game.connection(0).unwrap();
    (game.server).insert_resource(NextState::Pending(ServerState::Stopped));
    game.step_server();
    game.step_server();
    assert!(!game.world().is_alive(connection));
    assert_eq!(game.reasons(), [CloseReason::Lost]);
}

/// NET-5
#[test]
fn a_connection_outlives_a_resume_and_gets_the_saved_world() {
    let mut game = Game::new(|_| {});
    let rock = game.world().spawn_with((Networked, Label(1), Health(1)));
    let connection = game.join(has::<Label>(), |_| {});
    game.world().spawn_child(connection, (Networked, Label(9)));
    let saved = game.world().save(SaveFormat::Ron).unwrap();
    let text = String::from_utf8_lossy(saved.bytes()).into_owned();
    assert!(text.contains("(1)") && !text.contains("(9)"), "{text}");

    game.world().set(rock, Health(2));
    game.spawn(2);
    game.step();
    let own = game.client().copy(9);
    game.world().resume(saved.bytes()).unwrap();
    // This may get the handle that the entity labelled 2 had.
    game.spawn(3);
    let later = game.client().copy(2);
    game.step();

    let client = game.client();
    assert_eq!((client.status(), client.labels()), (Ready, vec![1, 3, 9]));
    assert_eq!(client.get(1), Some(Health(1)));
    assert_eq!(client.copy(9), own);
    assert!(!client.world().is_alive(later));

    // A new server takes the save as it is, whoever was connected.
    let mut other = Game::new(|_| {});
    let resumed = other.world().resume(saved.bytes()).unwrap();
    let differences = resumed.differences().join("\n");
    assert!(!differences.contains("lacks"), "{differences}");
    other.join(true, |_| {});
    assert_eq!(other.client().labels(), [1]);
}

/// NET-5
#[test]
fn a_server_whose_world_is_cleared_drops_its_clients_and_takes_new_ones() {
    let mut game = Game::pair();
    game.spawn(1);
    game.step();
    game.world().clear_all().unwrap();
    game.run(SECOND);
    assert!(matches!(game.client().status(), Closed(_)));
    game.spawn(2);
    game.join(true, |_| {});
    assert_eq!(game.clients[1].labels(), [2]);
}

/// NET-5
#[test]
fn a_client_knows_the_copy_of_its_own_connection() {
    let mut game = Game::new(|_| {});
    for label in 0..2 {
        let connection = game.join(true, |_| {});
        game.world().set(connection, Networked);
        game.world()
            .spawn_child(connection, (Networked, Label(label)));
    }
    game.step();
    for (label, client) in (0..).zip(&mut game.clients) {
        let (ship, world) = (client.copy(label), client.world());
        let own = world.filter(vecs::parent(has::<OwnConnection>()));
        assert!(own.iter(world).eq([ship]));
    }
}

/// NET-22, NET-23
#[test]
fn the_reason_for_closing_arrives_over_a_slow_link_and_the_entities_stay() {
    let mut game = Game::pair();
    let (connection, ship) = (game.connection(0).unwrap(), game.spawn(1));
    game.world().set_parent(ship, connection);
    game.step();
    game.weather.delay = 10;
    game.world().close_connection(connection, "be kind");
    game.run(25);

    let reason = CloseReason::Server("be kind".into());
    assert_eq!(game.reasons(), std::slice::from_ref(&reason));
    assert!(game.client().link.is_none());
    assert_eq!(game.client().statuses, [Connecting, Ready, Closed(reason)]);
    assert_eq!(game.client().labels(), [1]);
}

/// NET-22
#[test]
fn each_end_gives_up_after_ten_silent_seconds() {
    let mut game = Game::pair();
    game.join(true, |_| {});
    game.clients[0].link().up.stalled = channel::ALL.into();
    game.clients[1].link().down.stalled = channel::ALL.into();
    game.run(10 * SECOND - 2);
    assert_eq!(game.reasons(), []);
    assert_eq!(game.clients[1].status(), Ready);

    game.run(4);
    assert!(game.connection(0).is_none() && game.clients[0].link.is_none());
    assert_eq!(game.reasons()[0], CloseReason::Silent);
    assert_eq!(game.clients[1].status(), Closed(CloseReason::Silent));
}

/// NET-22
#[test]
fn a_client_that_talks_but_never_joins_is_dropped() {
    let mut game = Game::new(|_| {});
    game.add_client(|_| {});
    game.connect(0);
    game.client().link().up.stalled = vec![channel::ORDERED];
    game.run(10 * SECOND + 2);
    assert_eq!(game.reasons(), [CloseReason::Silent]);
}

/// NET-22
#[test]
fn a_paused_server_keeps_its_clients() {
    #[derive(Resource)]
    struct Running;
    let mut game = Game::new(|app| {
        (app.insert_resource(Running)).run_vecs_if(resource_exists::<Running>);
    });
    game.join(true, |_| {});
    game.server.world_mut().remove_resource::<Running>();
    game.run(12 * SECOND);
    assert_eq!(game.client().status(), Ready);

    // A newcomer is not ready until the game has had a frame in which to give it a view.
    game.add_client(|_| {});
    game.connect(1);
    game.run(SECOND);
    assert_eq!(game.clients[1].status(), Connecting);
    game.server.insert_resource(Running);
    game.step();
    assert_eq!(game.clients[1].status(), Ready);
}

/// NET-23
#[test]
fn a_new_connection_replaces_the_entities_of_the_old() {
    let mut game = Game::pair();
    let log = log_labels(game.client().world());
    let gone = game.spawn(1);
    game.spawn(2);
    game.step();
    game.client().world().leave_server();
    game.run(3);
    assert_eq!(game.reasons(), [CloseReason::Left]);
    assert_eq!(log.take(), ["+1", "+2"]);

    game.world().destroy(gone);
    let show_all = |world: &mut World, connection| world.set(connection, View::new(true));
    game.world().component::<NetworkClient>().on_add(show_all);
    game.connect(0);
    game.run(2);
    assert_eq!(log.take(), ["-1", "-2", "+2"]);
    let left = Closed(CloseReason::Left);
    let statuses = [Connecting, Ready, left, Connecting, Ready];
    assert_eq!(game.client().statuses, statuses);
}

/// NET-23
#[test]
fn a_failed_attempt_to_connect_is_one_disconnect() {
    let mut game = Game::new(|_| {});
    game.add_client(|_| {});
    assert_eq!(game.client().status(), Offline);
    for state in [ClientState::Connecting, ClientState::Disconnected] {
        game.client().app.insert_resource(NextState::Pending(state));
        game.run(2);
    }
    let lost = Closed(CloseReason::Lost);
    assert_eq!(game.client().statuses, [Connecting, lost]);
}

/// NET-23
#[test]
fn a_client_that_leaves_while_connecting_does_not_join() {
    let mut game = Game::new(|_| {});
    game.add_client(|_| {});
    let connecting = NextState::Pending(ClientState::Connecting);
    game.client().app.insert_resource(connecting);
    game.client().world().leave_server();
    game.step();
    game.connect(0);
    game.run(3);
    assert_eq!(game.connection(0), None);
    assert_eq!(
        game.client().statuses,
        [Connecting, Closed(CloseReason::Left)]
    );
}

/// NET-5, NET-15
#[test]
fn an_edge_that_a_resume_cuts_does_not_pass_to_the_next_holder_of_the_handle() {
    let mut game = Game::pair();
    let connection = game.connection(0).unwrap();
    let fan = game.world().spawn_child(connection, (Networked, Label(1)));
    game.world().add_target::<Likes>(fan, fan);
    let saved = game.world().save(SaveFormat::Binary).unwrap();
    let idol = game.spawn(2);
    game.world().add_target::<Likes>(fan, idol);
    game.step();

    game.world().resume(saved.bytes()).unwrap();
    assert_eq!(game.spawn(3), idol);
    game.step();
    let copy = game.client().copy(1);
    assert!(game.client().world().targets::<Likes>(copy).eq([copy]));
}
