//! The changes worth trying, each from its mildest step to its strongest.

use quotasim_engine::model::{
    Backoff, Dimension, Hosting, Jitter, Limit, Owners, Step, Trigger, Variable, WhenFull, Workload,
};
use quotasim_engine::{Bytes, Varying};
use quotasim_scenario::{Document, Kind, Scenario, WorkloadSettings, units};

use super::{Change, Remedy};
use crate::Summary;

/// One kind of change to one workload, at rising strengths.
pub(super) type Ladder = Vec<Change>;

/// So many of the workloads behind the trouble are looked at.
const WORKLOADS: usize = 8;
/// In seconds. A user who must wait longer for a first request has in effect been turned away.
const LONGEST_WAIT_TO_JOIN: f64 = 60.0;
const FACTORS: [f64; 11] = [1.1, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0, 10.0, 20.0, 50.0];

/// The ladders for a scenario that gave `result`, or none that could be kept.
pub(super) fn ladders(document: &Document, scenario: &Scenario, result: Option<&Summary>) -> Vec<Ladder> {
    let subjects = scenario.model.workloads.iter().zip(&scenario.workloads);
    let mut subjects: Vec<Subject> = subjects
        .map(|(workload, settings)| Subject { document, scenario, result, workload, settings })
        .filter(|subject| subject.workload.owners != Owners::Rows && subject.blame() > 0.0)
        .collect();
    subjects.sort_by(|a, b| b.blame().total_cmp(&a.blame()));
    subjects.truncate(WORKLOADS);
    let mut ladders: Vec<Ladder> = Vec::new();
    for ladder in subjects.iter().flat_map(Subject::ladders).chain(smaller_servers(document, scenario, &subjects)) {
        let Some(first) = ladder.first() else { continue };
        // Workloads that take a value from one variable change together.
        match ladders.iter_mut().find(|known| known[0].set == first.set) {
            Some(known) if known[0].workloads == first.workloads => {}
            Some(known) => known.iter_mut().for_each(|change| change.workloads.extend(first.workloads.clone())),
            None => ladders.push(ladder),
        }
    }
    ladders
}

/// A workload that may be to blame.
pub(super) struct Subject<'a> {
    pub(super) document: &'a Document,
    pub(super) scenario: &'a Scenario,
    result: Option<&'a Summary>,
    pub(super) workload: &'a Workload,
    pub(super) settings: &'a WorkloadSettings,
}

