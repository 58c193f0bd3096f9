//! A run's requests beside those that the live service counted.

use indexmap::IndexMap;
use quotasim_engine::{Observer, RequestResult, TracedRequest};
use quotasim_scenario::{Observed, Scenario};
use serde::{Deserialize, Serialize};

use crate::{Count, Error, Monitor, trace};

/// The minutes that the export and the counted part of the first replication share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LiveComparison {
    /// When the first of them starts.
    pub from: f64,
    pub minutes: usize,
    /// The export's operations, the busiest first, and then the calls that only the run makes.
    pub calls: IndexMap<String, ComparedCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComparedCall {
    /// `None` if the export does not have this call.
    pub live: Option<Requests>,
    /// `None` if the platform does not have this operation.
    pub simulated: Option<Requests>,
    /// Live requests over simulated ones: multiply the scenario's calls by this.
    pub scale: Option<f64>,
    /// Whether the two differ by no more than a tenth, or than chance explains.
    pub matches: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    pub requests: Count,
    /// `None` for an export without statuses.
    pub dropped: Option<Count>,
    pub failed: Option<Count>,
    /// For charts.
    #[serde(skip)]
    pub by_minute: Vec<f64>,
}

impl ComparedCall {
    fn new(live: Option<Requests>, simulated: Option<Requests>) -> Self {
        let counts =
            live.as_ref().zip(simulated.as_ref()).map(|(live, simulated)| (live.requests.0, simulated.requests.0));
        // The difference of two Poisson counts has the sum of their means as its variance.
        let is_near = |(live, simulated): (f64, f64)| {
            (live - simulated).abs() <= (simulated / 10.0).max(3.0 * (live + simulated).sqrt())
        };
        let scale = counts.filter(|(_, simulated)| *simulated > 0.0).map(|(live, simulated)| live / simulated);
        Self { live, simulated, scale, matches: counts.is_some_and(is_near) }
    }
}

/// Runs the first replication again, and counts its requests as the export does.
pub(crate) fn compare(
    scenario: &Scenario,
    observed: &Observed,
    monitor: &dyn Monitor,
) -> Result<LiveComparison, Error> {
    let calls = &scenario.model.service.calls;
    let none = Requests { dropped: Some(Count(0.0)), failed: Some(Count(0.0)), ..Requests::default() };
    let mut counter = Counter { observed, calls: vec![none; calls.len()] };
    trace(scenario, 0, &mut counter, monitor)?;
    let mut simulated: Vec<Option<Requests>> = counter.calls.into_iter().map(Some).collect();
    let mut compared = IndexMap::new();
    for operation in &observed.operations {
        let with_status = |count: f64| observed.has_statuses.then_some(Count(count));
        let live = Requests {
            requests: Count(operation.requests.iter().sum()),
            dropped: with_status(operation.refused),
            failed: with_status(operation.failed),
            by_minute: operation.requests.clone(),
        };
        let name = operation.call.map_or(&operation.name, |call| &calls[call.index()].name);
        let simulated = operation.call.and_then(|call| simulated[call.index()].take());
        compared.insert(name.clone(), ComparedCall::new(Some(live), simulated));
    }
    let live = |call: &ComparedCall| call.live.as_ref().map_or(0.0, |live| live.requests.0);
    compared.sort_by(|_, one, _, other| live(other).total_cmp(&live(one)));
    for (call, requests) in calls.iter().zip(simulated) {
        if let Some(requests) = requests.filter(|requests| requests.requests.any()) {
            compared.insert(call.name.clone(), ComparedCall::new(None, Some(requests)));
        }
    }
    Ok(LiveComparison { from: observed.from.as_secs_f64(), minutes: observed.minutes, calls: compared })
}

struct Counter<'a> {
    observed: &'a Observed,
    /// For each of the service's calls.
    calls: Vec<Requests>,
}

impl Observer for Counter<'_> {
    fn request(&mut self, request: &TracedRequest<'_>) {
        // A service never sees what the caller's cache answers.
        let Some(minute) = self.observed.minute(request.made).filter(|_| request.verdict != RequestResult::Cached)
        else {
            return;
        };
        let counts = &mut self.calls[request.call.index()];
        counts.by_minute.resize(self.observed.minutes, 0.0);
        counts.by_minute[minute] += 1.0;
        counts.requests.0 += 1.0;
        match (request.verdict, &mut counts.dropped, &mut counts.failed) {
            (RequestResult::Dropped { .. }, Some(count), _) | (RequestResult::Failed(_), _, Some(count)) => {
                count.0 += 1.0
            }
            _ => {}
        }
    }
}
