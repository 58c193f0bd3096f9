//! From a tree to typed settings. One description of each type gives its reading, its errors and its JSON Schema.

mod collections;
mod scalars;
mod section;
mod varying;

use std::ops::Deref;

use rustc_hash::FxHashSet;

pub(crate) use collections::{Either, Many, Named};
pub(crate) use scalars::{Allowance, Count, Name, OrUnlimited, Raw, Size, choice, read_choice};
pub(crate) use section::{read_fields, same_word, section, section_schema};
pub(crate) use serde_json::Value as Schema;
pub(crate) use varying::Lead;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::source::{Layer, Location};
use crate::units::Unit;
use crate::yaml::{Node, Value};

/// No reader goes through more, and each costs a search for the nearest name.
const MOST_FAULTS: usize = 100;

/// A type that a setting can have.
pub(crate) trait Read: Sized {
    /// `None` only after a fault was reported.
    fn read(node: &Node, log: &mut Log) -> Option<Self>;
    fn schema() -> Schema;
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct At<T> {
    pub(crate) value: T,
    pub(crate) at: Location,
}

/// A setting that may be left out.
pub(crate) type Field<T> = Option<At<T>>;

impl<T> Deref for At<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Read> Read for At<T> {
    fn read(node: &Node, log: &mut Log) -> Option<Self> {
        Some(Self { value: T::read(node, log)?, at: node.at.clone() })
    }

    fn schema() -> Schema {
        T::schema()
    }
}

/// Shorthands for a [`Field`].
pub(crate) trait FieldExt<T> {
    fn get(&self) -> Option<T>;
    fn or_default(&self, default: T) -> T;
    fn at(&self) -> Option<&Location>;
}

impl<T: Clone> FieldExt<T> for Field<T> {
    fn get(&self) -> Option<T> {
        self.as_ref().map(|field| field.value.clone())
    }

    fn or_default(&self, default: T) -> T {
        self.get().unwrap_or(default)
    }

    fn at(&self) -> Option<&Location> {
        self.as_ref().map(|field| &field.at)
    }
}

/// The items of a list or map that may be left out.
pub(crate) fn items<C: Deref<Target = [T]>, T>(field: &Field<C>) -> &[T] {
    field.as_ref().map_or(&[], |collection| &collection.value)
}

/// What reading and checking have found so far.
#[derive(Debug, Default)]
pub(crate) struct Log {
    faults: Vec<Diagnostic>,
    pub(crate) fault_count: usize,
    /// Places whose faults only follow from one that was reported. They are counted, but not shown.
    muted: FxHashSet<Location>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// The kind of number that a [`Layer::Marker`] was read as.
    pub(crate) marked_kind: Option<Unit>,
    /// Whether it was read as a count anywhere, or as a limit's allowance of requests.
    pub(crate) marked_count: bool,
}

impl Log {
    /// Returns `None`, for the caller to pass on.
    pub(crate) fn fail<T>(&mut self, fault: Diagnostic) -> Option<T> {
        self.report(fault);
        None
    }

    pub(crate) fn report(&mut self, fault: Diagnostic) {
        self.fault_count += 1;
        if !self.is_full() && fault.location().is_none_or(|at| !self.muted.contains(at)) {
            self.faults.push(fault);
        }
    }

    /// Call this only after the fault that it follows from.
    pub(crate) fn mute(&mut self, at: &Location) {
        self.muted.insert(at.clone());
    }

    pub(crate) fn is_full(&self) -> bool {
        self.faults.len() >= MOST_FAULTS
    }

    pub(crate) fn warn(&mut self, doubt: Diagnostic) {
        self.warnings.push(doubt.into_warning());
    }

    pub(crate) fn ok<T>(&mut self, outcome: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        outcome.map_err(|faults| faults.into().0.into_iter().for_each(|fault| self.report(fault))).ok()
    }

    /// Reports a setting that is there, but would have no effect.
    pub(crate) fn refuse(&mut self, at: Option<&Location>, message: &str, help: &str) {
        if let Some(at) = at {
            self.report(at.error(message).help(help));
        }
    }

    pub(crate) fn finish<T>(&mut self, value: Option<T>) -> Result<T, Diagnostics> {
        value.filter(|_| self.fault_count == 0).ok_or_else(|| Diagnostics::sorted(std::mem::take(&mut self.faults)))
    }

    /// A number of some kind, as `parse` reads it.
    pub(crate) fn number<T>(
        &mut self,
        node: &Node,
        kind: Unit,
        parse: impl Fn(&str) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        if node.at.layer() == Layer::Marker {
            self.marked_kind.get_or_insert(kind);
            self.marked_count |= kind == Unit::Count;
        }
        let wanted = match kind {
            Unit::Seconds | Unit::Clock => "a duration such as `30s`",
            Unit::Bytes => "a size such as `20KB`",
            Unit::Count => "a whole number",
            Unit::PerSecond => "a rate such as `3/min`",
            Unit::Share => "a share such as `20%`",
            Unit::Number => "a number",
        };
        let text = self.text(node, wanted)?;
        self.ok(parse(text.trim()).map_err(|fault| fault.at(&node.at)))
    }

    pub(crate) fn text<'a>(&mut self, node: &'a Node, wanted: &str) -> Option<&'a str> {
        node.as_text().or_else(|| self.mismatch(node, wanted))
    }

    pub(crate) fn mismatch<T>(&mut self, node: &Node, wanted: &str) -> Option<T> {
        let found = match &node.value {
            Value::Blank | Value::Null | Value::Removed => {
                let fault = node.at.error(format!("expected {wanted}, but found no value"));
                return self.fail(fault.help("write one, or leave the field out"));
            }
            Value::Text(text) => format!("`{text}`"),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        self.fail(node.at.error(format!("expected {wanted}, but found {found}")))
    }
}
