//! Collects errors and warnings, so that one compilation reports all of them.

use rustc_hash::FxHashSet;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::syntax::Location;

/// Nobody reads more errors than this, and each one costs a search for the nearest name.
const MOST_ERRORS: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Sink {
    errors: Vec<Diagnostic>,
    pub(crate) error_count: usize,
    /// Errors at these locations only follow from an earlier error. They are counted, but not shown.
    muted: FxHashSet<Location>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Sink {
    /// Returns `None`, for the caller to pass on.
    pub(crate) fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.report(error);
        None
    }

    pub(crate) fn report(&mut self, error: Diagnostic) {
        self.error_count += 1;
        if !self.is_full() && error.location().is_none_or(|at| !self.muted.contains(at)) {
            self.errors.push(error);
        }
    }

    /// Hides later errors at a location. Report their cause first.
    pub(crate) fn mute(&mut self, at: &Location) {
        self.muted.insert(at.clone());
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors.len() >= MOST_ERRORS
    }

    pub(crate) fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning.into_warning());
    }

    pub(crate) fn ok<T>(&mut self, outcome: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        outcome.map_err(|errors| errors.into().0.into_iter().for_each(|error| self.report(error))).ok()
    }

    /// Reports an error at a setting, if the setting is present.
    pub(crate) fn refuse(&mut self, at: Option<&Location>, message: &str, help: &str) {
        if let Some(at) = at {
            self.report(at.error(message).help(help));
        }
    }

    pub(crate) fn finish<T>(&mut self, value: Option<T>) -> Result<T, Diagnostics> {
        value.filter(|_| self.error_count == 0).ok_or_else(|| Diagnostics::sorted(std::mem::take(&mut self.errors)))
    }
}
