//! Dividing a shared limit between the servers' own budgets and the jobs beside them.

use indexmap::IndexMap;
use quotasim_engine::model::Owners;
use quotasim_scenario::{Document, Scenario, Setter};

use super::paces::paced;
use super::{Change, Remedy};
use crate::check::{SharedBudget, shared_budgets};

/// The jobs' shares to try, in order. Players come first, so jobs get more than half only if no less will do.
const JOB_SHARES: [f64; 7] = [0.5, 0.35, 0.2, 0.1, 0.03, 0.65, 0.8];

/// Ways to divide every limit that servers and jobs could exceed together; none if the platform lets nobody set limits.
pub(super) fn divisions(document: &Document, scenario: &Scenario) -> Vec<Change> {
    let Some(setter) = &scenario.platform.setter else { return Vec::new() };
    let mut budgets = shared_budgets(&scenario.model);
    budgets.retain(|budget| {
        let is_settable = scenario.model.service.limits[budget.own].level == setter.level;
        is_settable && budget.servers > 0.0 && (budget.together > budget.allowance || !budget.jobs.is_empty())
    });
    let shares = match budgets.iter().any(|budget| !budget.jobs.is_empty()) {
        true => &JOB_SHARES[..],
        false => &[0.0],
    };
    shares.iter().filter_map(|&share| division(document, scenario, setter, &budgets, share)).collect()
}

fn division(
    document: &Document,
    scenario: &Scenario,
    setter: &Setter,
    budgets: &[SharedBudget],
    share: f64,
) -> Option<Change> {
    let model = &scenario.model;
    let (mut set, mut code, mut paces) = (Vec::new(), Vec::new(), IndexMap::<usize, f64>::new());
    for budget in budgets {
        let (own, shared) = (&model.service.limits[budget.own], &model.service.limits[budget.shared]);
        let for_jobs = if budget.jobs.is_empty() { 0.0 } else { budget.least_allowance * share };
        let callers = |job: usize| match model.workloads[job].owners {
            Owners::Clients(group) => f64::from(model.people.clients[group.index()].count),
            _ => 0.0,
        };
        let each = for_jobs / budget.jobs.iter().map(|&job| callers(job)).sum::<f64>() / shared.period.as_secs_f64();
        for &job in &budget.jobs {
            // A job's pace covers all of its requests, of which this limit sees only some.
            let steps = &model.workloads[job].steps;
            let requests = |step: &quotasim_engine::model::Step| f64::from(step.count) * step.chance.0;
            let charged = steps.iter().map(|step| {
                let charges = model.service.charges(step);
                let cost: u32 = charges.filter(|charge| charge.limit.index() == budget.shared).map(|c| c.cost).sum();
                requests(step) * f64::from(cost) * f64::from(step.units)
            });
            let pace = each * steps.iter().map(requests).sum::<f64>() / charged.sum::<f64>();
            paces.entry(job).and_modify(|slowest| *slowest = slowest.min(pace)).or_insert(pace);
        }
        let for_servers = (budget.allowance - for_jobs) * own.period.as_secs_f64() / shared.period.as_secs_f64();
        // A tenth goes to the bases, so that a nearly empty server can still work.
        let base = (for_servers / 10.0 / budget.servers).max(1.0).min(own.quota.base.as_f64()).floor();
        let per_user = ((for_servers - base * budget.servers) / budget.users.max(1.0)).min(own.quota.per_user.as_f64());
        let (base, per_user) = (base.min(*setter.base.end()), per_user.floor().min(*setter.per_user.end()));
        if !setter.base.contains(&base) || !setter.per_user.contains(&per_user) {
            return None;
        }
        set.extend([
            format!("limits.{}.base={base}", own.path()),
            format!("limits.{}.per_user={per_user}", own.path()),
        ]);
        code.push(setter.line(&own.name, base as u64, per_user as u64));
    }
    let mut description = format!("Set the servers' budgets with `{}`", setter.function);
    for (&job, pace) in &paces {
        let rate = format!("{}/min", Some((pace * 60.0).floor()).filter(|whole| *whole > 0.0)?);
        set.extend(paced(document, &scenario.workloads[job], &rate));
        description += &format!(", and pace each caller of `{}` at {rate}", model.workloads[job].name);
    }
    let workloads = paces.keys().map(|&job| model.workloads[job].name.clone()).collect();
    (!code.is_empty()).then_some(Change { kind: Remedy::DividedBudget, workloads, description, set, code, size: 1.0 })
}