impl Subject<'_> {
    fn ladders(&self) -> Vec<Ladder> {
        let (interval, delay, phase) = (self.longer_interval(), self.random_delay(), self.own_phase());
        let own = [self.back_off(), self.guard(), self.smaller_value(), self.split_key(), self.pace()];
        [interval, phase, delay].into_iter().chain(own).chain(self.shared_pacers()).collect()
    }

    /// The limits of a step that dropped or held requests, or that a failing threshold names.
    pub(super) fn strained(&self, step: &Step) -> impl Iterator<Item = &Limit> {
        let service = &self.scenario.model.service;
        let charges = service.charges(step);
        charges.map(|charge| &service.limits[charge.limit.index()]).filter(|limit| {
            self.result.is_none_or(|result| {
                let named = format!("limits.{}.", limit.path());
                result.limit(&limit.path()).is_some_and(|seen| seen.dropped.any() || seen.queued.any())
                    || result.thresholds.iter().any(|judged| !judged.passed && judged.metric.starts_with(&named))
            })
        })
    }

    pub(super) fn strains(&self, is: impl Fn(&Limit) -> bool) -> bool {
        self.workload.steps.iter().any(|step| self.strained(step).any(&is))
    }

    pub(super) fn figures(&self) -> Option<&crate::Figures> {
        self.result?.workloads.get(&self.workload.name)
    }

    /// Its requests to strained limits, and much more so its own losses.
    fn blame(&self) -> f64 {
        self.figures()
            .map_or(1.0, |of| f64::from(self.strains(|_| true)) * of.requests.0 + 10.0 * (of.dropped.0 + of.lost.0))
    }

    /// The steps that meet a kind of strained limit, with their settings' paths.
    fn steps(&self, is: fn(&Limit) -> bool) -> impl Iterator<Item = (&Step, &String)> {
        self.workload.steps.iter().zip(&self.settings.steps).filter(move |(step, _)| self.strained(step).any(is))
    }

    pub(super) fn change(&self, kind: Remedy, size: f64, description: String, set: Vec<String>) -> Change {
        Change { kind, workloads: vec![self.workload.name.clone()], description, set, code: Vec::new(), size }
    }

    /// The path to set: that of the variable or library parameter behind a setting, if there is one.
    pub(super) fn source_of(&self, path: String) -> String {
        self.document.setting(&path).given_by.unwrap_or(path)
    }

    pub(super) fn run_length(&self) -> f64 {
        (self.scenario.model.duration.0 - self.scenario.model.warmup.0) as f64 / 1e9
    }

    fn longer_interval(&self) -> Ladder {
        let (Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. }) = self.workload.trigger else {
            return Vec::new();
        };
        let (old, name) = (interval.as_secs_f64(), &self.workload.name);
        let path = self.source_of(format!("{}.every", self.settings.path));
        let longer = FACTORS.iter().filter(|_| self.strains(|_| true)).map(|factor| readable(old * factor));
        let change = |new: f64| {
            let description = format!("Run `{name}` every {} instead of every {}", seconds(new), seconds(old));
            self.change(
                Remedy::LongerInterval,
                libm::log2(new / old),
                description,
                vec![format!("{path}={}", seconds(new))],
            )
        };
        longer.filter(|new| *new <= self.run_length() / 2.0).map(change).collect()
    }

    fn own_phase(&self) -> Ladder {
        let description = format!("Give each timer of `{}` its own phase", self.workload.name);
        let change =
            self.change(Remedy::OwnPhase, 0.05, description, vec![format!("{}.phase=null", self.settings.path)]);
        matches!(self.workload.trigger, Trigger::InPhase { .. }).then_some(change).into_iter().collect()
    }

    fn random_delay(&self) -> Ladder {
        let longest = match self.workload.trigger {
            Trigger::Loop(_) | Trigger::Replay(_) | Trigger::Called => 0.0,
            Trigger::Every { .. } | Trigger::Rate { .. }
                if self.workload.count == 1 && self.workload.fan_out.is_none() =>
            {
                0.0
            }
            Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => interval.as_secs_f64(),
            Trigger::Departure => self.scenario.model.people.close_deadline.as_secs_f64(),
            Trigger::Arrival => LONGEST_WAIT_TO_JOIN,
            _ => f64::INFINITY,
        };
        let old = self.workload.delay.map_or(0.0, |delay| delay.quantile(0.99).as_secs_f64());
        let delays = [1.0, 2.0, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0, 300.0, 600.0, 1800.0];
        // Somebody is waiting for a load, and no threshold sees the time before an action starts.
        let weight = if self.workload.trigger == Trigger::Arrival { 0.5 } else { 0.25 };
        let change = |most: f64| {
            let description = format!("Start `{}` after a random delay of up to {}", self.workload.name, seconds(most));
            let set = format!("{}.delay={{uniform: [0s, {}]}}", self.settings.path, seconds(most));
            self.change(Remedy::RandomDelay, weight * libm::log2(1.0 + most / 5.0), description, vec![set])
        };
        let fits = |most: &f64| *most > old && *most <= longest.min(self.run_length()) && self.strains(|_| true);
        delays.into_iter().filter(fits).map(change).collect()
    }

    fn back_off(&self) -> Ladder {
        let retries = self.workload.steps.iter().map(|step| &step.retry);
        let Some(retry) = retries.max_by_key(|retry| retry.attempts.unwrap_or(u32::MAX)) else { return Vec::new() };
        let first_wait = match &retry.backoff {
            Backoff::Exponential { wait, .. } => wait.as_secs_f64(),
            Backoff::Ladder(waits) => waits.first().map_or(0.0, |wait| wait.as_secs_f64()),
        };
        let closing = retry.closing_max_wait.map(|wait| format!(", closing_max_wait: {}", seconds(wait.as_secs_f64())));
        let kept = closing.unwrap_or_default() + if retry.until_room { ", until_room: true" } else { "" };
        let steps = [(2, 1.0), (3, 1.0), (5, 1.0), (5, 2.0), (7, 2.0), (7, 5.0), (10, 5.0)];
        let mut ladder: Ladder = Vec::new();
        for (index, (attempts, wait)) in steps.into_iter().enumerate() {
            let (attempts, wait) = (retry.attempts.map(|old| old.max(attempts)), first_wait.max(wait));
            let is_as_before = (attempts, wait, retry.jitter) == (retry.attempts, first_wait, Jitter::Full);
            let (times, wait, most) =
                (attempts.map_or("unlimited".to_owned(), |n| n.to_string()), seconds(wait), seconds(wait.max(60.0)));
            let description = format!(
                "Give `{}` {times} attempts, with random waits that double from {wait} up to {most}",
                self.workload.name
            );
            let value = format!("{{attempts: {times}, wait: {wait}, factor: 2, max_wait: {most}, jitter: full{kept}}}");
            let set = self.replace("retry", &value, self.settings.steps.iter());
            if !is_as_before && ladder.last().is_none_or(|last| last.set != set) {
                ladder.push(self.change(Remedy::BackOff, 0.1 + 0.1 * index as f64, description, set));
            }
        }
        ladder.retain(|_| self.figures().is_none_or(|of| of.dropped.any() || of.failed.any()));
        ladder
    }

    fn guard(&self) -> Ladder {
        let paths = || {
            self.steps(|limit| matches!(limit.when_full, WhenFull::Wait(_))).filter(|(step, _)| step.budget.is_none())
        };
        let change = |reserve: u32| {
            let keeping = if reserve == 0 { String::new() } else { format!(", and leave {reserve} for others") };
            let description = format!("Make `{}` wait for its budget before each request{keeping}", self.workload.name);
            let set = self.replace(
                "budget",
                &format!("{{reserve: {reserve}, otherwise: wait}}"),
                paths().map(|(_, path)| path),
            );
            self.change(Remedy::BudgetGuard, 0.15 + f64::from(reserve) / 200.0, description, set)
        };
        [0, 5, 20].into_iter().filter(|_| paths().next().is_some()).map(change).collect()
    }

    /// Settings that give a field of some steps a whole new value. Maps merge, so an old one is taken away first.
    fn replace<'p>(&self, field: &str, value: &str, steps: impl Iterator<Item = &'p String>) -> Vec<String> {
        let of_step = |step| {
            let path = format!("{step}.{field}");
            let old = self.document.setting(&path).text.map(|_| format!("{path}=null"));
            old.into_iter().chain([format!("{path}={value}")])
        };
        steps.flat_map(of_step).collect()
    }

    fn smaller_value(&self) -> Ladder {
        let sized = self.steps(|limit| limit.bytes_rounded_to.is_some());
        let sized: Vec<_> = sized.map(|(step, path)| (self.source_of(format!("{path}.size")), step.size)).collect();
        let Some(largest) = sized.iter().map(|(_, size)| *size).max_by_key(Varying::mean) else { return Vec::new() };
        let change = |factor: f64| {
            let mut set: Vec<String> =
                sized.iter().map(|(path, size)| format!("{path}={}", shrunk(*size, factor))).collect();
            set.dedup();
            let (old, new) = (shrunk(largest, 1.0), shrunk(largest, factor));
            let description = format!("Shrink the value of `{}` from {old} to {new}", self.workload.name);
            self.change(Remedy::SmallerValue, 0.3 + 1.5 * libm::log2(factor), description, set)
        };
        FACTORS.into_iter().filter(|factor| largest.mean().0 as f64 / factor >= 1024.0).map(change).collect()
    }

    fn split_key(&self) -> Ladder {
        let is_shared = |step: &Step| {
            !step.key.variables().any(|variable| matches!(variable, Variable::User | Variable::Action))
                && step.lock.is_none()
        };
        let hot = self.steps(|limit| limit.by.contains(&Dimension::Key)).filter(|(step, _)| is_shared(step));
        let keys: Vec<(String, String)> = hot
            .filter_map(|(_, step)| Some((format!("{step}.key"), self.document.setting(&format!("{step}.key")).text?)))
            .collect();
        let Some((_, first)) = keys.first() else { return Vec::new() };
        let old = self.workload.spread.map_or(1, |spread| spread.keys);
        let is_skewed = self.workload.spread.is_some_and(|spread| spread.skew > 0.0);
        let change = |factor: u32| {
            let ways = old.saturating_mul(factor);
            let unsplit = keys.iter().filter(|(_, key)| !key.contains("{shard}"));
            let renamed = unsplit.map(|(path, key)| format!("{path}={}", sharded(key)));
            let spread = format!("{}.spread{}={ways}", self.settings.path, if is_skewed { ".keys" } else { "" });
            let description =
                format!("Split the key `{}` {ways} ways for the workload `{}`", unquoted(first), self.workload.name);
            self.change(
                Remedy::SplitKey,
                0.5 + 0.25 * libm::log2(factor.into()),
                description,
                renamed.chain([spread]).collect(),
            )
        };
        [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024].map(change).into()
    }
}

