//! A run, advice, a plan and the storage of one scenario, within a time budget.
//!
//! The run always goes to its end. Each search is first made with the scenario's own replications, and then, if time
//! is left, with as many as `advise` and `plan` use. So a short budget costs certainty before it costs an answer.

use std::sync::{Mutex, PoisonError};

use quotasim_scenario::{Diagnostics, Document, Override, Scenario, path_segment};
use serde::Serialize;

use crate::advice::{Advice, advise};
use crate::plan::{Assumptions, Capacity, Options, PlanQuery, PlanResult};
use crate::storage::{Projection, project};

use crate::{DeviceTimeline, Error, Format, Monitor, REPLICATIONS, Run, Summary, Timeline, compile, coverage, run};

/// The time budget of a review, in seconds, unless the user gives another.
pub const USUAL_BUDGET: f64 = 60.0;

/// A scenario is large if a run makes more requests than this.
const LARGE: f64 = 500_000.0;

/// Without a `plan`, the load is searched from a hundredth of the scenario's own to this many times as much.
const GROWTH: f64 = 10.0;
const GROWTH_IF_LARGE: f64 = 2.0;
/// The part of the time that is left which is for the plan, while the advice needs time too.
const PLAN_SHARE: f64 = 0.4;
/// A search with all replications takes at least this many times as long as the first search.
const CONFIRMATION_COST: f64 = 2.0;

/// The share of the time budget that has been spent. It begins at 0, never falls, and may exceed 1.
pub type Spent<'a> = &'a (dyn Fn() -> f64 + Sync);

/// What `review --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Review {
    pub format: Format,
    pub name: String,
    /// The run's verdict, by the scenario's own thresholds; `None` without any.
    pub passed: Option<bool>,
    pub result: Summary,
    /// The thresholds that were added for the advice, because the scenario's own leave losses unchecked. For a
    /// scenario without any, they were also added for the plan.
    pub added_thresholds: Vec<String>,
    pub advice: Search<Advice>,

    /// `None` if the scenario has no `plan`, and no users, homes or clients to scale.
    pub plan: Option<Search<Capacity>>,
    pub storage: Option<Projection>,
    #[serde(skip)]
    pub timeline: Option<Timeline>,
    #[serde(skip)]
    pub device: Option<DeviceTimeline>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Search<T> {
    /// The settings, as `--set` takes them, with which `advise` or `plan` makes the same search.
    pub set: Vec<String>,
    /// Whether the search ended with all replications. If not, `result` is from fewer, or is missing.
    pub complete: bool,
    pub result: Option<T>,
}

/// The monitor's unit of work is the whole budget. If it cancels, so does the review.
pub fn review(
    document: &Document,
    with_charts: bool,
    spent: Spent<'_>,
    monitor: &dyn Monitor,
) -> Result<Review, Error> {
    let scenario = compile(document, &[])?;
    let own_plan = document.plan()?;
    if let Some(plan) = &own_plan {
        crate::plan::check_ends(document, plan)?;
    }
    monitor.expect(1.0);
    let budget = Budget { spent, monitor, reported: Mutex::new(0.0) };
    let Run { summary: result, timeline, device } = run(&scenario, with_charts, &budget.until(f64::INFINITY))?;

    let added_thresholds =
        if result.passed == Some(false) { Vec::new() } else { coverage::missing_thresholds(&result) };
    let adding = (!added_thresholds.is_empty()).then(|| coverage::adding_thresholds(&result, &added_thresholds));
    let mut advice = Search { set: adding.iter().cloned().collect(), complete: false, result: None };
    let advised = with(document, &advice.set)?;

    let mut set: Vec<String> = adding.filter(|_| result.passed.is_none()).into_iter().collect();
    set.extend((!scenario.swept_paths.is_empty()).then(|| "sweep=null".to_owned()));
    let query = match own_plan {
        Some(_) => Some(PlanQuery::check(&with(document, &set)?)?),
        None => usual_plan(document, &scenario, &mut set),
    };
    let mut plan = query.as_ref().map(|_| Search { set, complete: false, result: None });

    let share_of_rest = |share: f64| spent() + (1.0 - spent()) * share;
    let is_affordable = |first_cost: f64, until: f64| spent() + first_cost * CONFIRMATION_COST < until;
    let search_plan = |replications, assumptions, until| {
        let Some(query) = &query else { return Ok(None) };
        let found = budget.within(until, |monitor| query.answer(Options { replications, assumptions }, monitor))?;
        Ok::<_, Error>(if let Some(PlanResult::One(found)) = found { Some(*found) } else { None })
    };

    let began = spent();
    let mut planned = search_plan(1, Assumptions::Skip, share_of_rest(PLAN_SHARE))?;
    let (plan_cost, began) = (spent() - began, spent());
    let found = budget.within(1.0, |monitor| advise(&advised, 1, monitor))?;
    advice.result = found.filter(|found| !found.interrupted || found.can_pass());

    let until = share_of_rest(if plan.is_some() { 1.0 - PLAN_SHARE } else { 1.0 });
    if is_affordable(spent() - began, until) {
        let found = budget.within(until, |monitor| advise(&advised, REPLICATIONS, monitor))?;
        if let Some(found) = found.filter(|found| !found.interrupted) {
            (advice.complete, advice.result) = (true, Some(found));
        }
    }
    if let Some(plan) = &mut plan {
        if planned.is_none() {
            planned = search_plan(1, Assumptions::Skip, 1.0)?;
        } else if is_affordable(plan_cost, 1.0)
            && let Some(found) = search_plan(REPLICATIONS, Assumptions::AtEdge, 1.0)?
        {
            (plan.complete, planned) = (true, Some(found));
        }
        plan.result = planned;
    }
    Ok(Review {
        format: Format::CURRENT,
        name: scenario.name.clone(),
        passed: result.passed,
        storage: project(&scenario),
        result,
        added_thresholds,
        advice,
        plan,
        timeline,
        device,
    })
}

