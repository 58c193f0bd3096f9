//! Dividing a shared limit between the servers' own budgets and the jobs beside them.

use indexmap::IndexMap;
use quotasim_engine::model::{Owners, Step, Trigger};
use quotasim_engine::{Model, Time};
use quotasim_scenario::{Document, Scenario, Setter, Unit, path_segment};

use super::paces::{own_pace, paced};
use super::{BudgetShare, Change, ChangeKind};
use crate::Summary;
use crate::check::{SharedBudget, rate_of_loop, shared_budgets};

/// The jobs' shares to try, in order. Users come first, so jobs get more than half only if no smaller share passes.
const JOB_SHARES: [f64; 7] = [0.5, 0.35, 0.2, 0.1, 0.03, 0.65, 0.8];
/// A job needs no pace if this many times its demand is within its share. That much is then set aside for it.
const MARGIN: f64 = 2.0;

/// Ways to divide every limit that servers and jobs could exceed together; none if the platform lets nobody set limits.
pub(super) fn divisions(document: &Document, scenario: &Scenario, result: Option<&Summary>) -> Vec<Change> {
    let Some(setter) = &scenario.platform.setter else { return Vec::new() };
    let mut budgets = shared_budgets(&scenario.model);
    budgets.retain(|budget| {
        let is_settable = scenario.model.service.limits[budget.own].level == setter.level;
        is_settable && budget.servers > 0.0 && (budget.together > budget.allowance || !budget.jobs.is_empty())
    });
    let divider = Divider { document, scenario, setter, result };
    let mut divisions: Vec<Change> = JOB_SHARES.iter().filter_map(|&share| divider.divide(&budgets, share)).collect();
    divisions.dedup_by(|a, b| a.set == b.set);
    divisions
}

/// Requests a minute for each caller, by the job's index.
type Paces = IndexMap<usize, f64>;

struct Divider<'a> {
    document: &'a Document,
    scenario: &'a Scenario,
    setter: &'a Setter,
    result: Option<&'a Summary>,
}

/// A workload of clients, as one shared limit sees it.
struct Job {
    index: usize,
    callers: f64,
    /// The job's demand on the limit in one period.
    demand: f64,
    /// The pace, in requests a minute for each caller, that spends one unit of the limit in each period.
    pace_per_unit: f64,
}

