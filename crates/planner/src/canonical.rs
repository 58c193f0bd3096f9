//! A scenario's canonical form: what is simulated, without how it was written.

use quotasim_engine::model::Limit;
use quotasim_scenario::Scenario;

/// Equal for two scenarios that must give the same result. A limit that no step pays makes no difference.
pub(crate) fn canonical_form(scenario: Scenario) -> impl PartialEq {
    let mut model = scenario.model;
    let mut is_paid = vec![false; model.service.limits.len()];
    for step in model.workloads.iter().flat_map(|workload| &workload.steps) {
        model.service.limits_of(step).for_each(|limit| is_paid[limit.index()] = true);
    }
    let limits = std::mem::take(&mut model.service.limits).into_iter().zip(is_paid);
    let paid: Vec<Limit> = limits.filter_map(|(limit, is_paid)| is_paid.then_some(limit)).collect();
    let thresholds: Vec<_> = scenario.thresholds.into_iter().map(|t| (t.metric, t.comparison, t.bound)).collect();
    (model, paid, scenario.seed, scenario.replications, scenario.storage, thresholds)
}
