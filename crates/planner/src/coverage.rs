//! The losses that no threshold limits, about which a pass says nothing.

use quotasim_scenario::path_segment;

use crate::figure::{Explanation, LOSS_RATE, Metric, Scope};
use crate::summary::{RANDOM_FAILURES, ThresholdResult};
use crate::{Figures, Summary};

/// The threshold that is suggested to a scenario that has none.
pub const USUAL_THRESHOLD: &str = "drop_rate < 0.1%";

/// The workloads that lose actions which no threshold limits, the one that loses most first.
///
/// Random failures do not count, because they happen at any load.
pub fn unchecked_losses(result: &Summary) -> Vec<(&String, &Figures)> {
    let is_unchecked = |(name, figures): &(&String, &Figures)| {
        let mut causes = figures.causes.iter().filter(|(cause, of)| of.lost.any() && *cause != RANDOM_FAILURES);
        causes.any(|(cause, _)| !result.thresholds.iter().any(|judged| limits(result, judged, name, cause)))
    };
    let mut losing: Vec<_> = result.workloads.iter().filter(is_unchecked).collect();
    losing.sort_by(|a, b| b.1.lost.0.total_cmp(&a.1.lost.0));
    losing
}

/// Whether a threshold would fail if this cause lost enough of this workload's actions.
fn limits(result: &Summary, judged: &ThresholdResult, workload: &str, cause: &str) -> bool {
    let Some(metric) = Metric::parse(&judged.metric, result) else { return false };
    let sees_harm = judged.value.is_some_and(|value| value.any());
    let has_workload = match &metric.scope {
        Scope::All => true,
        Scope::Workload(name) => name == workload,
        // A result does not say which workloads are in other scopes, but a figure of zero has none of these losses.
        _ => sees_harm,
    };
    let has_cause = match metric.figure.explanation {
        Explanation::LostActions | Explanation::Time(_) => true,
        Explanation::DroppedRequests => result.limit(cause).is_some_and(|limit| limit.dropped.any()),
        Explanation::FailedRequests => result.limit(cause).is_none(),
        Explanation::Cause => metric.keys.iter().any(|key| key == cause),
        Explanation::Error => metric.keys.iter().any(|key| result.workloads[workload].errors.contains_key(key)),
        Explanation::Limit => metric.scope.limit(result).is_some_and(|limit| Some(limit) == result.limit(cause)),
        _ => false,
    };
    has_workload && has_cause
}

/// The workloads that the thresholds name, if they name nothing else.
pub fn only_workloads(result: &Summary) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for judged in &result.thresholds {
        let Scope::Workload(name) = Metric::parse(&judged.metric, result)?.scope else { return None };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Some(names)
}

/// Thresholds that the unchecked losses would fail, or the usual threshold for a scenario without any.
pub fn missing_thresholds(result: &Summary) -> Vec<String> {
    const MOST: usize = 100;
    if result.thresholds.is_empty() {
        return vec![USUAL_THRESHOLD.to_owned()];
    }
    let threshold = |(name, figures): (&String, &Figures)| {
        let bounds = [(0.01, "< 1%"), (0.001, "< 0.1%")];
        let bound = bounds.into_iter().find(|(bound, _)| figures.loss_rate >= Some(*bound)).map_or("== 0", |it| it.1);
        format!("workloads.{}.{} {bound}", path_segment(name), LOSS_RATE.name)
    };
    unchecked_losses(result).into_iter().take(MOST).map(threshold).collect()
}

/// The setting, as `--set` takes it, that gives a scenario these thresholds after its own.
pub fn adding_thresholds(result: &Summary, added: &[String]) -> String {
    let spelled = |text: &String| match text.chars().all(|c| c.is_alphanumeric() || " ._-/<>=%".contains(c)) {
        true => text.clone(),
        false => serde_json::Value::from(text.as_str()).to_string(),
    };
    let all: Vec<String> = result.thresholds.iter().map(|judged| &judged.threshold).chain(added).map(spelled).collect();
    format!("thresholds=[{}]", all.join(", "))
}
