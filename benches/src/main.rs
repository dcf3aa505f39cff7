//! Measures `bevy_vecs` beside other ECS libraries.
//!
//! ```text
//! cargo run --release -p peers [CASE...]            a table of one run
//! cargo run --release -p peers -- --json [CASE...]  a line of JSON per case
//! cargo run --release -p peers -- --markdown        the manual's tables, from three runs
//! cargo run --release -p peers -- --profile CASE    our side alone, for a profiler
//! cargo run --release -p peers -- --cliffs          writes in a fresh, a crowded and a watched world
//! cargo run --release -p peers -- --scaling [ROW...] how our cost grows with size
//! cargo run --release -p peers -- --growth          the same, beside Bevy
//! cargo run --release -p peers -- --memory          bytes an entity, beside Bevy
//! cargo run --release -p peers -- --soak            the heap over a million frames
//! ```
//!
//! A [`case::Case`] is one piece of work, written once per library as a [`side::Side`].

mod case;
mod cases;
mod checksum;
mod cliffs;
mod components;
mod crowd;
mod growth;
mod heap;
mod inputs;
mod manual;
mod measure;
mod memory;
mod options;
mod profile;
mod report;
mod scaling;
mod side;
mod soak;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use options::{Options, Report};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let Options {
        cases,
        rows,
        report,
    } = Options::parse(std::env::args().skip(1))?;
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; pass `--release` for meaningful times");
    }

    let mut out = io::stdout().lock();
    match report {
        Report::Cases(format) => {
            write!(out, "{}", format.header())?;
            for case in cases {
                writeln!(out, "{}", format.line(case, &measure::measure(case)?))?;
            }
        }
        Report::Profile { library, rounds } => {
            for case in cases {
                profile::report(&mut out, case, library, rounds)?;
            }
        }
        Report::Manual => manual::report(&mut out, &cases)?,
        Report::Cliffs => cliffs::report(&mut out)?,
        Report::Scaling => scaling::report(&mut out, &rows)?,
        Report::Growth => growth::report(&mut out)?,
        Report::Memory => memory::report(&mut out)?,
        Report::Soak => soak::report(&mut out)?,
    }
    Ok(())
}
