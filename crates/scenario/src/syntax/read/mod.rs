//! From a tree to typed settings. One description of each type gives its reading, its errors and its JSON Schema.

mod collections;
mod curve;
mod scalars;
mod section;
mod varying;

use std::ops::Deref;

use quotasim_engine::{Span, Varying};

pub(crate) use collections::{Either, Many, Named};
pub(crate) use curve::Curve;
pub(crate) use scalars::{Allowance, Count, Name, OrUnlimited, Raw, ShapeValue, Size, choice, read_choice, word_enum};
pub(crate) use section::{is_field, read_fields, same_word, section, section_schema};
pub(crate) use serde_json::Value as Schema;
pub(crate) use varying::FirstFiring;

use crate::diagnostics::Parsed;
pub(crate) use crate::sink::Sink;
use crate::syntax::source::Location;
use crate::syntax::yaml::{Node, Value};
use crate::units::Unit;

/// A type that a setting can have.
pub(crate) trait Read: Sized {
    /// Returns `None` only after it has reported an error.
    fn read(node: &Node, sink: &mut Sink) -> Option<Self>;
    fn schema() -> Schema;

    /// The type of number at a path below a setting of this type, if a number belongs there.
    fn number_at(_path: &[&str]) -> Option<NumberType> {
        None
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NumberType {
    pub(crate) unit: Unit,
    /// Whether it counts things. A limit's allowance does, although it may have a fraction.
    pub(crate) is_count: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct At<T> {
    pub(crate) value: T,
    pub(crate) at: Location,
}

/// A setting that may be left out.
pub(crate) type Field<T> = Option<At<T>>;

impl<T> At<T> {
    pub(crate) fn with<U>(&self, value: U) -> At<U> {
        At { value, at: self.at.clone() }
    }
}

impl<T> Deref for At<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Read> Read for At<T> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        Some(Self { value: T::read(node, sink)?, at: node.at.clone() })
    }

    fn schema() -> Schema {
        T::schema()
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        T::number_at(path)
    }
}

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

/// The locations of those of the listed fields that a section has.
macro_rules! present {
    ($section:ident: $($field:ident),*) => {
        [$($section.$field.at()),*].into_iter().flatten()
    };
}
pub(crate) use present;

pub(crate) fn mean(field: &Field<Varying<Span>>) -> Field<Span> {
    field.as_ref().map(|span| span.with(span.mean()))
}

pub(crate) fn or_one<const LEAST: u32, const MOST: u32>(field: &Field<Count<LEAST, MOST>>) -> u32 {
    field.as_ref().map_or(1, |count| count.0)
}

pub(crate) fn items<C: Deref<Target = [T]>, T>(field: &Field<C>) -> &[T] {
    field.as_ref().map_or(&[], |collection| &collection.value)
}

impl Sink {
    /// Refuses a duration that is so short that a run would hardly advance.
    pub(crate) fn refuse_below_1ms(&mut self, field: &Field<Span>, name: &str, help: &str) {
        let short = field.as_ref().filter(|field| field.value < Span::from_millis(1));
        self.refuse(short.map(|field| &field.at), &format!("`{name}` must be at least 1ms"), help);
    }

    pub(crate) fn number<T>(&mut self, node: &Node, unit: Unit, parse: impl Fn(&str) -> Parsed<T>) -> Option<T> {
        let wanted = match unit {
            Unit::Seconds | Unit::Clock => "a duration such as `30s`",
            Unit::Bytes => "a size such as `20KB`",
            Unit::Count => "a whole number",
            Unit::PerSecond => "a rate such as `3/min`",
            Unit::Share => "a share such as `20%`",
            Unit::Number => "a number",
        };
        let text = self.text(node, wanted)?;
        self.ok(parse(text.trim()).map_err(|error| error.at(&node.at)))
    }

    pub(crate) fn text<'a>(&mut self, node: &'a Node, wanted: &str) -> Option<&'a str> {
        node.as_text().or_else(|| self.mismatch(node, wanted))
    }

    pub(crate) fn mismatch<T>(&mut self, node: &Node, wanted: &str) -> Option<T> {
        let found = match &node.value {
            Value::Blank | Value::Null | Value::Removed => {
                let error = node.at.error(format!("expected {wanted}, but found no value"));
                return self.fail(error.help("write a value, or remove the field"));
            }
            Value::Text(text) => format!("`{text}`"),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        self.fail(node.at.error(format!("expected {wanted}, but found {found}")))
    }
}
