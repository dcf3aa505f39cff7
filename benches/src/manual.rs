//! Prints the main table of `docs/performance.md`, and then the README's: `peers --markdown`.

use std::error::Error;
use std::io::Write;

use crate::case::{Case, Library};
use crate::measure::{Timings, measure};
use crate::report::rounded;

const RUNS: usize = 3;

/// The cases that the README shows, in its words.
const HEADLINES: &[(&str, &str)] = &[
    (
        "game_frame",
        "a whole frame of a game with 50,000 entities of 12 kinds and 40 systems",
    ),
    (
        "idle",
        "a frame in which 100 reactive systems have nothing to do",
    ),
    ("add_remove_watched", "adding and removing a watched tag"),
    ("spawn", "spawning"),
    (
        "game_sweeps",
        "loops over ten kinds of entity that were spawned in mixed order",
    ),
    (
        "mirror_all",
        "a whole frame in which all move and are mirrored to `Transform`",
    ),
    (
        "mirror_churn",
        "a whole frame in which mirrored entities only come and go",
    ),
    (
        "each_tagged",
        "a loop over a random tenth that was tagged after spawning",
    ),
];

pub fn report(out: &mut impl Write, cases: &[&Case]) -> Result<(), Box<dyn Error>> {
    // A case's runs are minutes apart, so that their range shows how the machine drifts.
    let mut runs = vec![Vec::new(); cases.len()];
    for run in 1..=RUNS {
        eprintln!("run {run} of {RUNS}");
        for (runs, case) in runs.iter_mut().zip(cases) {
            runs.push(measure(case)?);
        }
    }
    for runs in &mut runs {
        runs.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    }

    writeln!(
        out,
        "| Case | Work | ns per | bevy_vecs | bevy_ecs | hecs | flecs | Ratio | Range |"
    )?;
    writeln!(out, "|---|---|---|--:|--:|--:|--:|--:|--:|")?;
    for (case, runs) in cases.iter().zip(&runs) {
        writeln!(out, "{}", row(case, runs))?;
    }

    writeln!(out, "\n| Work | Ratio |\n|---|--:|")?;
    for (name, work) in HEADLINES {
        if let Some(index) = cases.iter().position(|case| case.name == *name) {
            writeln!(out, "| {work} | {:.2} |", ratio(&runs[index][RUNS / 2]))?;
        }
    }
    Ok(())
}

/// Our time over that of the first peer, which is `bevy_ecs` wherever that takes part. Not a number
/// if the case has no peer.
fn ratio(timings: &Timings) -> f64 {
    let peer = timings.iter().find(|side| *side.0 != Library::Vecs);
    timings[&Library::Vecs] / peer.map_or(f64::NAN, |side| *side.1)
}

/// The times are those of the middle run. `runs` is sorted by ratio.
fn row(case: &Case, runs: &[Timings]) -> String {
    let middle = &runs[RUNS / 2];
    let time = |library| middle.get(&library).copied().map(rounded);
    let times = Library::ALL.map(|library| time(library).unwrap_or_default());
    format!(
        "| `{}` | {} | {} | {} | **{:.2}** | {:.2}–{:.2} |",
        case.name,
        case.work,
        case.unit,
        times.join(" | "),
        ratio(middle),
        ratio(&runs[0]),
        ratio(&runs[RUNS - 1]),
    )
}
