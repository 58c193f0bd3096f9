//! Errors and warnings, for the editor.

use std::path::Path;

use quotasim_planner::Error;
use quotasim_scenario::Diagnostic;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub(crate) struct Problem {
    message: String,
    remarks: Vec<String>,
    /// As the command line prints it, with the line that it quotes.
    rendered: String,
    /// Its place in the scenario's text, in UTF-16 code units as JavaScript counts them.
    range: Option<[usize; 2]>,
}

impl Problem {
    /// More would not be read, and each takes time in proportion to the text.
    const MOST: usize = 50;

    pub(crate) fn all(diagnostics: &[Diagnostic], scenario: &Path) -> Vec<Self> {
        diagnostics.iter().take(Self::MOST).map(|diagnostic| Self::new(diagnostic, scenario)).collect()
    }

    pub(crate) fn of_error(error: Error) -> Vec<Self> {
        let diagnostics = match error {
            Error::Input(errors) => errors.0,
            other => vec![Diagnostic::new(other.to_string())],
        };
        Self::all(&diagnostics, Path::new(""))
    }

    fn new(diagnostic: &Diagnostic, scenario: &Path) -> Self {
        let units = |text: &str| text.encode_utf16().count();
        let range = |(before, marked)| [units(before), units(before) + units(marked)];
        Self {
            message: diagnostic.message().to_owned(),
            remarks: diagnostic.remarks().map(str::to_owned).collect(),
            rendered: diagnostic.render(false),
            range: diagnostic.underlined_in(scenario).map(range),
        }
    }
}
