//! Conditions on a result, such as `drop_rate < 0.1%`.

use std::fmt;

use crate::diagnostics::Diagnostic;
use crate::syntax::{Location, same_name};
use crate::units::{self, Unit};

/// A condition on one number of the result.
#[derive(Clone, Debug, PartialEq)]
pub struct Threshold {
    pub text: String,
    /// The path of the figure. A name from the scenario is one segment, even with dots, and keeps its letter case.
    /// All other segments are in lower case.
    pub metric: Vec<String>,
    pub comparison: Comparison,
    /// In seconds, bytes, a share of 1, or a plain number.
    pub bound: f64,
    /// The unit that the bound was written with; [`Unit::Number`] for none.
    pub unit: Unit,
    location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Below,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Above,
}

/// The usual spelling of each comes first.
const SIGNS: [(&str, Comparison); 10] = [
    ("<", Comparison::Below),
    ("<=", Comparison::AtMost),
    ("==", Comparison::Equal),
    ("!=", Comparison::Unequal),
    (">=", Comparison::AtLeast),
    (">", Comparison::Above),
    ("=", Comparison::Equal),
    ("≤", Comparison::AtMost),
    ("≥", Comparison::AtLeast),
    ("≠", Comparison::Unequal),
];

impl Comparison {
    pub fn holds(self, value: f64, bound: f64) -> bool {
        match self {
            Self::Below => value < bound,
            Self::AtMost => value <= bound,
            Self::Equal => value == bound,
            Self::Unequal => value != bound,
            Self::AtLeast => value >= bound,
            Self::Above => value > bound,
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(SIGNS.iter().find(|(_, comparison)| comparison == self).map_or("", |(sign, _)| sign))
    }
}

impl Threshold {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.location.error(message)
    }

    /// `names` are the names of the scenario's workloads, limits, places and so on.
    pub(crate) fn parse(text: &str, location: &Location, names: &[&str]) -> Result<Self, Diagnostic> {
        let is_sign = |letter: char| "<>=!≤≥≠".contains(letter);
        let bound = text.rsplit(is_sign).next().unwrap_or(text);
        let before_bound = &text[..text.len() - bound.len()];
        let metric = before_bound.trim_end_matches(is_sign);
        let comparison = SIGNS.iter().find(|(sign, _)| *sign == &before_bound[metric.len()..]);
        let (Some(&(_, comparison)), false) = (comparison, metric.trim().is_empty() || bound.trim().is_empty()) else {
            return Err(location
                .error(format!("`{text}` is not a threshold"))
                .help("write a figure of the result, one of < <= == != >= >, and a number, as in `drop_rate < 0.1%`"));
        };
        let unit = Unit::written_in(bound).unwrap_or(Unit::Number);
        let bound = units::parse(bound, unit).map_err(|error| error.at(location))?;
        let metric = segments(metric.trim(), names);
        Ok(Self { text: text.to_owned(), metric, comparison, bound, unit, location: location.clone() })
    }
}

fn segments(mut path: &str, names: &[&str]) -> Vec<String> {
    let mut segments: Vec<String> = Vec::new();
    // A section is followed by one or two names. Elsewhere `max` is a figure, even if a workload is called `Max`.
    let mut names_due = 0;
    loop {
        let takes_name = names_due > 0;
        let ends = path.match_indices('.').map(|(end, _)| end).chain([path.len()]);
        let named = |end: usize| {
            let exact = names.iter().find(|name| **name == &path[..end]);
            Some((end, exact.or_else(|| names.iter().find(|name| same_name(name, &path[..end])))?.to_string()))
        };
        let (end, segment) = takes_name.then(|| ends.rev().find_map(named)).flatten().unwrap_or_else(|| {
            let end = path.find('.').unwrap_or(path.len());
            (end, if takes_name { path[..end].to_owned() } else { path[..end].to_lowercase() })
        });
        names_due = match segment.as_str() {
            _ if takes_name => names_due - 1,
            "limits" | "filled_by" => 2,
            "workloads" | "errors" | "places" | "projects" | "device_types" | "pacers" | "pools" | "queues"
            | "services" | "calls" | "amounts" | "items" | "audit" | "accounts" => 1,

            _ => 0,
        };
        // These names are not among `names`, where a workload `config` would be taken for a store `Config`.
        let keeps_name = !takes_name && ["stores", "causes"].contains(&segment.as_str());
        segments.push(segment);
        let Some(rest) = path.get(end + 1..) else { return segments };
        path = rest;
        if let Some((name, figure)) = rest.rsplit_once('.').filter(|_| keeps_name) {
            segments.push(name.to_owned());
            path = figure;
        }
    }
}
