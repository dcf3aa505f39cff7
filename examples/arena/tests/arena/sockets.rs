//! Whole games. Each test opens a server of its own on a free loopback port.

use std::{
    io::{ErrorKind, Read, Write},
    net::{Ipv4Addr, TcpStream},
    process::Command,
    thread,
};

use aeronet_io::Session;
use aeronet_transport::{Transport, lane::LaneIndex};
use aeronet_websocket::tungstenite;
use arena::{
    client::{self, Standing},
    field::{self, TICK_RATE},
    host::Host,
    protocol::{Hull, Pose, own_ship, score_table},
};
use bevy::{platform::time::Instant, prelude::*};
use bevy_replicon::prelude::RepliconChannels;
use bevy_vecs::{prelude::*, vecs::Filter};
use bevy_vecs_net::{NetWorldExt, NetworkClient};

/// The ticks to wait for something. It is less than the silence after which any client is dropped.
const PATIENCE: u32 = 8 * TICK_RATE;

fn open(bots: usize) -> Host {
    let mut host = Host::open((Ipv4Addr::LOCALHOST, 0).into(), 7, bots).unwrap();
    play_until(&mut host, "the bots join", |host| host.report().is_ok());
    host
}

#[track_caller]
fn play_until(host: &mut Host, what: &str, mut is_done: impl FnMut(&mut Host) -> bool) {
    for _ in 0..PATIENCE {
        host.tick().unwrap();
        if is_done(host) {
            return;
        }
    }
    panic!("waited in vain until {what}");
}

fn world(app: &App) -> &vecs::World {
    app.world().resource::<VecsWorld>()
}

fn matching(app: &App, predicate: vecs::Predicate) -> Vec<vecs::Entity> {
    Filter::new(predicate).iter(world(app)).collect()
}

fn names(app: &App) -> Vec<String> {
    let mut names: Vec<_> = score_table(world(app))
        .into_iter()
        .map(|row| row.0.name)
        .collect();
    names.sort();
    names
}

fn open_sockets(host: &mut Host) -> usize {
    let bevy = host.server.world_mut();
    bevy.query::<&Session>().iter(bevy).count()
}

/// Waits until the last bot is out, and removes it.
#[track_caller]
fn reason_for_dropping_out(host: &mut Host) -> String {
    play_until(host, "the bot is out", |host| {
        client::is_out(world(host.bots.last().unwrap()))
    });
    match world(&host.bots.pop().unwrap()).global() {
        Some(Standing::Out(reason)) => reason.clone(),
        other => unreachable!("{other:?}"),
    }
}

/// Checks that the two bots of `open(2)` are the only clients, and are still being sent the game.
#[track_caller]
fn assert_the_others_play_on(host: &mut Host) {
    play_until(host, "only the bots are connected", |host| {
        open_sockets(host) == 2
    });
    let before = host.report().unwrap();
    play_until(host, "the bots are sent more", |host| {
        let now = host.report().unwrap().traffic;
        now.iter()
            .zip(&before.traffic)
            .all(|(now, then)| now.received > then.received + 1000)
    });
    assert_eq!(matching(&host.server, has::<NetworkClient>()).len(), 2);
    assert_eq!(names(&host.server), ["Rigel", "Vega"]);
}

/// NET-6, NET-9, NET-17
#[test]
fn bots_score_and_are_sent_only_their_part_of_the_field() {
    let mut host = open(3);
    for _ in 0..3 {
        let before: u32 = host
            .report()
            .unwrap()
            .scores
            .iter()
            .map(|row| row.1.points)
            .sum();
        play_until(&mut host, "points are scored", |host| {
            host.bots.iter().for_each(assert_holds_only_what_is_near);
            let mut tables = host.bots.iter().map(|bot| score_table(world(bot)));
            tables.all(|table| table.iter().map(|row| row.1.points).sum::<u32>() > before)
        });
    }
    let report = host.report().unwrap();
    for bot in &report.traffic {
        assert!(
            (10..report.entities * 2 / 3).contains(&bot.entities),
            "{report}"
        );
    }
}

fn assert_holds_only_what_is_near(bot: &App) {
    let position = |entity| world(bot).get::<Pose>(entity).unwrap().position;
    for ship in matching(bot, own_ship()) {
        for other in matching(bot, has::<Hull>()) {
            // Two cells, and what both can have moved while their poses are shown late.
            let distance = (position(other) - position(ship)).abs().max_element();
            assert!(distance < 2.0 * field::CELL_SIZE + 6.0, "{distance}");
        }
    }
}

/// NET-5, NET-10
#[test]
fn players_come_and_go_in_every_score_table() {
    let mut host = open(2);
    let all_list = |expected: &'static [&str]| {
        move |host: &mut Host| host.bots.iter().all(|bot| names(bot) == expected)
    };
    host.add_bot("Late");
    play_until(
        &mut host,
        "all list three",
        all_list(&["Late", "Rigel", "Vega"]),
    );
    drop(host.bots.remove(0));
    play_until(&mut host, "all list two", all_list(&["Late", "Rigel"]));
}

