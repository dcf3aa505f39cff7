//! Prints timings.

use crate::case::{Case, Library};
use crate::measure::Timings;

/// A form of output, printed a line at a time so that a long run shows its progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
}

impl Format {
    /// The whole lines that come before the first case.
    pub fn header(self) -> String {
        match self {
            Self::Table => {
                let libraries = Library::ALL.map(|library| library.to_string());
                let titles = row("case", "ns per", libraries, "bevy_vecs/bevy_ecs");
                let right = |width| format!("{:->width$}", ":");
                let rule = row(
                    &"-".repeat(18),
                    &"-".repeat(17),
                    Library::ALL.map(|_| right(9)),
                    &right(18),
                );
                format!("{titles}\n{rule}\n")
            }
            Self::Json => String::new(),
        }
    }

    /// The line for one case.
    pub fn line(self, case: &Case, timings: &Timings) -> String {
        match self {
            Self::Table => {
                let time = |library| timings.get(&library).copied();
                let cell = |value: Option<f64>| value.map(rounded).unwrap_or_default();
                let ratio = time(Library::Vecs)
                    .zip(time(Library::Bevy))
                    .map(|(vecs, bevy)| vecs / bevy);
                let times = Library::ALL.map(time).map(cell);
                #[cfg(feature = "physics")]
                if let Some((vecs, bare)) = time(Library::Vecs).zip(time(Library::Rapier)) {
                    let ratio = format!("{} of rapier2d's {}", rounded(vecs / bare), rounded(bare));
                    return row(case.name, case.unit, times, &ratio);
                }
                row(case.name, case.unit, times, &cell(ratio))
            }
            Self::Json => {
                // `Debug` keeps the `.0` of a whole number.
                let times: Vec<_> = timings
                    .iter()
                    .map(|(library, ns)| format!(r#""{library}": {:?}"#, (ns * 1e3).round() / 1e3))
                    .collect();
                let (name, times) = (case.name, times.join(", "));
                format!(r#"{{"case": "{name}", "ns": {{{times}}}}}"#)
            }
        }
    }
}

fn row(case: &str, unit: &str, times: [String; Library::ALL.len()], ratio: &str) -> String {
    let times = times.map(|time| format!("{time:>9}")).join(" | ");
    format!("| {case:18} | {unit:17} | {times} | {ratio:>18} |")
}

/// Keeps the whole part, and decimals up to three significant digits.
pub fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 7.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Round;

    const SPAWN: Case = Case {
        name: "spawn",
        work: "",
        unit: "entity",
        units_per_step: 1,
        round: Round::Single,
        sides: &[],
    };

    fn table_cells(timings: &Timings) -> String {
        Format::Table.line(&SPAWN, timings).replace(' ', "")
    }

    #[test]
    fn json_names_only_the_sides_present() {
        let timings = Timings::from([(Library::Bevy, 101.0), (Library::Vecs, 47.0)]);
        assert_eq!(
            Format::Json.line(&SPAWN, &timings),
            r#"{"case": "spawn", "ns": {"bevy_vecs": 47.0, "bevy_ecs": 101.0}}"#
        );
    }

    #[test]
    fn the_ratio_is_vecs_over_bevy() {
        let timings = Timings::from([(Library::Bevy, 101.0), (Library::Vecs, 47.0)]);
        assert_eq!(table_cells(&timings), "|spawn|entity|47.0|101|||0.465|");
    }

    #[test]
    fn an_absent_side_leaves_its_cell_and_the_ratio_blank() {
        let timings = Timings::from([(Library::Bevy, 1.234), (Library::Flecs, 5120.4)]);
        assert_eq!(table_cells(&timings), "|spawn|entity||1.23||5120||");
    }
}
