//! Clients that send what they should not.

use allocation_counter::measure;
use bevy::time::TimeUpdateStrategy;

use crate::support::{channel::*, *};

/// A server that echoes nests, a client that is about to offend, and a bystander.
fn scene() -> (Game, Log<()>) {
    let log = Log::new();
    let calls = log.clone();
    let mut game = Game::new(|app| {
        app.on_client_call(move |_, _, nest: Nest| {
            calls.push(());
            Ok(nest)
        });
    });
    game.join(true, |_| {});
    game.join(true, |_| {});
    (game, log)
}

/// A request for the call `Nest` whose value is these bytes.
fn request(id: u64, value: &[u8]) -> Vec<u8> {
    let (call, request, kind) = (1_u8, 0_u8, 2_u8);
    let mut message = postcard::to_allocvec(&(call, request, id, kind, value.len() << 1)).unwrap();
    message.extend(value);
    message
}

/// The bytes of nests within nests. Each takes two levels: the struct, and `Some` or the list.
fn nests(depth: usize) -> Vec<u8> {
    [vec![1; depth - 1], vec![0; 1 + 2 * depth]].concat()
}

/// Has the first client offend, checks that it alone is closed at once, and gives the reason.
#[track_caller]
fn reason_for(offend: impl FnOnce(&mut Game)) -> CloseReason {
    let (mut game, _) = scene();
    let inputs = log_sets::<NetworkInput<Stick>>(game.world());
    offend(&mut game);
    let heap = measure(|| game.step_server());
    assert!(heap.bytes_max < 200_000, "{heap:?}");
    let [reason] = &game.reasons()[..] else {
        panic!("one client should have been closed: {:?}", game.reasons());
    };
    assert_eq!(inputs.take(), []);

    game.spawn(1);
    game.run(4);
    let closed = ConnectionStatus::Closed(reason.clone());
    assert_eq!(game.clients[0].status(), closed);
    assert!(game.clients[0].link.is_none() && game.clients[0].labels().is_empty());
    assert_eq!(game.clients[1].labels(), [1]);
    reason.clone()
}

#[track_caller]
fn assert_malformed(channel: usize, message: Vec<u8>) {
    let reason = reason_for(|game| game.inject(0, channel, message));
    assert!(matches!(reason, CloseReason::Malformed(_)), "{reason}");
}

/// NET-24
#[test]
fn what_is_within_the_limits_is_handled() {
    let (mut game, calls) = scene();
    game.inject(0, ORDERED, request(1, &nests(16)));
    let text = "x".repeat(4086);
    let largest = request(2, &postcard::to_allocvec(&(0_u8, 0_u8, text)).unwrap());
    assert_eq!(largest.len(), 4096);
    game.inject(0, ORDERED, largest);
    (3..=64).for_each(|id| game.inject(0, ORDERED, request(id, &nests(1))));
    game.run(2);
    assert_eq!((calls.take().len(), game.reasons()), (64, vec![]));
}

/// NET-24
#[test]
fn a_message_that_is_cut_short_or_padded_closes_its_sender() {
    let call = request(1, &nests(1));
    for len in 0..call.len() {
        assert_malformed(ORDERED, call[..len].into());
    }
    assert_malformed(ORDERED, [call, vec![0]].concat());
    assert_malformed(ORDERED, request(1, &[0, 0]));
    assert_malformed(ORDERED, request(1, &[0, 0, 0, 0]));
    // An input whose value has one of the two fields of a `Stick`.
    assert_malformed(INPUT, vec![100, 1, 2, 0]);
    assert_malformed(ACKS, vec![0]);
}

/// NET-24
#[test]
fn a_claim_of_endless_elements_is_refused_without_counting_them() {
    let endless = postcard::to_allocvec(&(0_u8, u64::MAX >> 1)).unwrap();
    assert_malformed(ORDERED, request(1, &endless));
    assert_malformed(
        INPUT,
        postcard::to_allocvec(&(100_u8, 1_u8, u64::MAX)).unwrap(),
    );
}

/// NET-24
#[test]
fn an_oversized_message_closes_its_sender_on_any_channel() {
    for (channel, len) in [(ACKS, 4098), (ORDERED, 4097), (INPUT, 10_000_000)] {
        let reason = reason_for(|game| game.inject(0, channel, vec![0; len]));
        assert_eq!(reason, CloseReason::TooLarge { limit: 4096 });
    }
}

/// NET-24
#[test]
fn a_deeply_nested_value_closes_its_sender() {
    for value in [nests(17), vec![1; 4000]] {
        let reason = reason_for(|game| game.inject(0, ORDERED, request(1, &value)));
        assert_eq!(reason, CloseReason::TooDeep { limit: 32 });
    }
}

/// NET-24
#[test]
fn a_flood_closes_its_sender() {
    let reason = reason_for(|game| (0..100_000).for_each(|_| game.inject(0, INPUT, vec![1, 0])));
    assert_eq!(reason, CloseReason::TooFrequent { limit: 500 });

    // Twice the rate uses up the allowance in a second.
    let (mut game, _) = scene();
    while game.reasons().is_empty() {
        (0..33).for_each(|_| game.inject(0, INPUT, vec![1, 0]));
        game.step();
        assert!(game.frame < 2 * SECOND);
    }
    assert!(game.frame > SECOND);
}