fn smaller_servers(document: &Document, scenario: &Scenario, subjects: &[Subject]) -> Vec<Ladder> {
    let places = &scenario.model.people.places;
    let has_servers = document.setting("servers.capacity").number.is_some();
    let ladder = |place: &quotasim_engine::model::Place| {
        let Hosting::OnDemand { capacity: old, .. } = place.hosting else { return Vec::new() };
        let (path, servers) = match has_servers {
            true => ("servers.capacity".to_owned(), "servers".to_owned()),
            false => (format!("places.{}.capacity", place.name), format!("servers of `{}`", place.name)),
        };
        let mut sizes: Vec<u32> = FACTORS[..7].iter().map(|factor| (f64::from(old) / factor) as u32).collect();
        sizes.dedup();
        let change = |new: u32| Change {
            kind: Remedy::SmallerServers,
            workloads: Vec::new(),
            description: format!("Hold {servers} to {new} users instead of {old}"),
            set: vec![format!("{path}={new}")],
            code: Vec::new(),
            size: 0.5 + 2.0 * libm::log2(f64::from(old) / f64::from(new)),
        };
        sizes.into_iter().filter(|new| *new > 0).map(change).collect()
    };
    let is_by_server = subjects.iter().any(|subject| subject.strains(|limit| limit.by == [Dimension::Server]));
    places.iter().filter(|_| is_by_server).take(WORKLOADS).map(ladder).collect()
}

