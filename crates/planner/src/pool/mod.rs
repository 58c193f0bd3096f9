//! Replications added together, and the result that they give.

mod calls;
mod causes;
mod counted;
mod game;
mod later;
mod limits;
mod series;
mod sums;
mod unreached;
mod verdict;
mod worst_minute;

pub(crate) use causes::{OTHER_CAUSES, cause_name};
use counted::Counted;
use indexmap::IndexMap;
use later::AfterEnd;
pub(crate) use limits::store_names;
use quotasim_engine::model::{Ending, WhenFull};
use quotasim_engine::{Model, Outcome, Time};
use quotasim_scenario::Scenario;
use worst_minute::{Breakdown, WorstMinutes};

use crate::device::Busiest;
use crate::figure::{Metric, main_metrics};
use crate::summary::{AccountCapFigures, ServerFigures};
use crate::{Interval, Summary, Timeline, thresholds};

/// The sum of some replications of one scenario. Its memory grows by only a few figures with each replication.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    sum: Sum,
    after_end: AfterEnd,
    /// The main figures of each replication. Empty for a single replication, whose figures are the pool's.
    samples: IndexMap<Metric, Vec<Option<f64>>>,
    pub(crate) busiest_device: Option<Busiest>,
}

/// The counts of some replications, added together.
#[derive(Clone, Debug, Default)]
struct Sum {
    runs: u32,
    /// The time that they cover, as a multiple of what one run counts.
    lengths: f64,
    outcome: Outcome,
    worst_minutes: WorstMinutes,
}

impl Pool {
    pub fn of(scenario: &Scenario, replication: u32, mut outcome: Outcome) -> Self {
        let length = Time::at(scenario.model.duration) - Time::at(scenario.model.warmup);
        let after_end = outcome.later.take().map(|later| AfterEnd::of(*later, &outcome, length)).unwrap_or_default();

        let peaks = outcome.limits.iter().filter_map(|limit| limit.peak).filter(|peak| peak.allowance.is_finite());
        let devices = peaks.filter_map(|peak| {
            Some(Busiest { fullness: sums::fullness(&peak).0, replication, device: peak.device?, timeline: None })
        });
        Self { busiest_device: devices.reduce(busier), sum: Sum::of(outcome, 1.0), after_end, samples: IndexMap::new() }
    }

    /// Adds replications of the same scenario that come after this pool's.
    pub fn absorb(&mut self, scenario: &Scenario, mut later: Self) {
        if self.sum.runs == 0 {
            *self = later;
        } else if later.sum.runs > 0 {
            self.take_samples(scenario);
            later.take_samples(scenario);
            for (metric, samples) in later.samples {
                self.samples.entry(metric).or_default().extend(samples);
            }

            self.busiest_device = self.busiest_device.take().into_iter().chain(later.busiest_device).reduce(busier);

            self.after_end.absorb(&self.sum, later.after_end, &later.sum);
            self.sum.absorb(later.sum);
        }
    }

    pub fn replications(&self) -> u32 {
        self.sum.runs
    }

    pub(crate) fn is_near_backlog(&self) -> bool {
        self.after_end.is_near_backlog
    }

    /// The earliest time at which a replication was stopped. The result then covers only what had run, and does not
    /// pass.
    pub fn stopped(&self) -> Option<Time> {
        self.sum.outcome.stopped_at
    }

    pub fn summary(&self, scenario: &Scenario) -> Summary {
        let mut summary = self.sum.figures(scenario);
        summary.by_replication =
            self.samples.iter().map(|(metric, values)| (metric.to_string(), values.clone())).collect();
        summary.intervals = self.intervals(&summary);
        let counts = [&self.after_end.onward, &self.after_end.steady].into_iter().flatten().chain([&self.sum]);
        summary.unreached = unreached::paths(scenario, counts.map(|sum| &sum.outcome));
        self.judge(scenario, &mut summary);
        summary
    }

    pub fn timeline(&self, scenario: &Scenario) -> Option<Timeline> {
        self.sum.counted(scenario).timeline()
    }

    fn take_samples(&mut self, scenario: &Scenario) {
        if self.samples.is_empty() {
            let summary = self.sum.figures(scenario);
            let judged = thresholds::with_metrics(scenario).map(|(_, metric)| metric.estimate());
            let metrics = main_metrics(&summary, judged).into_iter().filter(|metric| metric.figure.has_interval());
            self.samples = metrics.map(|metric| (metric.clone(), vec![metric.value(&summary)])).collect();
        }
    }

