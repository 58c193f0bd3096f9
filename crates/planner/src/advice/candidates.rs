//! The changes worth trying, each from its mildest step to its strongest.

use std::cell::LazyCell;

use quotasim_engine::model::{Dimension, Hosting, Owners, Step, Trigger, Variable, WhenFull};
use quotasim_engine::{Bytes, Share, Varying};
use quotasim_scenario::{Document, Scenario, Unit, path_segment, units};

use super::target::Target;
use super::{Change, ChangeKind};
use crate::Summary;
use crate::queries::timer_interval;

/// One kind of change to one workload, at rising strengths.
pub(super) type Series = Vec<Change>;

/// Advice considers at most this many workloads.
const WORKLOADS: usize = 8;
/// In seconds. A user who must wait longer for a first request has in effect been turned away.
const LONGEST_WAIT_TO_JOIN: f64 = 60.0;
pub(super) const FACTORS: [f64; 11] = [1.1, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0, 10.0, 20.0, 50.0];

/// Every series for a scenario that gave `result`, which is `None` if its run could not finish.
pub(super) fn all(document: &Document, scenario: &Scenario, result: Option<&Summary>) -> Vec<Series> {
    let targets = scenario.model.workloads.iter().zip(&scenario.workloads);
    let mut targets: Vec<Target> = targets
        .map(|(workload, settings)| Target { document, scenario, result, workload, settings })
        .filter(|target| target.workload.owners != Owners::Rows && target.priority() > 0.0)
        .collect();
    targets.sort_by(|a, b| b.priority().total_cmp(&a.priority()));
    targets.truncate(WORKLOADS);
    let mut all_series: Vec<Series> = Vec::new();
    for series in targets
        .iter()
        .flat_map(Target::all_series)
        .chain(smaller_servers(document, scenario, &targets))
        .chain(super::capacity::paid_quota(scenario, result))
    {
        let Some(first) = series.first() else { continue };
        // Workloads that take a value from one variable change together.
        match all_series.iter_mut().find(|known| known[0].set == first.set) {
            Some(known) if known[0].workloads == first.workloads => {}
            Some(known) => known.iter_mut().for_each(|change| change.workloads.extend(first.workloads.clone())),
            None => all_series.push(series),
        }
    }
    all_series
}

