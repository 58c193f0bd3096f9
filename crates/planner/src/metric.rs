//! Finding a result's figures by their dotted paths.

use std::sync::LazyLock;

use serde_json::Value;

use crate::{Figures, Summary};

/// A result, ready for many look-ups.
#[derive(Debug)]
pub struct Metrics(Value);

/// Where a path left the result.
#[derive(Debug)]
pub(crate) struct Astray<'a> {
    /// What the path had reached.
    pub(crate) reached: &'a Value,
    /// The part of the path that leads there, without its last dot.
    pub(crate) found: &'a str,
    /// The part that does not go on from there.
    pub(crate) rest: &'a str,
}

impl Metrics {
    /// The figures of `summary`.
    pub fn of(summary: &Summary) -> Self {
        Self(serde_json::to_value(summary).unwrap_or_default())
    }

    /// The figure at `path`; `None` if there is none, or it had nothing to measure.
    pub fn number(&self, path: &str) -> Option<f64> {
        match self.find(path) {
            Ok(value) => value.as_f64(),
            // Results leave out the errors that did not occur and the drops that did not happen.
            Err(Astray { found, .. }) if found.rsplit('.').next() == Some("errors") => Some(0.0),
            Err(Astray { found, rest, .. }) => {
                let is_limit = found.starts_with("limits.") && (rest.starts_with("drops.") || found.contains(".drops"));
                (is_limit && !rest.ends_with("first_at")).then_some(0.0)
            }
        }
    }

    /// The figures of a part of a result, by their paths within it.
    pub(crate) fn of_part(part: &Figures) -> Self {
        Self(serde_json::to_value(part).unwrap_or_default())
    }

    /// Whether every result has a figure at `path`, whatever its scenario.
    pub(crate) fn is_of_all(path: &str) -> bool {
        static EMPTY: LazyLock<Metrics> = LazyLock::new(|| Metrics::of(&Summary::default()));
        EMPTY.find(path).is_ok()
    }

    pub(crate) fn find<'a>(&'a self, path: &'a str) -> Result<&'a Value, Astray<'a>> {
        descend(&self.0, path, 0)
    }
}

/// Follows `path` from byte `start`. Names may hold dots, so each dot is tried as the end of one.
fn descend<'a>(reached: &'a Value, path: &'a str, start: usize) -> Result<&'a Value, Astray<'a>> {
    let rest = &path[start..];
    if let Some(value) = reached.get(rest) {
        return Ok(value);
    }
    let mut furthest = Astray { reached, found: &path[..start.saturating_sub(1)], rest };
    for (dot, _) in rest.match_indices('.') {
        match reached.get(&rest[..dot]).map(|inner| descend(inner, path, start + dot + 1)) {
            Some(Ok(value)) => return Ok(value),
            Some(Err(astray)) if astray.rest.len() < furthest.rest.len() => furthest = astray,
            _ => {}
        }
    }
    Err(furthest)
}

impl Summary {
    /// The figure at a dotted path, such as `workloads.load.p99`. For several, [`Metrics`] is quicker.
    pub fn number(&self, path: &str) -> Option<f64> {
        Metrics::of(self).number(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Count;

    fn summary() -> Summary {
        let lost = |lost| Figures { lost: Count(lost), ..Figures::default() };
        Summary { workloads: [("v1".into(), lost(1.0)), ("v1.5".into(), lost(2.0))].into(), ..Summary::default() }
    }

    #[test]
    fn names_may_hold_dots() {
        assert_eq!(summary().number("workloads.v1.lost"), Some(1.0));
        assert_eq!(summary().number("workloads.v1.5.lost"), Some(2.0));
    }

    #[test]
    fn an_absent_error_is_zero_but_an_absent_workload_is_not() {
        assert_eq!(summary().number("errors.301"), Some(0.0));
        assert_eq!(summary().number("workloads.v1.errors.301"), Some(0.0));
        assert_eq!(summary().number("workloads.v2.errors.301"), None);
        assert_eq!(summary().number("drop_rate"), None);
    }
}