/// A number to two figures, or whole if it has three.
pub(super) fn readable(number: f64) -> f64 {
    if (100.0..1000.0).contains(&number) { number.round() } else { format!("{number:.1e}").parse().unwrap_or(number) }
}

fn seconds(seconds: f64) -> String {
    units::format(seconds, Kind::Duration)
}

fn unquoted(text: &str) -> String {
    serde_json::from_str(text).unwrap_or_else(|_| text.to_owned())
}

/// A key with a shard's number added, in quotes if `--set` would otherwise read it as YAML.
fn sharded(key: &str) -> String {
    let key = format!("{}_{{shard}}", unquoted(key));
    if key.starts_with(char::is_alphanumeric) { key } else { serde_json::json!(key).to_string() }
}

fn shrunk(size: Varying<Bytes>, factor: f64) -> String {
    let spell = |bytes: Bytes| {
        let bytes = bytes.0 as f64 / factor;
        units::format(if bytes >= 1024.0 { (bytes / 1024.0).round() * 1024.0 } else { bytes }, Kind::Size)
    };
    match size {
        Varying::Fixed(size) => spell(size),
        Varying::Uniform(low, high) => format!("{{uniform: [{}, {}]}}", spell(low), spell(high)),
        Varying::Exponential(mean) => format!("{{exponential: {}}}", spell(mean)),
        Varying::Lognormal { median, .. } => {
            format!("{{lognormal: {{median: {}, p95: {}}}}}", spell(median), spell(size.quantile(0.95)))
        }
    }
}
