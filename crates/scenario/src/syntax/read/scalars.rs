//! Single values.

use std::sync::Arc;

use quotasim_engine::model::Steal;
use quotasim_engine::{Amount, Bytes, Share, Span, Units};
use serde_json::json;

use super::section::same_word;
use super::{NumberType, Read, Schema, Sink};
use crate::bounds;
use crate::diagnostics::Diagnostic;
use crate::syntax::yaml::{Node, Value, same_name};
use crate::units::{self, Rate, Unit};

/// Text, whatever YAML would take it for.
pub(crate) type Name = Arc<str>;

impl Read for Name {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        match (&node.value, node.entries()) {
            (Value::Text(text), _) => Some(Arc::clone(text)),
            // `key: {user}` is a map to YAML.
            (_, [only]) if only.node.value == Value::Blank => Some(format!("{{{}}}", only.key).into()),
            _ => sink.mismatch(node, "text"),
        }
    }

    fn schema() -> Schema {
        json!({"type": ["string", "number", "boolean", "null"]})
    }
}

/// Any value, read later.
#[derive(Clone, Debug)]
pub(crate) struct Raw(pub(crate) Node);

impl Read for Raw {
    fn read(node: &Node, _: &mut Sink) -> Option<Self> {
        Some(Self(node.clone()))
    }

    fn schema() -> Schema {
        json!({})
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Count<const LEAST: u32 = 0, const MOST: u32 = { bounds::COUNT }>(pub(crate) u32);

impl<const LEAST: u32, const MOST: u32> Read for Count<LEAST, MOST> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        match u64::read(node, sink)? {
            count if count < LEAST.into() => sink.fail(node.at.error(format!("this must be at least {LEAST}"))),
            count if count > MOST.into() => {
                sink.fail(node.at.error(format!("{count} is too many: the maximum is {MOST}")))
            }
            count => Some(Self(count as u32)),
        }
    }

    fn schema() -> Schema {
        u64::schema()
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        u64::number_at(path)
    }
}

/// A number of bytes that may exceed the bound on a request's size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size(pub(crate) f64);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    pub(crate) amount: Amount,
    pub(crate) is_size: bool,
}

fn parse_allowance(text: &str) -> Result<Allowance, Diagnostic> {
    let is_size = Unit::written_in(text) == Some(Unit::Bytes);
    match if is_size { units::parse(text, Unit::Bytes)? } else { units::parse_allowance(text)? } {
        number if number > bounds::ALLOWANCE => {
            Err(Diagnostic::new(format!("an allowance is at most {}", bounds::ALLOWANCE))
                .help("write `base: unlimited` to turn a limit off"))
        }
        number => Ok(Allowance { amount: Amount::from_f64(number), is_size }),
    }
}

fn parse_bytes(text: &str) -> Result<Bytes, Diagnostic> {
    match units::parse(text, Unit::Bytes)? {
        bytes if bytes > bounds::SIZE.0 as f64 => {
            let most = units::format(bounds::SIZE.0 as f64, Unit::Bytes);
            Err(Diagnostic::new(format!("`{text}` is too large: a size is at most {most}")))
        }
        bytes => Ok(Bytes(bytes as u64)),
    }
}

fn parse_share(text: &str) -> Result<Share, Diagnostic> {
    match units::parse(text, Unit::Share)? {
        share if share > 1.0 => {
            Err(Diagnostic::new(format!("`{text}` is more than 100%")).help("write a share from 0% to 100%"))
        }
        share => Ok(Share(share)),
    }
}

fn number_schema(unit: Unit, example: Schema) -> Schema {
    let mut schema = json!({"type": ["string", "number", "null"], "pattern": units::pattern(unit), "minimum": 0, "examples": [example]});
    // Only zero needs no unit.
    if matches!(unit, Unit::Seconds | Unit::Share | Unit::PerSecond) {
        schema["maximum"] = json!(0);
    }
    schema
}

