//! Shows how the cost of `bevy_vecs`'s work grows with its size: `peers --scaling`.

mod bystanders;
mod hierarchy;
mod hubs;
mod mirror;
mod retention;
mod saves;
mod scenes;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::measure::median;
use crate::report::rounded;

/// A piece of work that can be done at any size.
pub struct Shape {
    pub name: &'static str,
    /// Each is ten times the one before.
    pub sizes: &'static [usize],
    /// Sets the work up, and returns the time that the work itself took.
    pub run: fn(usize) -> Duration,
}

const SHAPES: &[&[Shape]] = &[
    bystanders::SHAPES,
    hierarchy::SHAPES,
    hubs::SHAPES,
    scenes::SHAPES,
    mirror::SHAPES,
    saves::SHAPES,
];
const ROUNDS: usize = 5;

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The name that selects the table of memory.
const RETENTION: &str = "retention";

/// The names of all the rows.
pub fn names() -> impl Iterator<Item = &'static str> {
    let shapes = SHAPES.iter().copied().flatten();
    shapes.map(|shape| shape.name).chain([RETENTION])
}

/// Prints the rows whose names start with one of `prefixes`, or all if there is none.
pub fn report(out: &mut impl Write, prefixes: &[String]) -> io::Result<()> {
    let is_wanted =
        |name: &str| prefixes.is_empty() || prefixes.iter().any(|p| name.starts_with(p));
    writeln!(out, "| Work | Sizes | ms at each | Growth |")?;
    writeln!(out, "|---|---|---|---|")?;
    for shape in SHAPES.iter().copied().flatten() {
        if is_wanted(shape.name) {
            writeln!(out, "{}", row(shape))?;
        }
    }
    // Counting the heap slows every allocation from then on, so this comes last.
    if is_wanted(RETENTION) {
        writeln!(out)?;
        retention::report(out)?;
    }
    Ok(())
}

/// The median time at each size, with the sizes interleaved.
fn row(shape: &Shape) -> String {
    fn list(cells: impl Iterator<Item = String>) -> String {
        Vec::from_iter(cells).join("; ")
    }

    let mut samples = vec![Vec::new(); shape.sizes.len()];
    for _ in 0..ROUNDS {
        for (samples, &size) in samples.iter_mut().zip(shape.sizes) {
            samples.push((shape.run)(size).as_secs_f64() * 1000.0);
        }
    }
    let times = Vec::from_iter(samples.into_iter().map(median));
    format!(
        "| `{}` | {} | {} | {} |",
        shape.name,
        list(shape.sizes.iter().map(usize::to_string)),
        list(times.iter().copied().map(rounded)),
        list(times.windows(2).map(|ms| format!("{:.1}", ms[1] / ms[0]))),
    )
}
