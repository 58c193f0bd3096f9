//! Replications added together, and the result that they give.

mod counted;
mod limits;
mod series;
mod sums;

use counted::Counted;
use indexmap::{IndexMap, IndexSet};
use quotasim_engine::{Outcome, Time};
use quotasim_scenario::Scenario;

use crate::device::Busiest;
use crate::summary::{Room, ServerFigures};
use crate::{Format, Interval, Metrics, Summary, Timeline, Unit, check, thresholds};

/// The sum of some replications of one scenario. It takes no more memory for many of them than for two, but for a few
/// figures of each.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    runs: u32,
    sum: Outcome,
    /// The main figures of each replication, by path. Left empty for a lone one, whose figures are the pool's.
    samples: IndexMap<String, Vec<Option<f64>>>,
    busiest_device: Option<Busiest>,
}

impl Pool {
    /// A pool of one replication.
    pub fn of(replication: u32, outcome: Outcome) -> Self {
        let peaks = outcome.limits.iter().filter_map(|limit| limit.peak).filter(|peak| peak.allowance.is_finite());
        let devices = peaks
            .filter_map(|peak| Some(Busiest { fullness: sums::fullness(&peak).0, replication, device: peak.device? }));
        Self { runs: 1, busiest_device: devices.reduce(busier), sum: outcome, samples: IndexMap::new() }
    }

    /// Adds replications of the same scenario that come after this pool's.
    pub fn absorb(&mut self, scenario: &Scenario, mut later: Self) {
        if self.runs == 0 {
            *self = later;
        } else if later.runs > 0 {
            self.take_samples(scenario);
            later.take_samples(scenario);
            for (metric, samples) in later.samples {
                self.samples.entry(metric).or_default().extend(samples);
            }
            self.runs += later.runs;
            self.busiest_device = self.busiest_device.into_iter().chain(later.busiest_device).reduce(busier);
            sums::add_outcome(&mut self.sum, later.sum);
        }
    }

    /// How many replications it holds.
    pub fn replications(&self) -> u32 {
        self.runs
    }

    /// The earliest time at which any of them was stopped. The result then covers only what had run, and does not pass.
    pub fn stopped(&self) -> Option<Time> {
        self.sum.stopped_at
    }

    /// The result, with its thresholds judged.
    pub fn summary(&self, scenario: &Scenario) -> Summary {
        let mut summary = self.unjudged(scenario);
        summary.overdrawn_limits = check::overdrawn_unseen(&scenario.model, &summary);
        summary.thresholds = thresholds::judge(scenario, &summary);
        let all_hold = summary.thresholds.iter().all(|judged| judged.passed) && self.stopped().is_none();
        summary.passed = (!summary.thresholds.is_empty()).then_some(all_hold);
        summary
    }

    /// The figures over time, if they were recorded.
    pub fn timeline(&self, scenario: &Scenario) -> Option<Timeline> {
        self.counted(scenario).timeline()
    }

    pub(crate) fn busiest_device(&self) -> Option<Busiest> {
        self.busiest_device
    }

    fn counted<'a>(&'a self, scenario: &'a Scenario) -> Counted<'a> {
        Counted { model: &scenario.model, sum: &self.sum, runs: self.runs.max(1) }
    }

    fn take_samples(&mut self, scenario: &Scenario) {
        if self.samples.is_empty() {
            let summary = self.unjudged(scenario);
            let mut paths = main_metrics(&summary);
            paths.extend(scenario.thresholds.iter().map(thresholds::metric));
            paths.retain(|path| is_mean_or_pooled(path));
            let metrics = Metrics::of(&summary);
            self.samples = paths.into_iter().map(|path| (path.clone(), vec![metrics.number(&path)])).collect();
        }
    }

