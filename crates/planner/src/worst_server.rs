//! The server that a burst hit hardest, second by second, from a second run up to the time of the burst.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use quotasim_engine::model::{Dimension, Limit, LimitId, Measure, WhenFull};
use quotasim_engine::{Model, Observer, RequestResult, Sampling, ServerSample, Span, Time, TracedRequest};
use quotasim_scenario::Scenario;

use crate::summary::LimitFigures;
use crate::timeline::{ServerSecond, ServerState, ServerTimeline, TimeBin};
use crate::{Error, Monitor, Summary, Timeline, trace};

/// Servers are compared from this many seconds before the worst time, and for twice as long after it.
const LEAD: u64 = 45;
/// The quiet seconds that are shown on each side of a server's burst.
const MARGIN: usize = 10;

/// `None` unless a burst at a server's own limit drops requests or fails a threshold.
pub(crate) fn timeline(
    scenario: &Scenario,
    summary: &Summary,
    timeline: &Timeline,
    monitor: &dyn Monitor,
) -> Result<Option<ServerTimeline>, Error> {
    let model = &scenario.model;
    let Some((id, limit, figures)) = bursting_limit(model, summary) else { return Ok(None) };
    let worst = worst_time(limit, figures, timeline) as u64;
    let (from, until) = (worst.saturating_sub(LEAD), (worst + 2 * LEAD).min(summary.duration as u64));
    let at = |second| Time::at(Span::from_secs(second));
    let sampling = Sampling { limit: id, from: at(from), until: at(until) };
    let mut log = ServerLog { model, sampling, servers: BTreeMap::new() };
    trace(scenario, 0, &mut log, monitor)?;

    let harm =
        |seconds: &[ServerSecond]| seconds.iter().fold((0, 0), |sum, it| (sum.0 + it.dropped, sum.1 + it.delayed));
    let worst = log.servers.into_iter().max_by_key(|(number, seconds)| (harm(seconds), Reverse(*number)));
    Ok(worst.and_then(|(server, seconds)| {
        Some(ServerTimeline {
            limit: limit.path(),
            server,
            among: [from as f64, until as f64],
            queue_length: queue(limit).map(|queue| model.service.queues[queue].length),
            seconds: around_burst(&seconds, from)?,
        })
    }))
}

fn queue(limit: &Limit) -> Option<usize> {
    if let WhenFull::Wait(queue) = limit.when_full { Some(queue.index()) } else { None }
}

/// The cause of the failure, or else the limit that drops most, among the servers' limits that only a burst exceeds.
fn bursting_limit<'a>(model: &'a Model, summary: &'a Summary) -> Option<(LimitId, &'a Limit, &'a LimitFigures)> {
    let limits = model.service.limits.iter().enumerate().filter_map(|(index, limit)| {
        let figures = summary.limit(&limit.path())?;
        let is_cause = summary.cause == Some(limit.path());
        let on_new_servers =
            figures.drops.as_ref().is_some_and(|drops| drops.on_new_servers.0 > figures.dropped.0 / 2.0);
        let is_burst = on_new_servers || figures.peak_use.is_some_and(|used| used <= 1.0);
        let counts_requests =
            limit.by == [Dimension::Server] && limit.counts == Measure::Requests && limit.algorithm.has_period();
        (counts_requests && is_burst && (is_cause || figures.dropped.any()))
            .then_some((is_cause, (LimitId::from_index(index), limit, figures)))
    });
    limits.max_by(|a, b| a.0.cmp(&b.0).then(a.1.2.dropped.0.total_cmp(&b.1.2.dropped.0))).map(|(_, found)| found)
}

/// When the limit drops most, or else when its queue is longest. In bins too wide to tell, when it first drops.
fn worst_time(limit: &Limit, figures: &LimitFigures, timeline: &Timeline) -> f64 {
    let position = timeline.dropping_limits.iter().position(|dropping| dropping.limit == limit.path());
    let dropped = |bin: &TimeBin| position.map_or(0.0, |position| bin.dropped_by[position]);
    let depth = |bin: &TimeBin| queue(limit).map(|queue| bin.deepest_queue[queue]);
    let worst =
        timeline.bins.iter().rev().max_by(|a, b| dropped(a).total_cmp(&dropped(b)).then(depth(a).cmp(&depth(b))));
    match (worst, &figures.drops) {
        (Some(bin), Some(drops)) if bin.width > LEAD as f64 => drops.first_at,
        _ => worst.map_or(0.0, |bin| bin.at),
    }
}

/// The seconds in which the server was open, without the long quiet at each end; `None` if all of them are quiet.
fn around_burst(seconds: &[ServerSecond], from: u64) -> Option<Vec<ServerSecond>> {
    let is_busy =
        |second: &ServerSecond| second.dropped + second.delayed + second.state.map_or(0, |state| state.waiting) > 0;
    let (first, last) = (seconds.iter().position(is_busy)?, seconds.iter().rposition(is_busy)?);
    let numbered = seconds.iter().zip(from..).take(last + 1 + MARGIN).skip(first.saturating_sub(MARGIN));
    let shown = numbered.filter(|(second, _)| second.state.is_some() || second.at_once > 0 || is_busy(second));
    Some(shown.map(|(second, at)| ServerSecond { at: at as f64, ..*second }).collect())
}

struct ServerLog<'a> {
    model: &'a Model,
    sampling: Sampling,
    /// By the server's number.
    servers: BTreeMap<u32, Vec<ServerSecond>>,
}

impl ServerLog<'_> {
    fn second(&mut self, server: u32, at: Time) -> Option<&mut ServerSecond> {
        let Sampling { from, until, .. } = self.sampling;
        if !(from..until).contains(&at) {
            return None;
        }
        let whole = |span: Span| span.as_secs_f64() as usize;
        let seconds = self.servers.entry(server).or_insert_with(|| vec![ServerSecond::default(); whole(until - from)]);
        seconds.get_mut(whole(at - from))
    }
}

impl Observer for ServerLog<'_> {
    fn sampling(&self) -> Option<Sampling> {
        Some(self.sampling)
    }

    fn server(&mut self, &ServerSample { at, server, users, budget, waiting }: &ServerSample) {
        if let Some(second) = self.second(server, at) {
            second.state = Some(ServerState { users, budget, waiting });
        }
    }

    fn request(&mut self, request: &TracedRequest<'_>) {
        let id = self.sampling.limit;
        let is_charged = self.model.service.calls[request.call.index()].charges().any(|charge| charge.limit == id);
        let server = request.server.filter(|_| is_charged && request.verdict != RequestResult::Cached);
        let Some(second) = server.and_then(|server| self.second(server, request.made)) else { return };
        match request.verdict {
            RequestResult::Dropped { limit, .. } if limit == id => second.dropped += 1,
            _ if request.waited_for == Some(id) => second.delayed += 1,
            // Another limit has refused it.
            RequestResult::Dropped { .. } => {}
            _ => second.at_once += 1,
        }
    }
}
