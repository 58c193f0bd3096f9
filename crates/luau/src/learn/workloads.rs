//! Writing each group of observed requests as a YAML workload.

use std::collections::BTreeSet;

use quotasim_engine::Time;
use serde_json::json;

use super::OUTAGE;
use super::observations::{ARRIVAL, Counts, NUMBER, Observations, Occasion, Owner, Pattern};
use crate::clock;
use crate::service::Family;

/// Gaps whose standard deviation is below this share of their mean are a timer's.
const REGULAR: f64 = 0.35;
/// First requests that vary by less than this share of a timer's period show that the timer starts with its owner.
const ANCHORED: f64 = 0.1;
/// Fewer requests than this for each arrival are taken for chance.
const NEGLIGIBLE: f64 = 0.02;

impl Observations {
    /// The write on leaving that saves a player's data: the largest, and to a standard store if there is one.
    fn final_save(&self) -> Option<&Pattern> {
        let on_leaving = self
            .patterns
            .iter()
            .filter(|(pattern, counts)| pattern.owner == Owner::User && pattern.writes && counts.on_departure > 0.0);
        let rank = |(pattern, counts): &(&Pattern, &Counts)| {
            (pattern.family == Family::Standard, counts.sizes.iter().sum::<usize>())
        };
        on_leaving.max_by_key(rank).map(|(pattern, _)| pattern)
    }

    /// Each workload's name, and its fields as a YAML map on one line.
    pub(super) fn workloads(&self, in_outage: &Self) -> Vec<(String, String)> {
        let mut workloads: Vec<(String, String)> = Vec::new();
        let final_save = self.final_save();
        for (pattern, counts) in &self.patterns {
            for (occasion, trigger) in self.triggers(pattern.owner, counts) {
                let mut name = format!("{occasion}_{}", pattern.call.rsplit('.').next().unwrap_or_default());
                if let Some((file, line)) = pattern.line.rsplit_once(':') {
                    let words =
                        file.rsplit(['/', '.']).filter(|word| !["luau", "lua", "server", "init", "src"].contains(word));
                    name += &format!(
                        "_{}_{line}",
                        words.take(1).collect::<String>().replace(|letter: char| !letter.is_alphanumeric(), "")
                    );
                }
                while workloads.iter().any(|(other, _)| other.eq_ignore_ascii_case(&name)) {
                    name.push('_');
                }
                let mut fields = step(pattern, counts);
                fields.extend(
                    final_save.and_then(|save| role(pattern, occasion, save)).map(|role| format!("role: {role}")),
                );
                fields.extend(self.retry(pattern, occasion, in_outage));
                workloads.push((name, format!("{{{trigger}, {}}}", fields.join(", "))));
            }
        }
        workloads
    }

    fn retry(&self, pattern: &Pattern, occasion: &str, in_outage: &Self) -> Option<String> {
        let occasion = match occasion {
            "join" | "start" => Occasion::Arrival,
            "leave" | "close" => Occasion::Departure,
            _ => Occasion::Steady,
        };
        // An update that fails has not come to its transform.
        let failures =
            in_outage.patterns.get(&Pattern { cancels: false, ..pattern.clone() })?.failures.get(&occasion)?;
        let usual_gap = self.exposures[pattern.owner as usize].steady_seconds / self.patterns[pattern].steady;
        let usual_gap = if occasion == Occasion::Departure { f64::INFINITY } else { usual_gap };
        failures.retry(usual_gap, clock::of_run(Time::at(OUTAGE)))
    }