    /// The result without its thresholds.
    pub(crate) fn unjudged(&self, scenario: &Scenario) -> Summary {
        let (model, counted) = (&scenario.model, self.counted(scenario));
        let total = counted.figures(&counted.tally(|_| true));
        let workloads = counted.by(model.workloads.iter().map(|w| &w.name), |cell| Some(cell.workload.index()));
        let places = model.people.places.iter().map(|place| &place.name).filter(|_| model.people.places.len() > 1);
        let mut device_types = counted.by(&model.people.device_types, |cell| Some(cell.device_type?.index()));
        device_types.retain(|_, figures| figures.actions.any());
        let assumptions = scenario.assumptions.iter().filter(|assumption| assumption.matters);
        let mut summary = Summary {
            format: Format::CURRENT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            name: scenario.name.clone(),
            platform: scenario.platform.name.clone(),
            seed: scenario.seed,
            replications: self.runs,
            duration: model.duration.as_secs_f64(),
            warmup: model.warmup.as_secs_f64(),
            passed: None,
            thresholds: Vec::new(),
            binding_limit: counted.binding_limit(),
            first_drop: counted.first_drop(),
            error_names: counted.error_names(&total),
            total,
            never_fired: workloads.iter().filter(|(_, w)| w.actions.is_zero()).map(|(name, _)| name.clone()).collect(),
            workloads,
            places: counted.by(places, |cell| Some(cell.place?.index())),
            projects: counted.by(&model.people.projects, |cell| Some(cell.project.index())),
            device_types,
            limits: counted.limits(),
            pacers: counted.pacers(),
            stores: counted.stores(),
            users: counted.users(),
            servers: ServerFigures { peak: self.sum.people.peak_servers },
            players: counted.players(),
            replay: counted.replay(),
            storage: scenario.storage.as_ref().map(crate::storage::figures),
            untested_limits: counted.untested_limits(),
            overdrawn_limits: Vec::new(),
            assumptions: assumptions.map(|taken| (taken.name().to_owned(), taken.choice().name.clone())).collect(),
            accounts: accounts(scenario),
            intervals: IndexMap::new(),
            by_replication: self.samples.clone(),
        };
        summary.intervals = intervals(&summary);
        summary
    }
}

fn busier(one: Busiest, other: Busiest) -> Busiest {
    if other.fullness > one.fullness { other } else { one }
}

/// The paths of the figures that carry intervals and that comparisons show.
pub(crate) fn main_metrics(summary: &Summary) -> IndexSet<String> {
    const OF_ALL: [&str; 10] = [
        "drop_rate",
        "worst_minute.drop_rate",
        "loss_rate",
        "requests",
        "dropped",
        "lost",
        "p50",
        "p95",
        "p99",
        "users.affected",
    ];
    const OF_PLAYERS: [&str; 4] = ["load_p95", "loads_lost", "final_saves_lost", "play_minutes_lost"];
    const OF_WORKLOADS: [&str; 3] = ["drop_rate", "loss_rate", "p99"];
    let mut paths: IndexSet<String> = OF_ALL.map(str::to_owned).into();
    paths.extend(summary.players.iter().flat_map(|_| OF_PLAYERS.map(|figure| format!("players.{figure}"))));
    paths.extend(summary.thresholds.iter().map(|judged| judged.metric.clone()));
    paths.extend(summary.workloads.keys().flat_map(|name| OF_WORKLOADS.map(|of| format!("workloads.{name}.{of}"))));
    paths
}

/// The greatest of several runs, or the earliest, estimates nothing that an interval could surround.
fn is_mean_or_pooled(path: &str) -> bool {
    const EXTREMES: [&str; 9] =
        ["max", "load_max", "peak", "peak_use", "busiest_minute", "demand", "allowance", "at", "first_at"];
    !path.starts_with("intervals.") && !EXTREMES.contains(&path.rsplit('.').next().unwrap_or(path))
}

fn intervals(summary: &Summary) -> IndexMap<String, Interval> {
    if summary.by_replication.is_empty() {
        return IndexMap::new();
    }
    let metrics = Metrics::of(summary);
    let interval = |(path, samples): (&String, &Vec<Option<f64>>)| {
        let samples: Vec<f64> = samples.iter().copied().flatten().collect();
        let Interval { low, high } = Interval::around(metrics.number(path)?, &samples)?;
        let most = if Unit::of_metric(path) == Unit::Share { 1.0 } else { f64::INFINITY };
        Some((path.clone(), Interval { low: low.max(0.0), high: high.min(most) }))
    };
    summary.by_replication.iter().filter_map(interval).collect()
}

fn accounts(scenario: &Scenario) -> IndexMap<String, IndexMap<String, Room>> {
    let accounts = scenario.accounts.iter().map(|account| {
        let caps = [
            ("projects", account.projects),
            ("structures", account.structures),
            ("users", account.users),
            ("users_per_structure", account.users_per_structure),
        ];
        let rooms =
            caps.map(|(name, room)| (name.to_owned(), Room { used: room.used, cap: room.cap, left: room.left() }));
        (account.account.clone(), rooms.into())
    });
    accounts.collect()
}
