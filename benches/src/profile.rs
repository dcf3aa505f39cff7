//! Runs one library's side of a case alone, for a profiler: `peers --profile CASE`.
//!
//! The steps run inside `profiled_steps`, so that a profiler can leave out the set-up:
//!
//! ```text
//! valgrind --tool=callgrind --toggle-collect='*profiled_steps*' peers --profile spawn
//! ```

use std::io::{self, Write};
use std::time::Duration;

use crate::case::{Case, Library, Round};
use crate::side::Side;

const WARM_UP_ROUNDS: usize = 2;

pub fn report(
    out: &mut impl Write,
    case: &Case,
    library: Library,
    rounds: usize,
) -> io::Result<()> {
    let steps = match case.round {
        Round::Single => 1,
        Round::Repeated(steps) => steps,
        Round::Calibrated => 1000,
    };
    for (_, build) in case.sides.iter().filter(|side| side.0 == library) {
        let mut side = build();
        for _ in 0..WARM_UP_ROUNDS {
            side.reset();
            side.run(steps);
        }
        let mut elapsed = Duration::ZERO;
        for _ in 0..rounds {
            side.reset();
            elapsed += profiled_steps(&mut side, steps);
        }
        let (name, unit, units) = (case.name, case.unit, rounds * steps * case.units_per_step);
        writeln!(out, "{name}, {library}: {units} x {unit} in {elapsed:?}")?;
    }
    Ok(())
}

#[inline(never)]
fn profiled_steps(side: &mut Side, steps: usize) -> Duration {
    // Using the result keeps this from becoming a tail call, which would leave no stack frame.
    std::hint::black_box(side.run(steps))
}