macro_rules! numbers {
    ($($type:ty, $unit:ident, $is_count:literal, $example:literal, $parse:expr;)*) => {$(
        impl Read for $type {
            fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
                sink.number(node, Unit::$unit, $parse)
            }

            fn schema() -> Schema {
                number_schema(Unit::$unit, json!($example))
            }

            fn number_at(path: &[&str]) -> Option<NumberType> {
                path.is_empty().then_some(NumberType { unit: Unit::$unit, is_count: $is_count })
            }
        }
    )*};
}

numbers! {
    Span, Seconds, false, "30s", units::parse_span;
    Bytes, Bytes, false, "20KB", parse_bytes;
    Size, Bytes, false, "20KB", |text| units::parse(text, Unit::Bytes).map(Size);
    Share, Share, false, "20%", parse_share;
    Rate, PerSecond, false, "3/min", units::parse_rate;
    u64, Count, true, 10, units::parse_whole;
    Units, Count, true, 500, |text| units::parse_whole(text).map(Units);
    f64, Number, false, 2, |text| units::parse(text, Unit::Number);
    Allowance, Number, true, 60, parse_allowance;
}

/// A point of `users.shape`: a share of the peak, or a number of users.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShapeValue {
    pub(crate) number: f64,
    pub(crate) is_share: bool,
}

impl Read for ShapeValue {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        let is_share = node.as_text().is_some_and(|text| text.ends_with('%'));
        let number = if is_share { Share::read(node, sink)?.0 } else { Allowance::read(node, sink)?.amount.as_f64() };
        Some(Self { number, is_share })
    }

    fn schema() -> Schema {
        Allowance::schema()
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        Allowance::number_at(path)
    }
}

/// A value, or `None` for the word `unlimited` or `forever`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OrUnlimited<T>(pub(crate) Option<T>);

impl<T: Read> Read for OrUnlimited<T> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        match node.as_text() {
            Some(text) if same_name(text, "unlimited") || same_name(text, "forever") => Some(Self(None)),
            _ => T::read(node, sink).map(|value| Self(Some(value))),
        }
    }

    fn schema() -> Schema {
        json!({"anyOf": [{"enum": ["unlimited", "forever"]}, T::schema()]})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        T::number_at(path)
    }
}

impl Read for Steal {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        match node.as_text() {
            Some(text) if same_name(text, "attempts") => Some(Self::OutOfAttempts),
            _ => Span::read(node, sink).map(Self::After),
        }
    }

    fn schema() -> Schema {
        json!({"anyOf": [{"enum": ["attempts"]}, Span::schema()]})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        Span::number_at(path)
    }
}

impl Read for bool {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        let words = [("true", true), ("false", false), ("yes", true), ("no", false), ("on", true), ("off", false)];
        read_choice(node, &words, sink)
    }

    fn schema() -> Schema {
        json!({"type": ["boolean", "string", "null"]})
    }
}

pub(crate) fn read_choice<T: Clone>(node: &Node, choices: &[(&str, T)], sink: &mut Sink) -> Option<T> {
    let text = sink.text(node, "a word")?;
    choices.iter().find(|(word, _)| same_word(text, word)).map(|(_, value)| value.clone()).or_else(|| {
        let error = node.at.error(format!("`{text}` is not a valid value for this field"));
        sink.fail(error.suggest(text, choices.iter().map(|(word, _)| *word)))
    })
}

/// Gives the variants of an enum their words.
macro_rules! choice {
    ($type:ty { $($word:literal => $variant:ident,)* }) => {
        impl $crate::syntax::Read for $type {
            fn read(node: &$crate::syntax::Node, sink: &mut $crate::syntax::Sink) -> Option<Self> {
                $crate::syntax::read_choice(node, &[$(($word, Self::$variant)),*], sink)
            }

            fn schema() -> $crate::syntax::Schema {
                serde_json::json!({"anyOf": [{"enum": [$($word),*]}, {"type": ["string", "null"], "pattern": "^\\$"}]})
            }
        }
    };
}
pub(crate) use choice;

/// Declares an enum together with the words for its variants.
macro_rules! word_enum {
    ($name:ident { $($word:literal $(| $alias:literal)* => $variant:ident),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),* }

        $crate::syntax::choice!($name { $($word => $variant, $($alias => $variant,)*)* });
    };
}
pub(crate) use word_enum;
