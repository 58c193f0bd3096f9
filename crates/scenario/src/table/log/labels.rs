//! The distinct values of a column, numbered in order of first appearance.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostics::Diagnostic;
use crate::table::errors::{invalid, quoted};

/// With more labels than this, two similar labels are assumed to be generated ids, not a typo.
const FEW: usize = 100;

/// A value in a log, and the first line that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub text: Arc<str>,
    /// From 1.
    pub line: u64,
}

#[derive(Debug, Default)]
pub(super) struct Labels {
    labels: Vec<Label>,
    positions: FxHashMap<Arc<str>, u32>,
}

impl Labels {
    pub(super) fn all(&self) -> &[Label] {
        &self.labels
    }

    pub(super) fn position(&self, text: &str) -> Option<u32> {
        self.positions.get(text).copied()
    }

    /// The label's position, which is a new one if it has not been seen.
    pub(super) fn add(&mut self, text: &str, line: u64) -> u32 {
        self.position(text).unwrap_or_else(|| {
            let (text, position) = (Arc::<str>::from(text), self.labels.len() as u32);
            self.positions.insert(Arc::clone(&text), position);
            self.labels.push(Label { text, line });
            position
        })
    }

    /// As [`Labels::add`], for names whose letter case means nothing.
    pub(super) fn add_in_any_case(&mut self, text: &str, line: u64) -> u32 {
        let known = self.position(text).or_else(|| {
            let position = self.labels.iter().position(|label| label.text.eq_ignore_ascii_case(text))? as u32;
            self.positions.insert(text.into(), position);
            Some(position)
        });
        known.unwrap_or_else(|| self.add(text, line))
    }

    /// Reports two labels so similar that one may be a typo for the other.
    pub(super) fn ambiguity(&self) -> Option<Diagnostic> {
        let labels = self.labels.get(..).filter(|labels| labels.len() <= FEW)?;
        labels.iter().enumerate().find_map(|(at, label)| {
            let lookalike = labels[..at].iter().find(|other| canonical(&other.text) == canonical(&label.text))?;
            let (this, other) = (quoted(&label.text), quoted(&lookalike.text));
            let message = format!("{this} is nearly the same as {other} on line {}", lookalike.line);
            let help = "if they are the same, use one spelling; if not, use clearly different names";
            Some(invalid(message, help).at_line(label.line))
        })
    }
}

/// A label without its letter case, the form of its accents and a full stop.
fn canonical(text: &str) -> String {
    text.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect()
}

#[derive(Debug, Default)]
pub(super) struct Calls(FxHashMap<Box<str>, Stores>);

#[derive(Debug, Default)]
struct Stores {
    /// Kept out of the map: with AVX-512, comparing two empty strings takes hundreds of cycles.
    unnamed: Option<u16>,
    named: FxHashMap<Box<str>, u16>,
}

impl Calls {
    pub(super) fn position(&self, call: &str, store: &str) -> Option<u16> {
        let stores = self.0.get(call)?;
        if store.is_empty() { stores.unnamed } else { stores.named.get(store).copied() }
    }

    pub(super) fn insert(&mut self, call: &str, store: &str, position: u16) {
        let stores = self.0.entry(call.into()).or_default();
        if store.is_empty() {
            stores.unnamed = Some(position);
        } else {
            stores.named.insert(store.into(), position);
        }
    }
}
