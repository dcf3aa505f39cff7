//! Times the sides of a case in turn, and checks that they did the same work.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use crate::case::{BuildSide, Case, Library, Round};
use crate::checksum::Checksum;
use crate::side::Side;

const WARM_UP_ROUNDS: usize = 3;
/// How many rounds are sampled: as many as fit in [`BUDGET`], within these bounds.
const ROUNDS: RangeInclusive<usize> = 15..=1001;
const BUDGET: Duration = Duration::from_millis(1500);
/// The shortest sample of a [`Round::Calibrated`] case.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(1);

/// Median nanoseconds per unit of work.
pub type Timings = BTreeMap<Library, f64>;

/// Two sides of a case hold different state, so their times cannot be compared.
#[derive(Debug, thiserror::Error)]
#[error(
    "the sides of `{case}` disagree {moment}: {} has {}, but {} has {}",
    .first.0, .first.1, .other.0, .other.1
)]
pub struct Disagreement {
    case: &'static str,
    moment: &'static str,
    first: (Library, Checksum),
    other: (Library, Checksum),
}

/// Measures every side of `case`. A library with several sides gets the time of its best.
pub fn measure(case: &Case) -> Result<Timings, Disagreement> {
    let mut timings = Timings::new();
    for (&(library, _), time) in case.sides.iter().zip(time_sides(case, case.sides)?) {
        let best = timings.entry(library).or_insert(time);
        *best = best.min(time);
    }
    Ok(timings)
}

/// Measures one library's sides of two cases that do the same work.
pub fn measure_together(cases: [&Case; 2], library: Library) -> Result<[f64; 2], Disagreement> {
    let sides = cases.map(|case| {
        let side = case.sides.iter().find(|side| side.0 == library);
        *side.expect("both cases should have a side for the library")
    });
    let times = time_sides(cases[0], &sides)?;
    Ok([times[0], times[1]])
}

/// The median time of each side. They are interleaved, so that a slow spell of the machine hits
/// them all.
fn time_sides(case: &Case, sides: &[(Library, BuildSide)]) -> Result<Vec<f64>, Disagreement> {
    let mut runners = warm_up(case, sides)?;

    let start = Instant::now();
    for round in 0..*ROUNDS.end() {
        if round >= *ROUNDS.start() && start.elapsed() > BUDGET {
            break;
        }
        // Take turns to go first.
        for turn in 0..sides.len() {
            let runner = &mut runners[(round + turn) % sides.len()];
            runner.side.reset();
            let sample = runner.time_step(case.round);
            runner.samples.push(sample / case.units_per_step as f64);
        }
    }
    compare(case, &mut runners, "after the last round")?;

    Ok(runners
        .into_iter()
        .map(|runner| median(runner.samples))
        .collect())
}

/// Builds the sides and runs unsampled rounds, comparing the sides before and after each.
fn warm_up(case: &Case, sides: &[(Library, BuildSide)]) -> Result<Vec<Runner>, Disagreement> {
    let mut runners: Vec<_> = sides
        .iter()
        .map(|&(library, build)| Runner {
            library,
            side: build(),
            calibrated_steps: 1,
            samples: Vec::new(),
        })
        .collect();

    for _ in 0..WARM_UP_ROUNDS {
        for runner in &mut runners {
            runner.side.reset();
        }
        compare(case, &mut runners, "before a warm-up round")?;
        for runner in &mut runners {
            runner.time_step(case.round);
        }
        compare(case, &mut runners, "after a warm-up round")?;
    }
    Ok(runners)
}

struct Runner {
    library: Library,
    side: Side,
    calibrated_steps: usize,
    samples: Vec<f64>,
}

impl Runner {
    /// Runs one round and returns the nanoseconds that a step took.
    fn time_step(&mut self, round: Round) -> f64 {
        let (elapsed, steps) = match round {
            Round::Single => (self.side.run(1), 1),
            Round::Repeated(steps) => {
                self.side.run(steps);
                (self.side.run(steps), steps)
            }
            Round::Calibrated => {
                // The run that confirms the count also warms the caches.
                while self.side.run(self.calibrated_steps) < SHORTEST_SAMPLE {
                    self.calibrated_steps *= 2;
                }
                (self.side.run(self.calibrated_steps), self.calibrated_steps)
            }
        };
        elapsed.as_nanos() as f64 / steps as f64
    }
}

fn compare(case: &Case, runners: &mut [Runner], moment: &'static str) -> Result<(), Disagreement> {
    let mut checksums = runners
        .iter_mut()
        .map(|runner| (runner.library, runner.side.checksum()));
    if let Some(first) = checksums.next()
        && let Some(other) = checksums.find(|other| other.1 != first.1)
    {
        return Err(Disagreement {
            case: case.name,
            moment,
            first,
            other,
        });
    }
    Ok(())
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::side::Fixture;

    /// A side that counts its steps, and stops working after `LIMIT` of them.
    fn counter<const LIMIT: usize>() -> Side {
        Fixture::new(0)
            .step(|count, step| *count += usize::from(step < LIMIT))
            .checksum(|count| Checksum::of([*count]))
    }

    fn case(sides: &'static [(Library, BuildSide)]) -> Case {
        Case {
            name: "count",
            work: "",
            unit: "step",
            units_per_step: 1,
            round: Round::Single,
            sides,
        }
    }

    #[test]
    fn sides_that_agree_are_all_timed() {
        let case = case(&[(Library::Hecs, counter::<9>), (Library::Bevy, counter::<9>)]);
        let libraries: Vec<_> = measure(&case).unwrap().into_keys().collect();
        assert_eq!(libraries, [Library::Bevy, Library::Hecs]);
    }

    #[test]
    fn a_side_that_skips_work_is_named() {
        let case = case(&[(Library::Bevy, counter::<9>), (Library::Hecs, counter::<0>)]);
        let message = measure(&case).unwrap_err().to_string();
        assert!(message.contains("`count` disagree after a warm-up round"));
        assert!(message.contains("bevy_ecs") && message.contains("hecs"));
    }

    #[test]
    fn a_side_that_drifts_after_warm_up_is_caught() {
        let case = case(&[(Library::Bevy, counter::<9>), (Library::Hecs, counter::<8>)]);
        assert_eq!(measure(&case).unwrap_err().moment, "after the last round");
    }

    #[test]
    fn the_sides_of_every_case_agree() {
        for case in crate::cases::named() {
            if let Err(disagreement) = warm_up(case, case.sides) {
                panic!("{disagreement}");
            }
        }
    }

    #[test]
    fn the_median_ignores_outliers() {
        assert_eq!(median(vec![900.0, 1.0, 2.0]), 2.0);
        approx::assert_relative_eq!(median(vec![900.0, 1.0, 2.0, 3.0]), 2.5);
    }
}