    fn intervals(&self, summary: &Summary) -> IndexMap<String, Interval> {
        let interval = |(metric, samples): (&Metric, &Vec<Option<f64>>)| {
            let samples: Vec<f64> = samples.iter().copied().flatten().collect();
            let Interval { low, high } = Interval::around(metric.value(summary)?, &samples)?;
            Some((metric.to_string(), Interval { low: low.max(0.0), high: high.min(metric.figure.ceiling) }))
        };
        self.samples.iter().filter_map(interval).collect()
    }
}

impl Sum {
    fn of(mut outcome: Outcome, lengths: f64) -> Self {
        Self { runs: 1, lengths, worst_minutes: WorstMinutes::take_from(&mut outcome.cells), outcome }
    }

    fn absorb(&mut self, more: Self) {
        self.runs += more.runs;
        self.lengths += more.lengths;
        self.worst_minutes.absorb(more.worst_minutes);
        sums::add_outcome(&mut self.outcome, more.outcome);
    }

    fn counted<'a>(&'a self, scenario: &'a Scenario) -> Counted<'a> {
        let Self { outcome, worst_minutes, runs, .. } = self;
        Counted { model: &scenario.model, sum: outcome, worst_minutes, runs: (*runs).max(1), lengths: self.lengths }
    }

    /// The result without its thresholds and intervals.
    fn figures(&self, scenario: &Scenario) -> Summary {
        let (model, counted) = (&scenario.model, self.counted(scenario));
        let total = counted.figures(Breakdown::Total);
        let workloads = counted.by(model.workloads.iter().map(|w| &w.name), Breakdown::Workload);
        let places = model.people.places.iter().map(|place| &place.name).filter(|_| model.people.places.len() > 1);
        let mut device_types = counted.by(&model.people.device_types, Breakdown::DeviceType);
        device_types.retain(|_, figures| figures.actions.any());
        let unmeasured_limits: Vec<_> =
            scenario.unmeasured_limits.iter().map(|id| model.service.limits[id.index()].path()).collect();
        Summary {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            name: scenario.name.clone(),
            platform: scenario.platform.name.clone(),
            seed: scenario.seed,
            replications: self.runs,
            duration: model.duration.as_secs_f64(),
            start: model.clock.map(crate::clock_time),
            warmup: model.warmup.as_secs_f64(),
            binding_limit: counted.binding_limit(),
            first_drop: counted.first_drop(),
            error_names: counted.error_names(&total),
            total,
            never_fired: workloads
                .iter()
                .filter(|(name, w)| w.actions.is_zero() && !is_only_for_held_locks(model, name))
                .map(|(name, _)| name.clone())
                .collect(),
            workloads,
            places: counted.by(places, Breakdown::Place),
            projects: counted.by(&model.people.projects, Breakdown::Project),
            device_types,
            limits: counted.limits(),
            pacers: counted.callers_own(|when_full| when_full == WhenFull::Pace),
            pools: counted.callers_own(|when_full| matches!(when_full, WhenFull::Pool { .. })),
            queues: counted.queues(),
            services: counted.calls(|call| &call.service),
            calls: counted.calls(|call| &call.name),
            cost: crate::cost::of(scenario, &self.outcome, self.lengths.max(f64::MIN_POSITIVE)),
            stores: counted.stores(),
            users: counted.users(),
            servers: ServerFigures { peak: self.outcome.people.peak_servers },
            players: counted.players(),
            final_save_causes: counted.final_save_causes(),
            replay: counted.replay(),
            game: counted.game(),
            audit: counted.audits(scenario),
            storage: scenario.storage.as_ref().map(crate::storage::figures),
            untested_limits: [counted.untested_limits(), unmeasured_limits.clone()].concat(),
            unmeasured_limits,
            overdrawn_limits: counted.overdrawn_limits(),
            assumptions: crate::sensitivity::choices(scenario),
            accounts: accounts(scenario),
            ..Summary::default()
        }
    }
}

fn busier(one: Busiest, other: Busiest) -> Busiest {
    if other.fullness > one.fullness { other } else { one }
}

pub(crate) fn accounts(scenario: &Scenario) -> IndexMap<String, IndexMap<String, AccountCapFigures>> {
    let accounts = scenario.accounts.iter().map(|account| {
        let rooms = account
            .caps
            .iter()
            .map(|it| (it.name.clone(), AccountCapFigures { used: it.used, cap: it.cap, left: it.left() }));
        (account.name.clone(), rooms.collect())
    });
    accounts.collect()
}

/// Such a workload is idle in a healthy run.
fn is_only_for_held_locks(model: &Model, name: &str) -> bool {
    let follow_ups = model.workloads.iter().flat_map(|workload| &workload.follow_ups);
    let mut starts = follow_ups.filter(|next| model.workloads[next.workload.index()].name == name).peekable();
    starts.peek().is_some() && starts.all(|next| next.on == Ending::Locked)
}
