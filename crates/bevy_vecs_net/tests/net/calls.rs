//! Input and calls.

use crate::support::*;

fn push(push: i32) -> Stick {
    let aim = Entity::DEAD;
    Stick { push, aim }
}

/// A server that doubles numbers, and logs each call with its caller.
fn doubler() -> (Game, Log<(Entity, i32)>) {
    let log = Log::new();
    let calls = log.clone();
    let game = Game::new(|app| {
        app.on_client_call(move |_, connection, Double(n)| {
            calls.push((connection, n));
            n.checked_mul(2).ok_or("too big".into())
        });
    });
    (game, log)
}

const STORM: Weather = Weather {
    loss: 0.2,
    repeats: 0.3,
    delay: 2,
    jitter: 6,
};

/// NET-17
#[test]
fn input_is_repeated_and_each_arrival_sets_it() {
    let mut game = Game::pair();
    let sets = log_sets::<NetworkInput<Stick>>(game.world());
    game.run(2);
    assert_eq!(sets.take(), []);
    game.client().world().set_input(push(1));
    game.run(4);
    assert_eq!(sets.take(), vec![NetworkInput(push(1)); 3]);
}

/// NET-17
#[test]
fn an_older_input_never_replaces_a_newer() {
    let mut game = Game::pair();
    let sets = log_sets::<NetworkInput<Stick>>(game.world());
    game.weather = STORM;
    for n in 0..200 {
        game.client().world().set_input(push(n));
        game.step();
    }
    let pushes: Vec<_> = sets.take().iter().map(|input| input.push).collect();
    assert!(
        pushes.len() > 50 && pushes.is_sorted_by(|a, b| a < b),
        "{pushes:?}"
    );
}

/// NET-14, NET-24
#[test]
fn a_client_can_name_only_what_it_sees() {
    let mut game = Game::new(|_| {});
    let (connection, rock) = (game.join(!has::<Secret>(), |_| {}), game.spawn(1));
    game.step();
    let aim = game.client().copy(1);
    game.client().world().set_input(Stick { push: 0, aim });
    game.run(2);
    let aim = |game: &mut Game| {
        (game.world().get::<NetworkInput<Stick>>(connection))
            .unwrap()
            .aim
    };
    assert_eq!(aim(&mut game), rock);

    // The client does not hear that the rock has left its view, and goes on aiming at it.
    game.client().link().down.stalled = channel::ALL.into();
    game.world().set(rock, Secret(0));
    game.run(2);
    assert_eq!(aim(&mut game), Entity::DEAD);
}

/// NET-18
#[test]
fn a_client_gets_a_reply_or_an_error() {
    let (mut game, calls) = doubler();
    game.join(true, |_| {});
    let connection = game.join(true, |_| {});
    let (replies, unhandled) = (Log::new(), Log::new());
    let world = game.clients[1].world();
    world.call_server(Double(4), replies.on_reply());
    world.call_server(Double(i32::MAX), replies.on_reply());
    world.call_server(Nest::default(), unhandled.on_reply());
    game.run(2);
    assert_eq!(calls.take(), [(connection, 4), (connection, i32::MAX)]);
    let refused = CallError::Refused("too big".into());
    assert_eq!(replies.take(), [Ok(8), Err(refused)]);
    assert_eq!(unhandled.take(), [Err(CallError::NoHandler)]);
}

/// NET-14, NET-18
#[test]
fn the_server_calls_a_client_about_an_entity_of_the_same_frame() {
    let mut game = Game::new(|_| {});
    let connection = game.join(true, |app| {
        app.on_server_call(|world, Fetch(gun)| world.parent(gun).ok_or("no parent".into()));
    });
    let (ship, gun, replies) = (game.spawn(1), game.spawn(2), Log::new());
    game.world().set_parent(gun, ship);
    (game.world()).call_client(connection, Fetch(gun), replies.on_reply());
    game.client().link().down.stalled = vec![channel::UPDATES];
    game.run(3);
    game.client().link().down.stalled.clear();
    game.run(2);
    assert_eq!(replies.take(), [Ok(ship)]);
}

