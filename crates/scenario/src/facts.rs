//! What a platform file says about its own figures.

use std::ops::RangeInclusive;
use std::sync::Arc;

use quotasim_engine::model::LimitId;

/// A platform's name, and the standing of its figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlatformFacts {
    /// A built-in name, or the path as it was written; `None` if the scenario holds its own calls and limits.
    pub name: Option<String>,
    /// One sentence on what it is. May be empty.
    pub description: String,
    /// For each of the service's limits, by [`LimitId`]. Pacers come after them, and have none.
    pub limits: Vec<LimitFacts>,
    /// The function with which callers set their own limits.
    pub setter: Option<Setter>,
    /// How much may be stored.
    pub storage: Option<StorageLimit>,
    /// The errors that have the same colour in every chart, each with its position in the palette, from 0.
    pub error_colours: Vec<(String, usize)>,
}

/// How well one limit is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitFacts {
    /// Who says so. May be empty.
    pub source: String,
    /// When they said it, such as `2026-10`. May be empty.
    pub date: String,
    /// How they know.
    pub certainty: Certainty,
    /// What else a reader should know, such as which of its figures are less sure. May be empty.
    pub note: String,
    /// The scenario or an override changed its figures, so that the source no longer speaks for them.
    pub overridden: bool,
}

/// How a figure is known.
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
    /// The word for it in files and reports.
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
    /// Its name.
    pub function: String,
    /// A line of code that calls it, with `{name}`, `{base}` and `{per_user}` to fill in.
    pub code: String,
    /// The level whose limits it sets.
    pub level: String,
    /// The bases that it takes.
    pub base: RangeInclusive<f64>,
    /// The allowances per user that it takes.
    pub per_user: RangeInclusive<f64>,
}

impl Setter {
    /// The line of code that gives the limit `name` these figures.
    pub fn line(&self, name: &str, base: u64, per_user: u64) -> String {
        self.code
            .replace("{name}", name)
            .replace("{base}", &base.to_string())
            .replace("{per_user}", &per_user.to_string())
    }
}

/// The bytes that may be stored: `base + per_user × lifetime users`.
#[derive(Clone, Debug, PartialEq)]
pub struct StorageLimit {
    /// Bytes without users.
    pub base: f64,
    /// Bytes for each lifetime user.
    pub per_user: f64,
    /// For how many days a deleted store still counts.
    pub deleted_store_days: f64,
    /// Who says so. May be empty.
    pub source: String,
    /// When. May be empty.
    pub date: String,
}

/// Something that a vendor leaves unsaid, and the reading in force.
#[derive(Clone, Debug, PartialEq)]
pub struct Assumption {
    /// The question and its possible answers.
    pub unknown: Arc<Unknown>,
    /// The position of the answer in force among [`Unknown::choices`].
    pub chosen: usize,
    /// Whether another answer could change this scenario's result.
    pub is_relevant: bool,
}

impl Assumption {
    /// Its name under `assume`.
    pub fn name(&self) -> &str {
        &self.unknown.name
    }

    /// The answer in force.
    pub fn choice(&self) -> &Choice {
        &self.unknown.choices[self.chosen]
    }

    /// The other answers.
    pub fn alternatives(&self) -> impl Iterator<Item = &Choice> {
        self.unknown.choices.iter().enumerate().filter(|(index, _)| *index != self.chosen).map(|(_, choice)| choice)
    }
}

/// A question that a platform leaves open.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    /// Its name under `assume`.
    pub name: String,
    /// What is not known.
    pub description: String,
    /// The answers; the first is the default.
    pub choices: Vec<Choice>,
    /// The limits that the answers change.
    pub limits: Vec<LimitId>,
}

/// One answer to an [`Unknown`].
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// Its name.
    pub name: String,
    /// What it means, and on whose word.
    pub description: String,
}
