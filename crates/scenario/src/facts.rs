//! What a platform file says about its own figures.

use std::ops::RangeInclusive;
use std::sync::Arc;

use quotasim_engine::model::LimitId;

/// A platform's name, and the sources of its figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlatformFacts {
    /// A built-in name, or the path as it was written; `None` if the scenario holds its own calls and limits.
    pub name: Option<String>,
    /// May be empty.
    pub description: String,
    /// For each of the service's limits, by [`LimitId`]. Pacers come after them, and have none.
    pub limits: Vec<LimitFacts>,
    /// The function with which callers set their own limits.
    pub setter: Option<Setter>,
    pub storage: Option<StorageLimit>,
    pub prices: Vec<crate::Price>,
    pub currency: String,
    /// The errors that have the same colour in every chart, each with its position in the palette, from 0.
    pub error_colours: Vec<(String, usize)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitFacts {
    /// May be empty.
    pub source: String,
    /// The date of the source, such as `2026-10`. May be empty.
    pub date: String,
    pub certainty: Certainty,
    /// What else a reader should know, such as which of its figures are less sure. May be empty.
    pub note: String,
    /// The scenario or an override changed the figures, so the source no longer applies.
    pub overridden: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Certainty {
    /// The vendor publishes it.
    Documented,
    /// Somebody measured it.
    Measured,
    /// It is a guess.
    Assumed,
    /// Nobody has a figure.
    Unpublished,
    /// The file does not say.
    #[default]
    Unstated,
}

impl Certainty {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Documented => "documented",
            Self::Measured => "measured",
            Self::Assumed => "assumed",
            Self::Unpublished => "unpublished",
            Self::Unstated => "unstated",
        }
    }
}

/// A function that sets a limit's `base` and `per_user` from the caller's code.
#[derive(Clone, Debug, PartialEq)]
pub struct Setter {
    pub function: String,
    /// A line of code that calls it, with `{name}`, `{base}` and `{per_user}` to fill in.
    pub code: String,
    pub level: String,
    pub base: RangeInclusive<f64>,
    pub per_user: RangeInclusive<f64>,
    /// The limits that take other ranges of `base` and `per_user`.
    pub narrower: Vec<(String, [RangeInclusive<f64>; 2])>,
}

impl Setter {
    /// The ranges of `base` and `per_user` for the limit `name`.
    pub fn ranges(&self, name: &str) -> [&RangeInclusive<f64>; 2] {
        let own = self.narrower.iter().find(|(limit, _)| limit.eq_ignore_ascii_case(name));
        own.map_or([&self.base, &self.per_user], |(_, ranges)| ranges.each_ref())
    }

    /// The line of code that gives the limit `name` these figures.
    pub fn line(&self, name: &str, base: u64, per_user: u64) -> String {
        let named = self.code.replace("{name}", name);
        named.replace("{base}", &base.to_string()).replace("{per_user}", &per_user.to_string())
    }
}

/// The bytes that may be stored: `base + per_user × lifetime users`.
#[derive(Clone, Debug, PartialEq)]
pub struct StorageLimit {
    pub base: f64,
    pub per_user: f64,
    pub deleted_store_days: f64,
    /// May be empty.
    pub source: String,
    /// The date of the source. May be empty.
    pub date: String,
}

/// Something that the vendor does not document, and the choice in use.
#[derive(Clone, Debug, PartialEq)]
pub struct Assumption {
    pub unknown: Arc<Unknown>,
    /// An index into [`Unknown::choices`].
    pub chosen: usize,
    /// Whether another choice could change this scenario's result.
    pub is_relevant: bool,
}

impl Assumption {
    pub fn name(&self) -> &str {
        &self.unknown.name
    }

    pub fn choice(&self) -> &Choice {
        &self.unknown.choices[self.chosen]
    }

    pub fn alternatives(&self) -> impl Iterator<Item = &Choice> {
        self.unknown.choices.iter().enumerate().filter(|(index, _)| *index != self.chosen).map(|(_, choice)| choice)
    }
}

/// A question that a platform leaves open.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub name: String,
    pub description: String,
    /// The first is the default.
    pub choices: Vec<Choice>,
    /// The limits that the choices change.
    pub limits: Vec<LimitId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub name: String,
    /// What the choice means, and its source.
    pub description: String,
}
