//! The server's command line.

use std::{
    error::Error, fmt::Display, net::Ipv4Addr, process::ExitCode, str::FromStr, time::UNIX_EPOCH,
};

use arena::{field::TICK_RATE, host::Host, protocol::DEFAULT_ADDRESS};
use bevy::{app::App, log::LogPlugin};
use pico_args::Arguments;

const USAGE: &str = "\
usage: arena serve [--listen ADDRESS] [--bots N] [--seed N]
       arena match [--seconds N] [--bots N] [--seed N]

  serve              runs a server until it is interrupted
  match              lets bots play on a free loopback port, and prints the scores and the traffic

  --listen ADDRESS   an IP address and a port (default: 127.0.0.1:5757)
  --seconds N        the length of the match (default: 20)
  --bots N           the bots that join (default: 5)
  --seed N           decides the rocks (default: the time)";

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    if let Err(error) = run(Arguments::from_env()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(mut args: Arguments) -> Result {
    if args.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let command = args.subcommand()?;
    let bots = option(&mut args, "--bots")?.unwrap_or(5);
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    let seed = option(&mut args, "--seed")?.unwrap_or(now.as_secs());
    // The logger belongs to the process, so the server and all its bots share this one.
    App::new().add_plugins(LogPlugin::default());

    match command.as_deref() {
        Some("serve") => {
            let address = option(&mut args, "--listen")?.unwrap_or(DEFAULT_ADDRESS.parse()?);
            refuse_the_rest(args)?;
            serve(Host::open(address, seed, bots)?)
        }
        Some("match") => {
            let seconds = option(&mut args, "--seconds")?.unwrap_or(20);
            refuse_the_rest(args)?;
            play(
                Host::open((Ipv4Addr::LOCALHOST, 0).into(), seed, bots)?,
                seconds,
            )
        }
        _ => Err(format!("expected `serve` or `match`\n\n{USAGE}").into()),
    }
}

fn serve(mut host: Host) -> Result {
    println!("Listening on ws://{}", host.address());
    if !host.address().ip().is_loopback() {
        eprintln!("warning: other machines can reach this server, which has no TLS and no log-in");
    }
    loop {
        host.tick()?;
    }
}

fn play(mut host: Host, seconds: u32) -> Result {
    for _ in 0..u64::from(seconds) * u64::from(TICK_RATE) {
        host.tick()?;
    }
    print!("{}", host.report()?);
    Ok(())
}

fn option<T: FromStr<Err: Display>>(args: &mut Arguments, name: &'static str) -> Result<Option<T>> {
    args.opt_value_from_str(name)
        .map_err(|error| format!("`{name}`: {error}").into())
}

fn refuse_the_rest(args: Arguments) -> Result {
    match args.finish().first() {
        Some(extra) => Err(format!("unexpected argument {extra:?}\n\n{USAGE}").into()),
        None => Ok(()),
    }
}
