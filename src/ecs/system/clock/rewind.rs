//! Reading and setting how far clocks have come.

use super::{ClockId, Clocks, Progress, Rule};

impl Clocks {
    /// Of the clock, then of its source, and so on.
    pub fn progress(&self, clock: ClockId) -> impl Iterator<Item = Progress> {
        self.chain(clock).map(|clock| self.0[clock].progress)
    }

    /// Clocks past the end of `progress` start anew.
    pub fn set_progress(&mut self, clock: ClockId, mut progress: impl Iterator<Item = Progress>) {
        for clock in self.chain(clock).collect::<Vec<_>>() {
            let state = &mut self.0[clock];
            state.progress = progress.next().unwrap_or_default();
            if let Rule::Rate(n, _) = state.rule {
                state.progress.count %= n;
            }
        }
    }

    /// Makes `frame` the current frame, with nothing due in it.
    pub fn set_frame(&mut self, frame: u64) {
        for state in self.0.values_mut() {
            (state.frame, state.ticked) = (frame, false);
        }
    }
}
