//! One number of a result: a figure within a scope.

use std::fmt;
use std::hash::{Hash, Hasher};

use indexmap::IndexSet;
use quotasim_scenario::{Scenario, Threshold};

use super::names::NameKind;
use super::{Figure, Names, PathError, Reader, Scope, path, table};
use crate::summary::ThresholdResult;
use crate::{Figures, Summary, Unit};

/// One number of a result, such as `workloads.load.p99`. It is displayed as its dotted path.
#[derive(Clone, Debug)]
pub struct Metric {
    pub scope: Scope,
    pub figure: &'static Figure,
    /// The names that the row leaves open, such as the error of `errors.{error}`.
    pub keys: Vec<String>,
    /// With `intervals.PATH.low` or `.high`, that end of the figure's interval.
    pub(super) end: Option<End>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum End {
    Low,
    High,
}

impl Metric {
    pub fn new(scope: Scope, figure: &'static Figure) -> Self {
        Self { scope, figure, keys: Vec::new(), end: None }
    }

    /// The metric at a dotted path, with the names that `summary` has.
    pub fn parse(path: &str, summary: &Summary) -> Option<Self> {
        path::parse(path, Names::Summary(summary)).ok()
    }

    /// The metric that a threshold bounds. [`compile`](crate::compile) refuses a threshold that names no metric.
    pub(crate) fn of_threshold(threshold: &Threshold, scenario: &Scenario) -> Result<Self, PathError> {
        path::parse(&threshold.metric.join("."), Names::Scenario(scenario))
    }

    /// `None` if the result lacks the scope, or if a rate or a time had nothing to measure.
    pub fn value(&self, summary: &Summary) -> Option<f64> {
        if let Some(end) = self.end {
            let interval = summary.intervals.get(&self.estimate().to_string())?;
            return Some(if end == End::Low { interval.low } else { interval.high });
        }
        match self.figure.read {
            Reader::Traffic(read) => match (self.scope.traffic(summary), &self.scope) {
                (Some(figures), _) => read(figures, &self.keys),
                // A result leaves out the device types that no action concerned.
                (None, Scope::DeviceType(_)) => read(&Figures::default(), &self.keys),
                (None, _) => None,
            },
            Reader::Limit(read) => read(self.scope.limit(summary)?, &self.keys),
            Reader::Call(read) => read(self.scope.call(summary).unwrap_or(&Default::default()), &self.keys),
            Reader::Queue(read) => {
                let Scope::Queue(name) = &self.scope else { return None };
                read(&summary.queues.get(name).copied().unwrap_or_default())
            }
            Reader::Summary(read) => read(summary, &self.keys),
        }
    }

    /// The value for a threshold. It is `None` in a scope without actions, where a count of zero proves nothing.
    pub fn measured(&self, summary: &Summary) -> Option<f64> {
        let has_evidence = match self.scope {
            Scope::Storage | Scope::Game => true,
            Scope::Audits => {
                self.figure.counts_attempts
                    || self.keys.iter().any(|name| summary.audit.get(name).is_some_and(|audit| audit.checked.any()))
            }
            _ if self.figure.counts_attempts => summary.total.actions.any(),
            _ => self.scope.has_actions(summary),
        };
        self.value(summary).filter(|_| has_evidence)
    }

    pub fn is_interval_end(&self) -> bool {
        self.end.is_some()
    }

    /// The same metric, but the figure itself in place of an end of its interval.
    pub fn estimate(&self) -> Self {
        Self { end: None, ..self.clone() }
    }