    /// The occasions on which a pattern's requests are made, each with the fields that fire as often.
    fn triggers(&self, owner: Owner, counts: &Counts) -> Vec<(&'static str, String)> {
        let exposure = self.exposures[owner as usize];
        let [per, arrival, departure] =
            if owner == Owner::User { ["user", "join", "leave"] } else { ["server", "start", "close"] };
        let steady_rate = counts.steady / exposure.steady_seconds.max(1.0);
        let ((gap, gap_deviation), (first, first_deviation)) = (moments(&counts.gaps), moments(&counts.firsts));
        let is_regular = gap_deviation < REGULAR * gap;
        let is_anchored = is_regular && gap > ARRIVAL.as_secs_f64() && first_deviation < ANCHORED * gap;
        // Steady requests also fall soon after an arrival, unless their timer starts then.
        let by_chance = if is_anchored { 0.0 } else { steady_rate * (exposure.seconds - exposure.steady_seconds) };
        let on_arrival = (counts.on_arrival - by_chance) / exposure.count;
        let is_on_arrival = on_arrival > NEGLIGIBLE || counts.steady == 0.0;
        let rate = if is_on_arrival { steady_rate } else { (counts.steady + counts.on_arrival) / exposure.seconds };
        let times = |mean: f64| {
            let count = (mean - NEGLIGIBLE).ceil().max(1.0);
            let chance = Some(mean / count).filter(|chance| *chance < 1.0 - NEGLIGIBLE);
            let count = Some(count).filter(|count| *count > 1.0).map(|count| format!(", count: {count}"));
            count
                .into_iter()
                .chain(chance.map(|chance| format!(", chance: {}%", rounded(100.0 * chance))))
                .collect::<String>()
        };
        let once = |when: &'static str, each: &str, mean: f64| {
            (mean > 0.0).then(|| (when, format!("per: {each}, when: {when}{}", times(mean))))
        };
        let steady = (rate > 0.0).then(|| {
            let every = format!("every: {}s, first: {{uniform: [0%, 100%]}}", rounded(1.0 / rate));
            match is_regular {
                true if is_anchored => {
                    ("timer", format!("per: {per}, every: {}s, first: {}s", rounded(gap), rounded(first)))
                }
                true if counts.together > counts.steady / 2.0 => ("timer", format!("per: server, each: user, {every}")),
                true => ("timer", format!("per: {per}, {every}")),
                false => ("random", format!("per: {per}, rate: {}/h", rounded(3600.0 * rate))),
            }
        });
        let triggers = [
            once(arrival, per, if is_on_arrival { on_arrival } else { 0.0 }),
            steady,
            once(departure, per, counts.on_departure / exposure.count),
            once("close", "server, each: user", counts.on_closing / self.closed_on.max(1.0)),
        ];
        triggers.into_iter().flatten().collect()
    }
}

/// The mean and the standard deviation, which are not numbers if there are no values.
fn moments(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt())
}

/// To three significant digits.
pub(super) fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

/// With roles, the learned scenario counts the play that a crash or a lost save costs.
fn role(pattern: &Pattern, occasion: &str, final_save: &Pattern) -> Option<&'static str> {
    let is_same_data =
        (pattern.family, &pattern.store, &pattern.key) == (final_save.family, &final_save.store, &final_save.key);
    match occasion {
        "leave" if pattern == final_save => Some("final_save"),
        "timer" | "random" if pattern.owner == Owner::User && pattern.writes && is_same_data => Some("save"),
        _ => None,
    }
}

fn step(pattern: &Pattern, counts: &Counts) -> Vec<String> {
    let requests = counts.on_arrival + counts.steady + counts.on_departure + counts.on_closing;
    let mut fields = vec![format!("call: {}", pattern.call)];
    let has_few_names = counts.names.len() as f64 <= requests / 4.0;
    let (stores, keys): (BTreeSet<_>, BTreeSet<_>) = counts.names.iter().map(|(store, key)| (store, key)).unzip();
    for (field, general, names) in [("store", &pattern.store, stores), ("key", &pattern.key, keys)] {
        let name = match names.first().filter(|_| names.len() == 1) {
            Some(only) => (*only).clone(),
            None => general.replace(NUMBER, if has_few_names { "{shard}" } else { "{n}" }),
        };
        fields.extend((!name.is_empty()).then(|| format!("{field}: {}", json!(name.replace('$', "_")))));
    }
    fields.extend((has_few_names && counts.names.len() > 1).then(|| format!("spread: {}", counts.names.len())));
    let mut sizes = counts.sizes.clone();
    sizes.sort_unstable();
    if let Some((&median, &p95)) = sizes.get(sizes.len() / 2).zip(sizes.get(sizes.len() * 95 / 100)) {
        fields.push(match p95 > median + median / 4 {
            true => format!("size: {{lognormal: {{median: {median}B, p95: {p95}B}}}}"),
            false => format!("size: {median}B"),
        });
    }
    fields.extend(
        Some((counts.items as f64 / requests).round()).filter(|keys| *keys >= 1.0).map(|keys| format!("keys: {keys}")),
    );
    fields.extend(counts.expires.map(|seconds| format!("expires: {}s", seconds.max(1.0))));
    // A topic with a fixed name is heard by every server, however many there are.
    let is_private = pattern.call == "PublishAsync" && pattern.key.contains(['{', '\0']);
    fields.extend(is_private.then(|| format!("subscribers: {}", (counts.subscribers / requests).ceil())));
    fields.extend(pattern.cancels.then(|| "cancel: true".to_owned()));
    fields.extend(pattern.skips_cache.then(|| "cache: false".to_owned()));
    fields
}
