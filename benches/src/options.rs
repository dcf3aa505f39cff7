//! The command line.

use crate::case::Case;
use crate::cases;
use crate::report::Format;

/// What to measure and how to print it.
pub struct Options {
    pub format: Format,
    pub cases: Vec<&'static Case>,
    pub report: Report,
}

/// The cases, or a table in place of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    Cases,
    Scaling,
    Growth,
    Memory,
    Soak,
}

/// An argument that makes no sense.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error(
        "unknown option `{0}`; usage: peers [--json] [CASE...], or peers --scaling|--growth|--memory|--soak"
    )]
    UnknownOption(String),
    #[error("unknown case `{0}`; the cases are {names}", names = case_names())]
    UnknownCase(String),
}

impl Options {
    /// Reads `[--json] [CASE...]`. Naming no case selects them all.
    pub fn parse(args: impl IntoIterator<Item = String>) -> Result<Self, UsageError> {
        let mut format = Format::Markdown;
        let mut cases = Vec::new();
        let mut report = Report::Cases;
        for arg in args {
            match arg.as_str() {
                "--json" => format = Format::Json,
                "--scaling" => report = Report::Scaling,
                "--growth" => report = Report::Growth,
                "--memory" => report = Report::Memory,
                "--soak" => report = Report::Soak,
                _ if arg.starts_with('-') => return Err(UsageError::UnknownOption(arg)),
                _ => {
                    let case = cases::ALL.iter().find(|case| case.name == arg);
                    cases.push(case.ok_or(UsageError::UnknownCase(arg))?);
                }
            }
        }
        if cases.is_empty() {
            cases.extend(cases::ALL);
        }
        Ok(Self {
            format,
            cases,
            report,
        })
    }
}

fn case_names() -> String {
    let names: Vec<_> = cases::ALL.iter().map(|case| case.name).collect();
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
        assert_eq!(options.format, Format::Markdown);
        assert_eq!(options.cases.len(), cases::ALL.len());
    }

    #[test]
    fn named_cases_keep_their_order() {
        let options = parse("--json idle spawn").unwrap();
        let names: Vec<_> = options.cases.iter().map(|case| case.name).collect();
        assert_eq!(options.format, Format::Json);
        assert_eq!(names, ["idle", "spawn"]);
    }

    #[test]
    fn an_unknown_case_lists_the_known_ones() {
        let message = parse("spawn spwan").err().unwrap().to_string();
        assert!(message.starts_with("unknown case `spwan`"));
        assert!(cases::ALL.iter().all(|case| message.contains(case.name)));
    }

    #[test]
    fn an_unknown_option_is_refused() {
        assert!(matches!(parse("--jsno"), Err(UsageError::UnknownOption(_))));
    }
}