    fn identity(&self) -> (&Scope, &str, &[String], Option<End>) {
        (&self.scope, self.figure.name, &self.keys, self.end)
    }
}

impl PartialEq for Metric {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Metric {}

impl Hash for Metric {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut keys = self.keys.iter().map(String::as_str);
        let fill = |part| NameKind::of_placeholder(part).and_then(|_| keys.next()).unwrap_or(part);
        let (prefix, name) = (self.scope.prefix(), self.figure.name.split('.').map(fill).collect::<Vec<_>>().join("."));
        match self.end {
            None => write!(formatter, "{prefix}{name}"),
            Some(End::Low) => write!(formatter, "intervals.{prefix}{name}.low"),
            Some(End::High) => write!(formatter, "intervals.{prefix}{name}.high"),
        }
    }
}

impl Summary {
    /// The figure at a dotted path, such as `workloads.load.p99`.
    pub fn number(&self, path: &str) -> Option<f64> {
        Metric::parse(path, self)?.value(self)
    }
}

impl ThresholdResult {
    pub fn unit(&self) -> Unit {
        let of_path = || Some(path::parse(&self.metric, Names::Any).ok()?.figure.unit);
        self.unit.or_else(of_path).unwrap_or_default()
    }
}

/// The metrics that carry intervals and that comparisons show, with those that thresholds name.
pub(crate) fn main_metrics(summary: &Summary, judged: impl IntoIterator<Item = Metric>) -> IndexSet<Metric> {
    use table::*;
    let rates = [&DROP_RATE, &WORST_MINUTE, &LOSS_RATE, &SKIP_RATE, &UNFINISHED_RATE];
    let of_all = rates.into_iter().chain([&REQUESTS, &DROPPED, &LOST, &P50, &P95, &P99]);
    let mut metrics: IndexSet<Metric> = of_all.map(|figure| Metric::new(Scope::All, figure)).collect();
    metrics.insert(Metric::new(Scope::Users, &USERS_AFFECTED));
    if summary.players.is_some() {
        metrics.extend([&LOAD_P95, &LOADS_LOST].map(|figure| Metric::new(Scope::Loads, figure)));
        metrics.extend([&FINAL_SAVES_LOST, &PLAY_MINUTES_LOST].map(|figure| Metric::new(Scope::FinalSaves, figure)));
    }
    metrics.extend(
        summary
            .audit
            .keys()
            .map(|name| Metric { keys: vec![name.clone()], ..Metric::new(Scope::Audits, &super::ROLLBACKS) }),
    );
    metrics.extend(judged);
    for name in summary.workloads.keys() {
        metrics.extend([&DROP_RATE, &LOSS_RATE, &P99].map(|figure| Metric::new(Scope::Workload(name.clone()), figure)));
    }
    metrics
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::Count;
    use crate::summary::{Drops, FirstDrop, LimitFigures, MismatchedRow, ReplayFigures};

    /// A result with every optional part.
    fn summary() -> Summary {
        fn one<T>(name: &str, value: T) -> indexmap::IndexMap<String, T> {
            [(name.to_owned(), value)].into()
        }
        let lost = |lost| Figures { lost: Count(lost), errors: one("301", Count(lost)), ..Figures::default() };
        let drops =
            Drops { workloads: one("warmup", Count(3.0)), filled_by: one("a", one("a", 1.0)), ..Drops::default() };
        let limit = LimitFigures { peak: Some(Box::default()), drops: Some(Box::new(drops)), ..Default::default() };
        Summary {
            workloads: [("v1", 1.0), ("v1.5", 2.0), ("warmup", 3.0), ("max", 4.0), ("log.errors", 5.0)]
                .map(|(name, count)| (name.to_owned(), lost(count)))
                .into(),
            places: one("lobby", lost(6.0)),
            projects: one("a", lost(7.0)),
            device_types: one("camera", lost(8.0)),
            limits: one("key", one("write", limit.clone())),
            pacers: one("slow", limit),
            stores: one("saves", Default::default()),
            accounts: one("sandbox", one("users", Default::default())),
            first_drop: Some(FirstDrop::default()),
            players: Some(Default::default()),
            replay: Some(ReplayFigures { first_mismatch: Some(MismatchedRow::default()), ..Default::default() }),
            storage: Some(Default::default()),
            game: Some(Default::default()),
            audit: one("coins", Default::default()),
            intervals: one("workloads.v1.5.p99", Default::default()),
            ..Summary::default()
        }
    }

    /// Gives every number a value of its own, and lists them by path.
    fn renumber(value: &mut Value, path: &str, numbers: &mut Vec<(String, f64)>) {
        match value {
            Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| {
                renumber(field, &if path.is_empty() { name.clone() } else { format!("{path}.{name}") }, numbers);
            }),
            Value::Number(_) => {
                numbers.push((path.to_owned(), numbers.len() as f64 + 1.0));
                *value = numbers.len().into();
            }
            _ => {}
        }
    }

    #[test]
    fn every_number_of_a_stored_result_has_a_row_that_reads_it() {
        let (mut stored, mut numbers) = (serde_json::to_value(summary()).unwrap(), Vec::new());
        renumber(&mut stored, "", &mut numbers);
        stored["format"] = serde_json::to_value(crate::Format::CURRENT).unwrap();
        let summary: Summary = serde_json::from_value(stored).unwrap();
        for (path, number) in numbers.iter().filter(|(path, _)| path != "format") {
            assert_eq!(summary.number(path), Some(*number), "{path}");
            assert_eq!(Metric::parse(path, &summary).unwrap().to_string(), *path);
        }
    }

    #[test]
    fn a_name_does_not_change_the_unit() {
        let unit = |path| Metric::parse(path, &summary()).unwrap().figure.unit;
        assert_eq!(unit("limits.key.write.drops.workloads.warmup"), Unit::Count);
        assert_eq!(unit("limits.key.write.drops.workloads.max"), Unit::Count);
        assert_eq!(unit("workloads.log.errors.p99"), Unit::Seconds);
        assert_eq!(unit("intervals.workloads.v1.5.drop_rate.high"), Unit::Share);
    }

    #[test]
    fn a_threshold_stored_without_its_unit_gets_that_of_its_path() {
        let unit = |path: &str| ThresholdResult { metric: path.to_owned(), ..ThresholdResult::default() }.unit();
        assert_eq!(unit("workloads.v1.5.p99"), Unit::Seconds);
        assert_eq!(unit("limits.key.write.drops.workloads.peak_use"), Unit::Count);
    }

    #[test]
    fn an_absent_error_is_zero_but_an_absent_workload_is_not() {
        assert_eq!(summary().number("errors.302"), Some(0.0));
        assert_eq!(summary().number("workloads.v1.errors.302"), Some(0.0));
        assert_eq!(summary().number("workloads.v2.errors.302"), None);
        assert_eq!(summary().number("drop_rate"), None);
    }
}
