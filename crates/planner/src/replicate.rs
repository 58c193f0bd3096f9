//! Running a scenario's replications.

use std::ops::{ControlFlow, Range};

use quotasim_engine::{Observer, Options, Outcome, Sampling, ServerSample, Time, TracedRequest, simulate};
use quotasim_scenario::Scenario;

use crate::device::DeviceLog;
use crate::figure::Scope;
use crate::queue::in_order;
use crate::summary::ThresholdResult;
use crate::{DeviceTimeline, Error, Monitor, Pool, Summary, Timeline, device, observed, worst_server};

/// Decides whether to stop a run early, from its time and its counts so far.
pub type Stop<'a> = &'a (dyn Fn(Time, &Outcome) -> bool + Sync);

#[derive(Clone, Copy, Default)]
pub struct Recording<'a> {
    /// Keep figures over time, for [`Pool::timeline`].
    pub series: bool,
    /// Ends a replication early. The others go on, so that the result does not depend on which ran first.
    pub stop: Option<Stop<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub summary: Summary,
    pub timeline: Option<Timeline>,
    /// The busiest device, if charts were asked for and a limit by device was reached.
    pub device: Option<DeviceTimeline>,
}

/// Runs all of a scenario's replications. The monitor is told to expect one unit of work for each run.
pub fn run(scenario: &Scenario, with_charts: bool, monitor: &dyn Monitor) -> Result<Run, Error> {
    monitor.expect(scenario.replications.into());
    let pool = replicate(scenario, 0..scenario.replications, Recording { series: with_charts, stop: None }, monitor)?;
    let busiest = pool.busiest_device.clone().filter(|_| with_charts);
    let (mut summary, mut timeline) = (pool.summary(scenario), pool.timeline(scenario));
    if !monitor.cancelled() {
        summary.quote(scenario);
    }
    if let Some(timeline) = &mut timeline {
        timeline.worst_server = worst_server::timeline(scenario, &summary, timeline, monitor)?;
    }
    summary.observed = scenario.observed.as_ref().map(|live| observed::compare(scenario, live, monitor)).transpose()?;
    Ok(Run {
        summary,
        timeline,
        device: busiest.map(|busiest| device::timeline(scenario, busiest, monitor)).transpose()?,
    })
}

/// Runs some replications in parallel, and pools them. Each advances the monitor by 1; the caller says what to expect.
pub fn replicate(
    scenario: &Scenario,
    replications: Range<u32>,
    recording: Recording<'_>,
    monitor: &dyn Monitor,
) -> Result<Pool, Error> {
    let run_job = |job: usize| {
        let replication = replications.start + job as u32;
        let mut devices =
            recording.series.then(|| DeviceLog::new(&scenario.model)).filter(DeviceLog::can_have_commands);
        let options = Options {
            seed: scenario.seed,
            replication,
            trace: devices.is_some(),
            series: recording.series,
            run_on: crate::thresholds::with_metrics(scenario)
                .any(|(_, metric)| !matches!(metric.scope, Scope::Game | Scope::Audits)),
            ..Options::default()
        };
        let watch = |done| Watcher { scenario, monitor, stop: recording.stop, tracer: None, done };
        let mut outcome =
            Watcher { tracer: devices.as_mut().map(|log| log as &mut dyn Observer), ..watch(0.0) }.run(options)?;
        // Scripts that have run on past the end cannot come to it, so the same run is made again for that.
        if scenario.game.is_some() && outcome.game.is_none() && outcome.stopped_at.is_none() {
            outcome.game = simulate(&scenario.model, Options { run_on: false, ..options }, &mut watch(1.0))?.game;
        }
        let mut pool = Pool::of(scenario, replication, outcome);
        if let (Some(log), Some(busiest)) = (devices, &mut pool.busiest_device) {
            log.complete(busiest);
        }
        Ok::<_, Error>(pool)
    };
    let mut pool = Pool::default();
    in_order(replications.len(), run_job, |later| pool.absorb(scenario, later))?;
    Ok(pool)
}

/// Runs one replication again, showing each request to `observer`. The monitor is told to expect one more run.
pub fn trace(
    scenario: &Scenario,
    replication: u32,
    observer: &mut dyn Observer,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    monitor.expect(1.0);
    let options = Options { seed: scenario.seed, replication, trace: true, ..Options::default() };
    Watcher { scenario, monitor, stop: None, tracer: Some(observer), done: 0.0 }.run(options).map(drop)
}

/// Reports a run's progress to a [`Monitor`], and ends the run once it is cancelled or its verdict is known.
struct Watcher<'a> {
    scenario: &'a Scenario,
    monitor: &'a dyn Monitor,
    stop: Option<Stop<'a>>,
    tracer: Option<&'a mut dyn Observer>,
    /// The share of the run that has been reported.
    done: f64,
}

impl Watcher<'_> {
    fn run(mut self, options: Options) -> Result<Outcome, Error> {
        let outcome = simulate(&self.scenario.model, options, &mut self);
        if self.monitor.cancelled() {
            return Err(Error::Cancelled);
        }
        self.monitor.advance(1.0 - self.done);
        Ok(outcome?)
    }
}

impl Observer for Watcher<'_> {
    fn progress(&mut self, now: Time, so_far: &Outcome) -> ControlFlow<()> {
        let done = (now.as_secs_f64() / self.scenario.model.duration.as_secs_f64()).min(1.0);
        self.monitor.advance((done - self.done).max(0.0));
        self.done = done.max(self.done);
        if self.monitor.cancelled() || self.stop.is_some_and(|stop| stop(now, so_far)) {
            return ControlFlow::Break(());
        }
        self.tracer.as_mut().map_or(ControlFlow::Continue(()), |tracer| tracer.progress(now, so_far))
    }

    fn wants_to_run_on(&mut self, counted: &Outcome) -> bool {
        // A figure that one replication lacks, such as an interval, may still be judged over all of them.
        let may_hold = |judged: &ThresholdResult| judged.passed || (judged.value.is_none() && !judged.too_many_lost);
        Pool::of(self.scenario, 0, counted.clone()).summary(self.scenario).thresholds.iter().all(may_hold)
    }

    fn request(&mut self, request: &TracedRequest<'_>) {
        self.tracer.iter_mut().for_each(|tracer| tracer.request(request));
    }

    fn sampling(&self) -> Option<Sampling> {
        self.tracer.as_ref()?.sampling()
    }

    fn server(&mut self, sample: &ServerSample) {
        self.tracer.iter_mut().for_each(|tracer| tracer.server(sample));
    }
}
