//! Which limit makes a threshold fail.

use quotasim_engine::model::{Limit, WhenFull};
use quotasim_scenario::{Scenario, Threshold};

use crate::Summary;
use crate::figure::{Explanation, Metric, Scope};
use crate::summary::LimitFigures;

/// The limit behind the first threshold that fails or is in doubt. `safe` is the result on the other side of the edge.
pub(super) fn binding_limit(scenario: &Scenario, safe: Option<&Summary>, result: &Summary) -> Option<String> {
    let judged = || scenario.thresholds.iter().zip(&result.thresholds);
    let failing = judged().filter(|(_, judged)| !judged.passed);
    let doubtful = judged().filter(|(_, judged)| {
        result
            .intervals
            .get(&judged.metric)
            .is_some_and(|spread| spread.low < spread.high && spread.contains(judged.bound))
    });
    let in_question: Vec<_> = failing.chain(doubtful).collect();
    let mut in_question = if in_question.is_empty() { judged().collect() } else { in_question }.into_iter();
    in_question.find_map(|(threshold, _)| behind(scenario, safe, result, threshold))
}

fn behind(scenario: &Scenario, safe: Option<&Summary>, result: &Summary, threshold: &Threshold) -> Option<String> {
    let service = &scenario.model.service;
    let metric = Metric::of_threshold(threshold, scenario).ok()?;
    let explanation = metric.figure.explanation;
    let workload = match &metric.scope {
        Scope::Limit { level, name } => return Some(format!("{level}.{name}")),
        Scope::Storage => return Some("storage".to_owned()),
        Scope::Servers | Scope::Users if explanation == Explanation::Nothing => return None,
        Scope::Workload(name) => Some(name.as_str()),
        _ => None,
    };
    let is_slow = matches!(explanation, Explanation::Time(_));
    let workloads = scenario.model.workloads.iter().filter(|of| workload.is_none_or(|name| of.name == name));
    let mut suspects: Vec<&Limit> = Vec::new();
    for step in workloads.flat_map(|workload| &workload.steps) {
        let call = &service.calls[step.call.index()];
        suspects.extend(service.limits_of(step).map(|id| &service.limits[id.index()]).filter(|limit| {
            let error = call.queue_full_error.filter(|_| limit.when_full != WhenFull::Refuse).unwrap_or(limit.error);
            explanation != Explanation::Error || metric.keys.contains(&service.errors[error.index()].key)
        }));
    }
    let strain = |result: &Summary, limit: &Limit| {
        let Some(seen) = seen(result, limit) else { return (0.0, 0.0) };
        let of_workload = |name| seen.drops.as_ref().and_then(|drops| drops.workloads.get(name).copied());
        let dropped = workload.map_or(Some(seen.dropped), of_workload).unwrap_or_default().0;
        if is_slow { (dropped + seen.queued.0, 0.0) } else { (dropped, seen.queued.0) }
    };
    // A limit that drops as much on the safe side is not what changed. A rise counts if chance cannot explain it.
    let rise = |limit: &Limit| {
        const STANDARD_ERRORS: f64 = 4.0;
        let Some(safe) = safe else { return 0.0 };
        let (before, after) = (strain(safe, limit).0, strain(result, limit).0);
        let rise = (after - before * 1.1) / ((after + before).max(1e-9) / f64::from(result.replications)).sqrt();
        if rise > STANDARD_ERRORS || (before == 0.0 && threshold.bound == 0.0) { rise.max(0.0) } else { 0.0 }
    };
    let ranked = suspects.into_iter().map(|limit| ((rise(limit), strain(result, limit)), limit));
    let ((_, strain), limit) = ranked.reduce(|most, next| if next.0 > most.0 { next } else { most })?;
    (strain > (0.0, 0.0)).then(|| limit.label())
}

fn seen<'a>(result: &'a Summary, limit: &Limit) -> Option<&'a LimitFigures> {
    if limit.when_full == WhenFull::Pace { result.pacers.get(&limit.name) } else { result.limit(&limit.path()) }
}