/// NET-18
#[test]
fn a_handler_runs_once_for_each_call_despite_loss_and_repeats() {
    let (mut game, calls) = doubler();
    let (connection, replies) = (game.join(true, |_| {}), Log::new());
    game.weather = STORM;
    game.client().link().up.tap = Some(Vec::new());
    // These are more than may be open at once, so some wait at the client.
    for n in 0..100 {
        (game.client().world()).call_server(Double(n), replies.on_reply());
    }
    game.run(4 * SECOND);
    for (channel, message) in game.client().link().up.tap.take().unwrap() {
        game.inject(0, channel, message);
    }
    game.run(SECOND);
    assert!(
        calls
            .take()
            .into_iter()
            .eq((0..100).map(|n| (connection, n)))
    );
    assert!(replies.take().into_iter().eq((0..100).map(|n| Ok(2 * n))));
    assert_eq!(game.reasons(), []);
}

/// NET-18
#[test]
fn a_call_made_while_connecting_waits_for_the_connection() {
    let (mut game, _) = doubler();
    game.add_client(|_| {});
    game.connect(0);
    let replies = Log::new();
    (game.client().world()).call_server(Double(1), replies.on_reply());
    game.run(3);
    assert_eq!(replies.take(), [Ok(2)]);
}

/// NET-19
#[test]
fn a_call_fails_after_five_seconds_and_a_late_reply_is_dropped() {
    let (mut game, _) = doubler();
    let (connection, replies) = (game.join(true, |_| {}), Log::new());
    game.client().link().up.stalled = vec![channel::ORDERED];
    (game.client().world()).call_server(Double(1), replies.on_reply());
    (game.world()).call_client(connection, Double(1), replies.on_reply());
    game.run(5 * SECOND - 1);
    assert_eq!(replies.take(), []);
    game.run(3);
    assert_eq!(replies.take(), vec![Err(CallError::TimedOut); 2]);

    game.client().link().up.stalled.clear();
    game.run(3);
    assert_eq!((replies.take(), game.reasons()), (vec![], vec![]));
}

/// NET-19
#[test]
fn a_disconnect_fails_the_open_calls_and_later_ones() {
    let (mut game, _) = doubler();
    let (connection, replies) = (game.join(true, |_| {}), Log::new());
    let call_both_ways = |game: &mut Game| {
        (game.client().world()).call_server(Double(1), replies.on_reply());
        (game.world()).call_client(connection, Double(1), replies.on_reply());
        game.step();
    };
    call_both_ways(&mut game);
    game.cut(0);
    game.step();
    assert_eq!(replies.take(), vec![Err(CallError::Disconnected); 2]);
    call_both_ways(&mut game);
    assert_eq!(replies.take(), vec![Err(CallError::Disconnected); 2]);
}

/// NET-17
#[test]
fn an_unlisted_input_and_a_call_for_the_other_end_are_errors() {
    let mut game = Game::new(|_| {});
    game.add_app(app(VecsPlugin, NetClientPlugin::default(), |app| {
        log_errors(app.add_plugins(protocol));
    }));
    let world = game.client().world();
    world.set_input(3_u8);
    world.call_client(Entity::DEAD, Double(1), |_, _| {});
    game.run(2);
    let errors = take_errors();
    assert!(
        errors.contains("`u8` is not the `networked_input`"),
        "{errors}"
    );
    assert!(errors.contains("`call_client` works only on the server"));
}

/// NET-18, NET-22
#[test]
fn the_reply_of_a_handler_that_closes_its_caller_still_arrives() {
    let mut game = Game::new(|app| {
        app.on_client_call(|world, connection, Double(_)| {
            world.close_connection(connection, "goodbye");
            Err("wrong password".into())
        });
    });
    game.join(true, |_| {});
    let replies = Log::new();
    (game.client().world()).call_server(Double(1), replies.on_reply());
    game.run(2);
    let refused = CallError::Refused("wrong password".into());
    assert_eq!(replies.take(), [Err(refused)]);
}
