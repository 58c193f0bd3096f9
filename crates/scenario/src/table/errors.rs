//! Errors in a table.

use crate::diagnostics::{Diagnostic, Diagnostics};

const MOST_ERRORS: usize = 10;
const MOST_QUOTED: usize = 60;

pub(super) fn invalid(message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::new(message).help(help)
}

impl Diagnostics {
    pub(super) fn add(&mut self, error: Diagnostic) {
        if !self.is_full() {
            self.0.push(error);
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= MOST_ERRORS
    }

    /// The value, if nothing is wrong.
    pub(super) fn or<T>(mut self, value: T) -> Result<T, Self> {
        self.0.sort_by_key(Diagnostic::line);
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

/// A cell as a message shows it: short, and without control characters.
pub(super) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(MOST_QUOTED).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(MOST_QUOTED).is_some() { "…" } else { "" })
}
