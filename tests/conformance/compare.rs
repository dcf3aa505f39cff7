//! Comparing a step's lines with a recorded log, in which some orders are left open.

use serde_json::Value;

use crate::interpreter::{items, text};

/// An item of `expected` is a line, or a group of strands that may interleave in any way.
pub fn log_matches(expected: &Value, mut actual: &[String]) -> bool {
    for item in items(expected) {
        let strands: Vec<Vec<&str>> = match item.as_str() {
            Some(line) => vec![vec![line]],
            None => (items(item).iter())
                .map(|strand| items(strand).iter().map(text).collect())
                .collect(),
        };
        let mut wanted = strands.concat();
        let Some(lines) = actual.split_off(..wanted.len()) else {
            return false;
        };
        let mut found: Vec<_> = lines.iter().map(String::as_str).collect();
        wanted.sort_unstable();
        found.sort_unstable();
        let in_order = |strand: &Vec<&str>| {
            let mut rest = lines.iter();
            strand
                .iter()
                .all(|line| rest.any(|candidate| candidate == line))
        };
        if wanted != found || !strands.iter().all(in_order) {
            return false;
        }
    }
    actual.is_empty()
}

#[test]
fn only_the_orders_that_a_group_allows_match() {
    let expected = serde_json::json!(["a", [["b", "c"], ["d"]], "e"]);
    let matches = |lines: &str| {
        log_matches(
            &expected,
            &lines.chars().map(String::from).collect::<Vec<_>>(),
        )
    };
    assert!(["abcde", "abdce", "adbce"].into_iter().all(matches));
    assert!(
        !["acbde", "bacde", "abcd", "abcdee", "abbde", ""]
            .into_iter()
            .any(matches)
    );
}
