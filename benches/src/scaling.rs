//! Shows how the cost of `bevy_vecs`'s work grows with its size: `peers --scaling`.

mod bystanders;
mod hierarchy;
mod mirror;
mod saves;

use std::io::{self, Write};
use std::time::{Duration, Instant};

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
    mirror::SHAPES,
    saves::SHAPES,
];
const ROUNDS: usize = 5;

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Prints the median time of each shape at each size, with the sizes interleaved.
pub fn report(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "| work | size | ms | over the size before |")?;
    writeln!(out, "|---|--:|--:|--:|")?;
    for shape in SHAPES.iter().copied().flatten() {
        let mut samples = vec![Vec::new(); shape.sizes.len()];
        for _ in 0..ROUNDS {
            for (samples, &size) in samples.iter_mut().zip(shape.sizes) {
                samples.push((shape.run)(size).as_secs_f64() * 1000.0);
            }
        }
        let mut previous = None;
        for (samples, size) in samples.into_iter().zip(shape.sizes) {
            let ms = crate::measure::median(samples);
            let growth = previous
                .replace(ms)
                .map(|previous| format!("{:.1}", ms / previous));
            writeln!(
                out,
                "| `{}` | {size} | {ms:.2} | {} |",
                shape.name,
                growth.unwrap_or_default()
            )?;
        }
    }
    Ok(())
}
