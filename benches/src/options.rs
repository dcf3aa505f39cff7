//! The command line.

use crate::case::{Case, Library};
use crate::report::Format;
use crate::{cases, scaling};

const USAGE: &str = "peers [--json|--markdown|--profile[=ROUNDS]|--profile-bevy[=ROUNDS]] [CASE...], \
                     peers --scaling [ROW...], or peers --cliffs|--growth|--memory|--soak";

/// What to measure and how to print it.
pub struct Options {
    pub cases: Vec<&'static Case>,
    /// The starts of the names of the rows that `--scaling` is to print.
    pub rows: Vec<String>,
    pub report: Report,
}

/// The cases, or a table in place of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    Cases(Format),
    Manual,
    Profile { library: Library, rounds: usize },
    Cliffs,
    Scaling,
    Growth,
    Memory,
    Soak,
}

/// An argument that makes no sense.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("unknown option `{0}`; usage: {USAGE}")]
    UnknownOption(String),
    #[error("unknown case `{0}`; the cases are {names}", names = case_names())]
    UnknownCase(String),
    #[error("no row starts with `{0}`; the rows are {names}", names = Vec::from_iter(scaling::names()).join(", "))]
    NoSuchRow(String),
}

impl Options {
    /// Reads an option and the names of cases. Naming no case selects those of the main table.
    pub fn parse(args: impl IntoIterator<Item = String>) -> Result<Self, UsageError> {
        let (mut cases, mut rows) = (Vec::new(), Vec::new());
        let mut report = Report::Cases(Format::Table);
        for arg in args {
            if arg.starts_with('-') {
                report = Report::parse(&arg).ok_or(UsageError::UnknownOption(arg))?;
            } else if report == Report::Scaling {
                if !scaling::names().any(|name| name.starts_with(&arg)) {
                    return Err(UsageError::NoSuchRow(arg));
                }
                rows.push(arg);
            } else {
                let case = cases::named().find(|case| case.name == arg);
                cases.push(case.ok_or(UsageError::UnknownCase(arg))?);
            }
        }
        if cases.is_empty() {
            cases.extend(cases::ALL);
        }
        Ok(Self {
            cases,
            rows,
            report,
        })
    }
}

impl Report {
    fn parse(option: &str) -> Option<Self> {
        let (name, rounds) = option.split_once('=').unwrap_or((option, "1"));
        let profile = |library| {
            let rounds = rounds.parse().ok()?;
            Some(Self::Profile { library, rounds })
        };
        match option {
            "--json" => Some(Self::Cases(Format::Json)),
            "--markdown" => Some(Self::Manual),
            "--cliffs" => Some(Self::Cliffs),
            "--scaling" => Some(Self::Scaling),
            "--growth" => Some(Self::Growth),
            "--memory" => Some(Self::Memory),
            "--soak" => Some(Self::Soak),
            _ if name == "--profile" => profile(Library::Vecs),
            _ if name == "--profile-bevy" => profile(Library::Bevy),
            _ => None,
        }
    }
}

fn case_names() -> String {
    let names: Vec<_> = cases::named().map(|case| case.name).collect();
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options, UsageError> {
        Options::parse(line.split_whitespace().map(String::from))
    }

    #[test]
    fn no_arguments_select_a_table_of_every_case() {
        let options = parse("").unwrap();
        assert_eq!(options.report, Report::Cases(Format::Table));
        assert_eq!(options.cases.len(), cases::ALL.len());
    }

    #[test]
    fn named_cases_keep_their_order() {
        let options = parse("--json idle spawn").unwrap();
        let names: Vec<_> = options.cases.iter().map(|case| case.name).collect();
        assert_eq!(options.report, Report::Cases(Format::Json));
        assert_eq!(names, ["idle", "spawn"]);
    }

    #[test]
    fn a_profile_takes_a_number_of_rounds() {
        let (library, rounds) = (Library::Bevy, 40);
        let report = parse("--profile-bevy=40 spawn_inbox").unwrap().report;
        assert_eq!(report, Report::Profile { library, rounds });
    }

    #[test]
    fn an_unknown_case_lists_the_known_ones() {
        let message = parse("spawn spwan").err().unwrap().to_string();
        assert!(message.starts_with("unknown case `spwan`"));
        assert!(cases::ALL.iter().all(|case| message.contains(case.name)));
    }

    #[test]
    fn an_unknown_option_is_refused() {
        for option in ["--jsno", "--profile=many", "--json=2"] {
            assert!(matches!(parse(option), Err(UsageError::UnknownOption(_))));
        }
    }
}