impl Target<'_> {
    fn all_series(&self) -> Vec<Series> {
        let (interval, delay, phase) = (self.longer_interval(), self.random_delay(), self.own_phase());
        let own = [self.merge(), self.retry(), self.back_off(), self.guard(), self.smaller_value(), self.pace()];
        [interval, self.shorter_interval(), phase, delay]
            .into_iter()
            .chain(own)
            .chain(self.split_keys())
            .chain(self.shared_pacers())
            .chain(self.more_capacity())
            .collect()
    }

    fn longer_interval(&self) -> Series {
        let is_congested = self.is_congested_at(|_| true);
        self.intervals(ChangeKind::LongerInterval, |old, factor| {
            Some(readable(old * factor)).filter(|new| is_congested && *new <= self.run_length() / 2.0)
        })
    }

    /// More frequent saves leave less play to lose with a final save.
    fn shorter_interval(&self) -> Series {
        self.intervals(ChangeKind::ShorterInterval, |old, factor| {
            Some(readable(old / factor)).filter(|new| self.saves_too_rarely() && *new >= 1.0)
        })
    }

    /// `changed` gives a new interval from the old one and a factor, in seconds.
    fn intervals(&self, kind: ChangeKind, changed: impl Fn(f64, f64) -> Option<f64>) -> Series {
        let Some(interval) = timer_interval(self.workload) else { return Vec::new() };
        let (old, name) = (interval.as_secs_f64(), &self.workload.name);
        let path = LazyCell::new(|| self.source_of(format!("{}.every", self.settings.path)));
        let change = |new: f64| {
            let description = format!("Run `{name}` every {} instead of every {}", seconds(new), seconds(old));
            self.change(kind, libm::log2(new / old).abs(), description, vec![format!("{}={}", *path, seconds(new))])
        };
        FACTORS.iter().filter_map(|&factor| changed(old, factor)).map(change).collect()
    }

    fn own_phase(&self) -> Series {
        let (name, set) = (&self.workload.name, vec![format!("{}.phase=null", self.settings.path)]);
        let description =
            format!("Start each timer of `{name}` at a random time, so that the timers do not fire together");
        let change = self.change(ChangeKind::OwnPhase, 0.05, description, set);
        matches!(self.workload.trigger, Trigger::InPhase { .. }).then_some(change).into_iter().collect()
    }

    fn random_delay(&self) -> Series {
        let is_single = self.workload.count == 1 && self.workload.fan_out.is_none();
        let longest = match self.workload.trigger {
            Trigger::Loop(_) | Trigger::Replay(_) | Trigger::Called => 0.0,
            Trigger::Every { .. } | Trigger::Rate { .. } if is_single => 0.0,
            Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => interval.as_secs_f64(),
            Trigger::Departure => self.scenario.model.people.close_deadline.as_secs_f64(),
            Trigger::Arrival => LONGEST_WAIT_TO_JOIN,
            _ => f64::INFINITY,
        };
        let old = self.workload.delay.map_or(0.0, |delay| delay.quantile(0.99).as_secs_f64());
        let delays = [1.0, 2.0, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0, 300.0, 600.0, 1800.0];
        // The scenario may need its delay, so no action starts sooner than it did.
        let least = match self.workload.delay {
            Some(Varying::Fixed(least) | Varying::Uniform(least, _)) => seconds(least.as_secs_f64()),
            _ => seconds(0.0),
        };
        // A delay counts for more when a user who has just joined is waiting.
        let weight = if self.workload.trigger == Trigger::Arrival { 0.5 } else { 0.25 };
        let change = |most: f64| {
            let description = format!("Start `{}` after a random delay of up to {}", self.workload.name, seconds(most));
            let set = format!("{}.delay={{uniform: [{least}, {}]}}", self.settings.path, seconds(most));
            self.change(ChangeKind::RandomDelay, weight * libm::log2(1.0 + most / 5.0), description, vec![set])
        };
        let fits =
            |most: &f64| *most > old && *most <= longest.min(self.run_length()) && self.is_congested_at(|_| true);
        delays.into_iter().filter(fits).map(change).collect()
    }

    /// Debouncing, where an owner's later action makes its earlier ones pointless.
    fn merge(&self) -> Series {
        let workload = self.workload;
        let names_one_thing = |step: &Step| {
            let store = &self.scenario.model.stores[step.store.index()].name;
            let is_drawn = |it| matches!(it, Variable::Action | Variable::Shard | Variable::Peer | Variable::Other);
            step.chance == Share::ALL && !step.key.variables().chain(store.variables()).any(is_drawn)
        };
        let latest_wins = self.settings.only_overwrites
            && workload.steps.iter().all(names_one_thing)
            && workload.follow_ups.is_empty()
            && workload.stream.is_none();
        let comes_in_bursts = match &workload.trigger {
            _ if workload.is_loop() => false,
            Trigger::Replay(_) | Trigger::Departure => false,
            Trigger::Rate { .. } | Trigger::Called => true,
            Trigger::At(times) if times.len() > 1 => true,
            _ => workload.count > 1,
        };
        let change = |gap: f64| {
            let (name, gap_shown) = (&workload.name, seconds(gap));
            let description = format!("Debounce `{name}`: send only the latest command, at most one every {gap_shown}");
            let set = format!("{}.merge={{gaps: [{gap_shown}]}}", self.settings.path);
            self.change(ChangeKind::Merge, 0.1 * libm::log2(1.0 + gap), description, vec![set])
        };
        let is_worth_trying =
            latest_wins && comes_in_bursts && workload.merge.is_none() && self.is_congested_at(|_| true);
        let gaps = [1.0, 2.0, 3.0, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 120.0];
        gaps.into_iter().filter(|gap| is_worth_trying && *gap <= self.run_length() / 2.0).map(change).collect()
    }

    fn guard(&self) -> Series {
        let paths = || {
            self.steps(|limit| matches!(limit.when_full, WhenFull::Wait(_))).filter(|(step, _)| step.budget.is_none())
        };
        let change = |reserve: u32| {
            let keeping = match reserve {
                0 => String::new(),
                _ => format!(", and leave {reserve} requests of it for other workloads"),
            };
            let description = format!("Make `{}` wait for its budget before each request{keeping}", self.workload.name);
            let budget = format!("{{reserve: {reserve}, otherwise: wait}}");
            let set = self.replace("budget", &budget, paths().map(|(_, path)| path));
            self.change(ChangeKind::BudgetGuard, 0.15 + f64::from(reserve) / 200.0, description, set)
        };
        [0, 5, 20].into_iter().filter(|_| paths().next().is_some()).map(change).collect()
    }

    fn smaller_value(&self) -> Series {
        // Every step that reads or writes the same key must get the same size.
        let own: Vec<&Step> = self.steps(|limit| limit.counts.is_bytes()).map(|(step, _)| step).collect();
        let has_same_value =
            |step: &Step| own.iter().any(|own| (own.store, &own.key, own.size) == (step.store, &step.key, step.size));
        let sized = self.all_steps().filter(|used| has_same_value(used.step));
        let mut sized: Vec<_> = sized.map(|it| (self.source_of(format!("{}.size", it.path)), it.step.size)).collect();
        sized.sort_by(|a, b| a.0.cmp(&b.0));
        let Some(largest) = sized.iter().map(|(_, size)| *size).max_by_key(Varying::mean) else { return Vec::new() };
        let change = |factor: f64| {
            let mut set: Vec<String> =
                sized.iter().map(|(path, size)| format!("{path}={}", shrunk(*size, factor))).collect();
            set.dedup();
            let (old, new) = (shrunk(largest, 1.0), shrunk(largest, factor));
            let description = format!("Shrink the value of `{}` from {old} to {new}", self.workload.name);
            self.change(ChangeKind::SmallerValue, 0.3 + 1.5 * libm::log2(factor), description, set)
        };
        FACTORS.into_iter().filter(|factor| largest.mean().0 as f64 / factor >= 1024.0).map(change).collect()
    }
}