impl Divider<'_> {
    fn divide(&self, budgets: &[SharedBudget], job_share: f64) -> Option<Change> {
        let (model, setter) = (&self.scenario.model, self.setter);
        let (mut set, mut code, mut shares, mut paces) = (Vec::new(), Vec::new(), Vec::new(), IndexMap::new());
        for budget in budgets {
            let (own, shared) = (&model.service.limits[budget.own], &model.service.limits[budget.shared]);
            let share = |party: &str, amount: f64, reason: String| BudgetShare {
                limit: shared.path(),
                allowance: budget.allowance,
                period: shared.period.as_secs_f64(),
                party: party.to_owned(),
                amount,
                reason,
            };
            let for_jobs = self.among_jobs(budget, budget.least_allowance * job_share, &mut paces)?;
            let periods = own.period.as_secs_f64() / shared.period.as_secs_f64();
            let for_servers = (budget.allowance - for_jobs.iter().map(|(_, amount, _)| amount).sum::<f64>()) * periods;
            // A tenth goes to the bases, so that a nearly empty server can still work.
            let base = (for_servers / 10.0 / budget.servers).max(1.0).min(own.quota.base.as_f64()).floor();
            let per_user =
                ((for_servers - base * budget.servers) / budget.users.max(1.0)).min(own.quota.per_user.as_f64());
            let [bases, per_users] = setter.ranges(&own.name);
            let (base, per_user) = (base.min(*bases.end()), per_user.floor().min(*per_users.end()));
            if !bases.contains(&base) || !per_users.contains(&per_user) {
                return None;
            }
            let path = format!("limits.{}.{}", path_segment(&own.level), path_segment(&own.name));
            set.extend([format!("{path}.base={base}"), format!("{path}.per_user={per_user}")]);
            code.push(setter.line(&own.name, base as u64, per_user as u64));
            let [servers, users, together] = [budget.servers, budget.users, budget.together].map(whole);
            let reason = format!(
                "At the peak, each of {servers} servers gets {base} and each of {users} users adds {per_user}. \
                 The present budgets add up to {together}."
            );
            shares.push(share("servers", (base * budget.servers + per_user * budget.users) / periods, reason));
            shares.extend(
                for_jobs.into_iter().map(|(job, amount, reason)| share(&model.workloads[job].name, amount, reason)),
            );
        }
        let mut description = format!("Set the servers' budgets with `{}`", setter.function);
        for (&job, pace) in &paces {
            set.extend(paced(self.document, &self.scenario.workloads[job], &format!("{pace}/min")));
            description += &format!(", and pace each caller of `{}` at {pace}/min", model.workloads[job].name);
        }
        let workloads = paces.keys().map(|&job| model.workloads[job].name.clone()).collect();
        let kind = ChangeKind::DividedBudget;
        (!code.is_empty()).then_some(Change { kind, workloads, description, set, code, shares, size: 1.0 })
    }

    /// Shares `amount` equally among the jobs' callers, where small jobs leave what they do not need to the others.
    ///
    /// Gives each job with its amount and the reason, and lowers `paces` to match. `None` if a job would get nothing.
    fn among_jobs(&self, budget: &SharedBudget, amount: f64, paces: &mut Paces) -> Option<Vec<(usize, f64, String)>> {
        let model = &self.scenario.model;
        let mut jobs: Vec<Job> = budget.jobs.iter().filter_map(|&index| self.job(index, budget.shared)).collect();
        jobs.sort_by(|a, b| (a.demand / a.callers).total_cmp(&(b.demand / b.callers)));
        let (mut left, mut callers) = (amount, jobs.iter().map(|job| job.callers).sum::<f64>());
        let mut shares = Vec::new();
        for job in jobs {
            let fair = left * job.callers / callers;
            let (pace, own_pace) = ((fair * job.pace_per_unit).floor(), own_pace(model, &model.workloads[job.index]));
            let (given, reason) = if job.demand * MARGIN <= fair {
                let [asked, fair] = [job.demand.ceil(), fair].map(whole);
                (job.demand * MARGIN, format!("It needs no pace, since it asks for only {asked} of its {fair}."))
            } else if own_pace <= pace {
                (own_pace / job.pace_per_unit, format!("Its own pace keeps it within its share of {}.", whole(fair)))
            } else if pace > 0.0 {
                paces.entry(job.index).and_modify(|slowest| *slowest = slowest.min(pace)).or_insert(pace);
                let reason = format!(
                    "Each caller is paced at {pace}/min. Users come first, so all jobs get at most {}.",
                    whole(amount)
                );
                (pace / job.pace_per_unit, reason)
            } else {
                return None;
            };
            (left, callers) = (left - given, callers - job.callers);
            shares.push((job.index, given, reason));
        }
        Some(shares)
    }

    fn job(&self, index: usize, limit: usize) -> Option<Job> {
        let model = &self.scenario.model;
        let workload = &model.workloads[index];
        let Owners::Clients(group) = workload.owners else { return None };
        let callers = f64::from(model.people.clients[group.index()].count);
        let period = model.service.limits[limit].period.as_secs_f64();
        // A job's pace covers all of its requests, of which this limit sees only some.
        let requests: f64 = workload.steps.iter().map(requests_of).sum();
        let cost = workload.steps.iter().map(|step| cost_of(model, step, limit)).sum::<f64>() / requests;
        let asked = if let Trigger::Loop(_) = workload.trigger {
            rate_of_loop(model, workload) * callers * period
        } else {
            let from = workload.from.max(Time::at(model.warmup)).as_secs_f64();
            let active = (workload.until.min(Time::at(model.duration)).as_secs_f64() - from).max(period);
            let measured = self.result.and_then(|result| result.workloads.get(&workload.name));
            // A rare burst has a low average, but all of it falls within one period.
            let burst = f64::from(workload.count) * callers * requests;
            measured.map_or(f64::INFINITY, |figures| figures.requests.0 / active * period).max(burst)
        };
        let pace_per_unit = 60.0 / period / callers / cost;
        (callers > 0.0 && cost > 0.0).then_some(Job { index, callers, demand: asked * cost, pace_per_unit })
    }
}

fn whole(count: f64) -> String {
    Unit::Count.format(count.round())
}

fn requests_of(step: &Step) -> f64 {
    f64::from(step.count) * step.chance.0
}

/// What a step spends of a limit in the mean action.
fn cost_of(model: &Model, step: &Step, limit: usize) -> f64 {
    let charges = model.service.charges(step).filter(|charge| charge.limit.index() == limit);
    requests_of(step) * f64::from(charges.map(|charge| charge.cost).sum::<u32>()) * f64::from(step.units)
}