/// NET-22, NET-23
#[test]
fn a_client_that_was_thrown_out_hears_why_and_can_rejoin() {
    let mut host = open(1);
    let connection = matching(&host.server, has::<NetworkClient>())[0];
    let mut server = host.server.world_mut().resource_mut::<VecsWorld>();
    server.close_connection(connection, "time for bed");
    play_until(&mut host, "it is out", |host| {
        client::is_out(world(&host.bots[0]))
    });
    assert!(host.report().err().unwrap().contains("time for bed"));

    (0..3).for_each(|_| host.tick().unwrap());
    host.bots[0]
        .world_mut()
        .run_system_cached(client::connect)
        .unwrap();
    play_until(&mut host, "it flies again", |host| {
        host.report().is_ok() && matching(&host.bots[0], own_ship()).len() == 1
    });
    assert_eq!(names(&host.bots[0]), ["Vega"]);
}

/// NET-18
#[test]
fn a_refused_client_hears_why() {
    let mut host = open(2);
    host.add_bot("no spaces");
    assert!(reason_for_dropping_out(&mut host).starts_with("a name is"));
    assert_the_others_play_on(&mut host);
}

/// A masked binary WebSocket frame that claims a length, with a mask of zeros.
fn frame(length: u64, payload: &[u8]) -> Vec<u8> {
    let length = match length {
        0..126 => vec![0x80 | length as u8],
        126..65536 => [&[0x80 | 126][..], &(length as u16).to_be_bytes()].concat(),
        _ => [&[0x80 | 127][..], &length.to_be_bytes()].concat(),
    };
    [&[0x82][..], &length, &[0; 4], payload].concat()
}

/// Opens a WebSocket to the host, and gives the TCP stream under it.
fn shake_hands(host: &mut Host) -> TcpStream {
    let (address, stream) = (host.address(), TcpStream::connect(host.address()).unwrap());
    let copy = stream.try_clone().unwrap();
    let opening =
        thread::spawn(move || tungstenite::client(format!("ws://{address}"), copy).is_ok());
    play_until(host, "the socket opens", |host| {
        opening.is_finished() && open_sockets(host) == 3
    });
    assert!(opening.join().unwrap());
    stream
}

#[track_caller]
fn assert_is_closed_for(host: &mut Host, mut stream: TcpStream, what: &str, bytes: &[u8]) {
    stream.write_all(bytes).unwrap();
    stream.set_nonblocking(true).unwrap();
    play_until(host, &format!("the server hangs up on {what}"), |_| {
        let rest = stream.read_to_end(&mut Vec::new());
        !rest.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    });
    assert_the_others_play_on(host);
}

/// NET-24
#[test]
fn bad_bytes_and_oversized_frames_close_only_their_socket() {
    let mut host = open(2);
    let stream = TcpStream::connect(host.address()).unwrap();
    assert_is_closed_for(
        &mut host,
        stream,
        "what is not HTTP",
        b"\x00\xff nonsense\r\n\r\n",
    );

    for (what, bytes) in [
        ("what is not a frame", vec![0xff; 32]),
        ("a truncated packet", frame(1, &[0])),
        ("a packet of nonsense", frame(64, &[0xff; 64])),
        // These two send no payload, so a server that waited for it would fail the test.
        ("a frame of 2 kB", frame(2000, &[])),
        ("a frame of 1 TB", frame(1 << 40, &[])),
    ] {
        let stream = shake_hands(&mut host);
        assert_is_closed_for(&mut host, stream, what, &bytes);
    }
}

/// NET-24
#[test]
fn bad_messages_in_good_packets_close_only_their_connection() {
    let mut host = open(2);
    for (message, expected) in [(vec![0xff; 9], "decode"), (vec![0; 20_000], "bytes")] {
        host.add_bot("Faulty");
        play_until(&mut host, "it joins", |host| host.report().is_ok());
        let bevy = host.bots[2].world_mut();
        let last_channel = bevy.resource::<RepliconChannels>().client_channels().len() - 1;
        let lane = LaneIndex::new(last_channel.try_into().unwrap());
        let mut transport = bevy.query::<&mut Transport>().single_mut(bevy).unwrap();
        transport
            .send
            .push(lane, message.into(), Instant::now())
            .unwrap();

        let reason = reason_for_dropping_out(&mut host);
        assert!(reason.contains(expected), "{reason}");
        assert_the_others_play_on(&mut host);
    }
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let host = open(0);
    let error = Host::open(host.address(), 0, 0).err().unwrap();
    let start = format!(
        "cannot listen on {}: failed to bind socket: ",
        host.address()
    );
    assert!(error.starts_with(&start), "{error}");
}

#[test]
fn the_match_command_prints_scores_and_traffic() {
    let output = Command::new(env!("CARGO_BIN_EXE_arena"))
        .args(["match", "--seconds", "3", "--bots", "2"])
        .output()
        .unwrap();
    let [text, log] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{log}");
    assert!(!log.contains("ERROR") && !log.contains("WARN"), "{log}");
    assert!(text.contains("points") && text.contains("kB/s"), "{text}");
    assert_eq!(
        text.lines()
            .filter(|line| line.starts_with("Vega "))
            .count(),
        2,
        "{text}"
    );
}
