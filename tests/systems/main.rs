//! Systems, execution and the safety of borrowed values, through the public API.

mod borrowing;
mod cadence;
mod compile_fail;
mod deferral;
mod definition;
mod disabling;
mod errors;
mod event_targets;
mod frames;
mod inbox;
mod inspection;
mod long_runs;
mod model;
mod panics;
mod parallel;
mod plans;
mod porting;
mod soundness;
mod support;