/// NET-24
#[test]
fn too_many_open_calls_close_the_caller() {
    let call = |game: &mut Game, id| game.inject(0, ORDERED, request(id, &nests(1)));
    let reason = reason_for(|game| (1..=65).for_each(|id| call(game, id)));
    assert_eq!(reason, CloseReason::TooManyCalls { limit: 64 });
}

/// NET-24
#[test]
fn random_bytes_never_cost_the_server_or_the_others_anything() {
    let (mut game, _) = scene();
    let ship = game.world().spawn_with((Networked, Label(1), Health(3)));
    let mut rng = fastrand::Rng::with_seed(24);
    for _ in 0..300 {
        if game.clients[0].link.is_none() {
            game.step();
            game.connect(0);
            game.run(2);
        }
        let mut message = request(rng.u64(1..100), &nests(rng.usize(1..4)));
        for _ in 0..rng.usize(1..4) {
            let index = rng.usize(..message.len());
            message[index] = rng.u8(..) >> rng.u8(..8);
        }
        game.inject(0, rng.usize(..3), message);
        game.step();
    }
    assert!(game.closed.len() > 25);
    assert_eq!(game.world().get(ship), Some(&Health(3)));
    assert_eq!(game.clients[1].statuses.len(), 2);
}

/// NET-24
#[test]
fn a_call_that_is_too_large_fails_at_the_client() {
    let (mut game, calls) = scene();
    let (text, replies) = ("x".repeat(5000), Log::new());
    let large = Nest {
        text,
        ..Nest::default()
    };
    game.client().world().call_server(large, replies.on_reply());
    game.run(2);
    assert_eq!(replies.take(), [Err(CallError::TooLarge)]);
    assert_eq!(calls.take(), []);
}

/// Gives the first client a new input in each of its frames, of which it has `frames` for each of
/// the server's.
fn fidget(game: &mut Game, frames: u32, seconds: u32) {
    let clock = TimeUpdateStrategy::ManualDuration(FRAME / frames);
    game.client().app.insert_resource(clock);
    for _ in 0..seconds * SECOND {
        game.step_server();
        for push in 0..frames as i32 {
            let aim = Entity::DEAD;
            game.client().world().set_input(Stick { push, aim });
            game.step_client(0);
        }
    }
}

/// NET-17, NET-24
#[test]
fn a_client_that_draws_quickly_sends_no_more_than_its_share() {
    let mut game = Game::pair();
    game.client().link().up.tap = Some(Vec::new());
    fidget(&mut game, 20, 1);
    let sent = game.client().link().up.tap.take().unwrap().len();
    assert!((100..=125).contains(&sent), "{sent} in 600 frames");
}

/// NET-24
#[test]
fn what_a_stalled_network_has_held_up_may_arrive_at_once() {
    let mut game = Game::pair();
    game.client().link().up.stalled = ALL.into();
    fidget(&mut game, 3, 8);
    game.client().link().up.stalled.clear();
    let inputs = log_sets::<NetworkInput<Stick>>(game.world());
    game.step();
    assert_eq!((inputs.take().len(), game.reasons()), (720, vec![]));
}

/// NET-24
#[test]
fn a_full_server_refuses_the_next_client() {
    let limits = Limits {
        clients: 1,
        ..Limits::default()
    };
    let mut game = Game::of(app(VecsPlugin, NetServerPlugin { limits }, protocol));
    game.join(true, |_| {});
    game.add_client(|_| {});
    game.connect(1);
    game.run(2);
    let full = ConnectionStatus::Closed(CloseReason::Full);
    assert_eq!(game.clients[1].status(), full);
    assert_eq!(game.clients[0].status(), ConnectionStatus::Ready);
}

/// NET-5, NET-23
#[test]
fn a_thousand_joins_and_leaves_cost_no_memory_and_no_entities() {
    let mut game = Game::new(|app| {
        let world = world_of(app);
        world.spawn_batch((0..3).map(|label| (Networked, Label(label), Health(0))));
        world
            .system("Age")
            .each(|health: &mut Health| health.0 += 1);
        let join = world.system("Join").with(has::<NetworkClient>());
        join.enter(|world: &mut World, connection| {
            // Each client has a view of its own, which names its connection.
            let ship = world.spawn_child(connection, (Networked, Label(3)));
            world.add_key(ship, connection);
            world.set(connection, View::new(has::<Health>() | connection));
            world.call_client(connection, Double(1), |_, _| {});
        });
    });
    game.add_client(|_| {});
    let visit = |game: &mut Game, round: u32| {
        game.connect(0);
        game.run(2);
        assert_eq!(game.client().labels(), [0, 1, 2, 3]);
        let connection = game.connection(0).unwrap();
        match round % 4 {
            0 => game.cut(0),
            1 => game.client().world().leave_server(),
            2 => game.world().close_connection(connection, "time is up"),
            _ => game.inject(0, ORDERED, vec![9]),
        }
        game.run(2);
        assert_eq!(game.closed.drain(..).count(), 1);
        game.client().statuses.clear();
    };
    let counts = |game: &mut Game| {
        [&mut game.server, &mut game.clients[0].app]
            .map(|app| (world_of(app).entity_count(), app.world().entity_count()))
    };

    (0..200).for_each(|round| visit(&mut game, round));
    let before = counts(&mut game);
    let heap = measure(|| (0..1000).for_each(|round| visit(&mut game, round)));
    assert_eq!(counts(&mut game), before);
    // A leak of as little as one handle for each visit would be more than this.
    assert!(heap.bytes_current < 8000, "{heap:?}");
}
