//! Plays scenarios whose logs were recorded from vecs, and compares what this crate logs.
//!
//! `VECS_VECTORS=FILE cargo test --test conformance -- --nocapture` plays another file of them.
//! `tests/vectors/README.md` describes the format.

mod compare;
mod definitions;
mod drivers;
mod interpreter;

use std::{panic, path::PathBuf};

use serde_json::Value;

use crate::{
    drivers::{Bare, Driver, Plugged},
    interpreter::Interpreter,
};

fn scenarios() -> Vec<Value> {
    let bundled = |name| {
        PathBuf::from(env!("CARGO_MANIFEST_DIR"))
            .join("tests/vectors")
            .join(name)
    };
    let files = match std::env::var_os("VECS_VECTORS") {
        Some(file) => vec![PathBuf::from(file)],
        None => vec![bundled("basic.jsonl"), bundled("mixed.jsonl")],
    };
    let mut scenarios = Vec::new();
    for file in files {
        let name = file.display();
        let text = std::fs::read_to_string(&file).unwrap_or_else(|e| panic!("{name}: {e}"));
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            if !line.trim().is_empty() {
                let parsed = serde_json::from_str(line);
                scenarios.push(parsed.unwrap_or_else(|e| panic!("{name}:{}: {e}", index + 1)));
            }
        }
    }
    scenarios
}

/// Plays one scenario, and says where it first goes wrong.
fn play<D: Driver>(scenario: &Value) -> Result<(), String> {
    let steps = scenario["steps"].as_array().ok_or("it has no steps")?;
    let play = || {
        let mut driver = D::new();
        let interpreter = Interpreter::new(driver.world());
        for (index, step) in steps.iter().enumerate() {
            let (action, expected) = (&step["do"], &step["log"]);
            let actual = interpreter.step(&mut driver, action);
            if !compare::log_matches(expected, &actual) {
                return Err(format!(
                    "step {index} {action}\n  expected {expected}\n  logged   {actual:?}"
                ));
            }
        }
        Ok(())
    };
    let outcome = panic::catch_unwind(play).unwrap_or_else(|_| Err("it panicked".into()));
    outcome.map_err(|why| format!("{}: {why}", D::NAME))
}

/// BRG-8, and the rules that the recordings pin down. A scenario passes if it does so both on a
/// bare world and under the plugin.
#[test]
fn recorded_scenarios_give_the_recorded_logs() {
    let scenarios = scenarios();
    let mut failed = 0;
    for scenario in &scenarios {
        if let Err(why) = play::<Bare>(scenario).and_then(|()| play::<Plugged>(scenario)) {
            println!("FAILED {} {} {why}", scenario["name"], scenario["tags"]);
            failed += 1;
        }
    }
    println!(
        "{} scenarios passed, {failed} failed",
        scenarios.len() - failed
    );
    assert!(!scenarios.is_empty(), "there are no scenarios");
    assert_eq!(failed, 0);
}