fn with(document: &Document, set: &[String]) -> Result<Document, Diagnostics> {
    Ok(document.with(&set.iter().map(|setting| setting.parse()).collect::<Result<Vec<Override>, _>>()?))
}

/// A plan for the scenario's users, or else for its homes or its clients. Its setting is added to `set`.
fn usual_plan(document: &Document, scenario: &Scenario, set: &mut Vec<String>) -> Option<PlanQuery> {
    let people = &scenario.model.people;
    let homes = people.homes.iter().map(|kind| (kind.count, format!("homes.{}.count", path_segment(&kind.name))));
    let clients = people.clients.iter().map(|of| (of.count, format!("clients.{}.count", path_segment(&of.name))));
    let largest = [homes.max(), clients.max()].into_iter().flatten().map(|(_, path)| path);
    let growth = if scenario.estimated_requests > LARGE { GROWTH_IF_LARGE } else { GROWTH };
    ["users.concurrent".to_owned()].into_iter().chain(largest).find_map(|path| {
        let own = document.setting(&path).number.filter(|own| *own >= 1.0)?;
        let (path, low, high) = (serde_json::Value::from(path), (own / 100.0).ceil(), (own * growth).round());
        let setting = format!("plan={{maximize: {path}, between: [{low}, {high}], tolerance: 5%}}");
        let query =
            PlanQuery::check(&with(document, &[&set[..], std::slice::from_ref(&setting)].concat()).ok()?).ok()?;
        set.push(setting);
        Some(query)
    })
}

struct Budget<'a> {
    spent: Spent<'a>,
    monitor: &'a dyn Monitor,
    /// How far the monitor has been advanced.
    reported: Mutex<f64>,
}

impl Budget<'_> {
    fn until(&self, share: f64) -> Deadline<'_> {
        Deadline { budget: self, share }
    }

    /// `None` if that share of the budget is spent before the work has a result.
    fn within<T>(&self, share: f64, work: impl FnOnce(&dyn Monitor) -> Result<T, Error>) -> Result<Option<T>, Error> {
        match work(&self.until(share)) {
            _ if self.monitor.cancelled() => Err(Error::Cancelled),
            Err(Error::Cancelled) => Ok(None),
            finished => finished.map(Some),
        }
    }
}

/// Cancels work once a share of the budget is spent.
struct Deadline<'a> {
    budget: &'a Budget<'a>,
    share: f64,
}

impl Monitor for Deadline<'_> {
    fn advance(&self, _: f64) {
        let mut reported = self.budget.reported.lock().unwrap_or_else(PoisonError::into_inner);
        let spent = (self.budget.spent)().min(1.0);
        self.budget.monitor.advance(spent - std::mem::replace(&mut *reported, spent));
    }

    fn cancelled(&self) -> bool {
        self.budget.monitor.cancelled() || (self.budget.spent)() >= self.share
    }
}
