//! One library's implementation of one case.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::checksum::Checksum;

/// A world with the code that resets, steps and checks it.
pub type Side = Box<dyn Workload>;

/// What the harness does with a [`Side`].
pub trait Workload {
    /// Prepares the next round.
    fn reset(&mut self);
    /// Runs `count` steps and returns the time they took together.
    fn run(&mut self, count: usize) -> Duration;
    /// Sums up the world as it now stands.
    fn checksum(&mut self) -> Checksum;
}

/// Builds a [`Side`]: `Fixture::new(state).reset(..).step(..).checksum(..)`.
///
/// `state` is whatever the three closures share, usually a world and its handles.
pub struct Fixture<S, Step = ()> {
    state: S,
    reset: Box<dyn FnMut(&mut S)>,
    step: Step,
}

impl<S> Fixture<S> {
    pub fn new(state: S) -> Self {
        Self {
            state,
            reset: Box::new(|_| {}),
            step: (),
        }
    }

    /// Sets untimed work to do before every round, the first included.
    pub fn reset(mut self, reset: impl FnMut(&mut S) + 'static) -> Self {
        self.reset = Box::new(reset);
        self
    }

    /// Sets the timed work. Its second argument counts the steps before this one, in all rounds.
    pub fn step<Step: FnMut(&mut S, usize)>(self, step: Step) -> Fixture<S, Step> {
        Fixture {
            state: self.state,
            reset: self.reset,
            step,
        }
    }
}

impl<S: 'static, Step: FnMut(&mut S, usize) + 'static> Fixture<S, Step> {
    /// Sets how to read the state that all sides must agree on, which completes the side.
    pub fn checksum(self, checksum: impl FnMut(&mut S) -> Checksum + 'static) -> Side {
        Box::new(Checked {
            fixture: self,
            checksum,
            steps_taken: 0,
        })
    }
}

struct Checked<S, Step, Sum> {
    fixture: Fixture<S, Step>,
    checksum: Sum,
    steps_taken: usize,
}

impl<S, Step, Sum> Workload for Checked<S, Step, Sum>
where
    Step: FnMut(&mut S, usize),
    Sum: FnMut(&mut S) -> Checksum,
{
    fn reset(&mut self) {
        (self.fixture.reset)(&mut self.fixture.state);
    }

    fn run(&mut self, count: usize) -> Duration {
        let steps = self.steps_taken..self.steps_taken + count;
        self.steps_taken = steps.end;

        let start = Instant::now();
        for step in steps {
            (self.fixture.step)(black_box(&mut self.fixture.state), step);
        }
        start.elapsed()
    }

    fn checksum(&mut self) -> Checksum {
        (self.checksum)(&mut self.fixture.state)
    }
}