fn smaller_servers(document: &Document, scenario: &Scenario, targets: &[Target]) -> Vec<Series> {
    let places = &scenario.model.people.places;
    let has_servers = document.setting("servers.capacity").number.is_some();
    let series = |place: &quotasim_engine::model::Place| {
        let Hosting::OnDemand { capacity: old, .. } = place.hosting else { return Vec::new() };
        let (path, servers) = match has_servers {
            true => ("servers.capacity".to_owned(), "servers".to_owned()),
            false => (format!("places.{}.capacity", path_segment(&place.name)), format!("servers of `{}`", place.name)),
        };
        let mut sizes: Vec<u32> = FACTORS[..7].iter().map(|factor| (f64::from(old) / factor) as u32).collect();
        sizes.dedup();
        let change = |new: u32| {
            let description = format!("Limit {servers} to {new} users instead of {old}");
            let size = 0.5 + 2.0 * libm::log2(f64::from(old) / f64::from(new));
            Change::new(ChangeKind::SmallerServers, size, description, vec![format!("{path}={new}")])
        };
        sizes.into_iter().filter(|new| *new > 0).map(change).collect()
    };
    let is_by_server = targets.iter().any(|target| target.is_congested_at(|limit| limit.by == [Dimension::Server]));
    places.iter().filter(|_| is_by_server).take(WORKLOADS).map(series).collect()
}

/// Rounds to two significant digits, or to a whole number if it has three digits.
pub(super) fn readable(number: f64) -> f64 {
    if (100.0..1000.0).contains(&number) { number.round() } else { format!("{number:.1e}").parse().unwrap_or(number) }
}

pub(super) fn seconds(seconds: f64) -> String {
    units::format(seconds, Unit::Seconds)
}

fn shrunk(size: Varying<Bytes>, factor: f64) -> String {
    let spell = |bytes: Bytes| {
        let bytes = bytes.0 as f64 / factor;
        units::format(if bytes >= 1024.0 { (bytes / 1024.0).round() * 1024.0 } else { bytes }, Unit::Bytes)
    };
    match size {
        Varying::Fixed(size) => spell(size),
        Varying::Uniform(low, high) => format!("{{uniform: [{}, {}]}}", spell(low), spell(high)),
        Varying::Exponential(mean) => format!("{{exponential: {}}}", spell(mean)),
        Varying::Bounded { draws, min, max } => {
            let (draws, max) = (shrunk(draws.unbounded(), factor), max.map(|max| format!(", max: {}", spell(max))));
            format!("{}, min: {}{}}}", draws.strip_suffix('}').unwrap_or(&draws), spell(min), max.unwrap_or_default())
        }
        Varying::Lognormal { median, .. } => {
            format!("{{lognormal: {{median: {}, p95: {}}}}}", spell(median), spell(size.quantile(0.95)))
        }
    }
}
