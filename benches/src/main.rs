//! Measures `bevy_vecs` beside other ECS libraries.
//!
//! ```text
//! cargo run --release -p peers [CASE...]            a Markdown table
//! cargo run --release -p peers -- --json [CASE...]  a line of JSON per case
//! cargo run --release -p peers -- --scaling         how our cost grows with size
//! ```
//!
//! A [`case::Case`] is one piece of work, written once per library as a [`side::Side`].

mod case;
mod cases;
mod checksum;
mod components;
mod inputs;
mod measure;
mod options;
mod report;
mod scaling;
mod side;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use options::Options;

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
        scaling,
    } = Options::parse(std::env::args().skip(1))?;
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; pass `--release` for meaningful times");
    }

    let mut out = io::stdout().lock();
    if scaling {
        return Ok(scaling::report(&mut out)?);
    }
    write!(out, "{}", format.header())?;
    for case in cases {
        let timings = measure::measure(case)?;
        writeln!(out, "{}", format.line(case, &timings))?;
    }
    Ok(())
}
