//! Measures `bevy_vecs` beside other ECS libraries.
//!
//! ```text
//! cargo run --release -p peers [CASE...]            a Markdown table
//! cargo run --release -p peers -- --json [CASE...]  a line of JSON per case
//! cargo run --release -p peers -- --scaling         how our cost grows with size
//! cargo run --release -p peers -- --growth          the same, beside Bevy
//! cargo run --release -p peers -- --memory          bytes an entity, beside Bevy
//! cargo run --release -p peers -- --soak            the heap over a million frames
//! ```
//!
//! A [`case::Case`] is one piece of work, written once per library as a [`side::Side`].

mod case;
mod cases;
mod checksum;
mod components;
mod growth;
mod heap;
mod inputs;
mod measure;
mod memory;
mod options;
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
        format,
        cases,
        report,
    } = Options::parse(std::env::args().skip(1))?;
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; pass `--release` for meaningful times");
    }

    let mut out = io::stdout().lock();
    match report {
        Report::Scaling => return Ok(scaling::report(&mut out)?),
        Report::Growth => return growth::report(&mut out),
        Report::Memory => return Ok(memory::report(&mut out)?),
        Report::Soak => return soak::report(&mut out),
        Report::Cases => {}
    }
    write!(out, "{}", format.header())?;
    for case in cases {
        let timings = measure::measure(case)?;
        writeln!(out, "{}", format.line(case, &timings))?;
    }
    Ok(())
}
