//! `check` against a long run of full size, on random scenarios of both platforms.

use std::collections::{BTreeMap, BTreeSet};

use quotasim_engine::model::Dimension;
use quotasim_engine::{Demand, Model, Movement, Observer, Options, Time, simulate};
use quotasim_planner::check::{Estimate, estimate};
use quotasim_scenario::{Document, Scenario};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;

const TOLERANCE: f64 = 0.03;

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    /// Three of these, as the entries of `workloads`.
    fn workloads(&mut self, mut choices: Vec<String>) -> String {
        let mut take = |nth| format!("  w{nth}: {{{}}}\n", choices.swap_remove(self.0.random_range(0..choices.len())));
        format!("workloads:\n{}{}{}", take(0), take(1), take(2))
    }
}

/// A game, and whether its servers are always full, so that the mean server is the fullest.
fn game(dice: &mut Dice) -> (String, bool) {
    let session = dice.pick(&["", ", session: {exponential: 8m}", ", session: {lognormal: {median: 5m, p95: 15m}}"]);
    let (servers, are_full) = dice.pick(&[
        ("servers: {capacity: 20}", true),
        ("servers: {count: 200}", true),
        ("places: {round: {capacity: 20, lifetime: 4m, next: round}}", false),
        ("places: {hub: {share: 60%, capacity: 40}, side: {share: 40%, capacity: 10}}", false),
        ("places: {hub: {share: 100%, capacity: 40, stay: {exponential: 2m}, next: round}, round: {capacity: 10, lifetime: 3m, next: hub}}", false),
    ]);
    // Without sessions, a run keeps the shares of places that it drew at 0s.
    let session = if servers.contains("side") { ", session: {exponential: 4m}" } else { session };
    let (users, every) = (dice.pick(&[3000, 4000, 6000]), dice.pick(&["45s", "1m", "2m"]));
    let spread = dice.pick(&["1", "4", "{keys: 30, skew: 1.2}"]);
    let choices = vec![
        format!("per: user, every: {every}, call: UpdateAsync"),
        format!("per: user, every: {every}, first: {{uniform: [0s, 10s]}}, call: OrderedDataStore.SetAsync, store: B"),
        format!("per: server, every: {every}, each: user, call: GetAsync, key: config, size: 15KB"),
        format!("per: server, every: {}, call: GetAsync, key: config, size: 15KB", dice.pick(&["3100ms", "4700ms"])),
        format!("per: user, rate: {}/min, call: GetAsync, key: config, size: 15KB", dice.pick(&[1, 2])),
        format!("per: user, rate: 1/min, call: SetAsync, key: 'goal_{{shard}}', spread: {spread}, size: 30KB"),
        format!("per: user, rate: 2/min, call: GetAsync, key: 'shop_{{shard}}', spread: {spread}, size: 30KB"),
        "per: user, only: whale, rate: 3/min, chance: 50%, call: RemoveAsync, store: Coins".to_owned(),
        "per: user, when: join, count: 2, delay: {uniform: [0s, 1m]}, call: OrderedDataStore.GetAsync, store: B, cache: false".to_owned(),
        "per: server, every: 10s, call: GetSortedAsync, store: B".to_owned(),
        "per: server, rate: 4/min, call: UpdateAsync, key: 'bank_{shard}', spread: 12, size: 100KB".to_owned(),
        "per: job, loop: forever, wait: 1s, call: DeleteDataStoreEntry, key: 'old_{n}'".to_owned(),
    ];
    let text = format!(
        "platform: roblox\nduration: 72m\nwarmup: 12m\nclients: {{job: {{count: 4}}}}\n{servers}\n\
         users: {{concurrent: {users}, groups: {{whale: 40%, regular: 60%}}{session}}}\n{}",
        dice.workloads(choices)
    );
    // Without sessions, a run keeps the shares of groups that it drew at 0s.
    let text = if session.is_empty() { text.replace("only: whale, ", "") } else { text };
    (text, are_full)
}

fn homes(dice: &mut Dice) -> String {
    let (flats, users, cameras) = (dice.pick(&[40, 300]), dice.pick(&[1, 3]), dice.pick(&[1, 3]));
    let every = dice.pick(&["2m", "5m", "15m"]);
    let choices = vec![
        format!("project: a, per: user, every: {every}, call: devices.list"),
        "project: a, per: home, rate: 20/h, call: devices.list".to_owned(),
        format!("project: b, per: device, every: {every}, call: devices.get"),
        format!("project: a, per: home, every: {every}, each: thermostat, call: ThermostatEco.SetMode"),
        "project: b, per: thermostat, rate: 20/h, call: ThermostatMode.SetMode".to_owned(),
        "project: b, per: user, rate: 20/h, any: thermostat, call: Fan.SetTimer".to_owned(),
        "project: a, per: thermostat, rate: 15/h, count: 4, gap: 1s, merge: {gaps: [2s]}, call: Fan.SetTimer"
            .to_owned(),
        "project: a, per: camera, every: 15m, call: CameraLiveStream.GenerateWebRtcStream, \
         stream: {watch: 570s, extend: {with: extend, every: 270s}}"
            .to_owned(),
    ];
    let workloads = dice.workloads(choices);
    let extend = "  extend: {project: a, per: camera, call: CameraLiveStream.ExtendWebRtcStream}\n";
    format!(
        "platform: nest-commercial\nduration: 25h\nwarmup: 1h\nprojects: {{a: {{}}, b: {{}}}}\nhomes:\n  \
         flat: {{count: {flats}, devices: {{thermostat: 1, camera: 1}}}}\n  \
         house: {{count: 60, users: {users}, devices: {{thermostat: 2, camera: {cameras}}}}}\n{workloads}{}",
        if workloads.contains("extend") { extend } else { "" }
    )
}

/// What the engine's own counters were asked after the warm-up.
#[derive(Default)]
struct Ledger {
    from: Time,
    /// By limit and counter.
    counters: FxHashMap<(u16, u64), Counter>,
    servers: f64,
}

#[derive(Default)]
struct Counter {
    units: f64,
    /// A bit for each workload that reached it, and the kind of its home.
    signature: (u32, u16),
}

impl Observer for Ledger {
    fn demand(&mut self, demand: &Demand) {
        if demand.at >= self.from {
            let counter = self.counters.entry((demand.limit.0, demand.counter)).or_default();
            counter.units += demand.units as f64;
            counter.signature = (counter.signature.0 | 1 << demand.workload.0, demand.group.unwrap_or_default().0);
        }
    }

    fn movement(&mut self, movement: &Movement) {
        self.servers += if movement.group.is_some() {
            0.0
        } else if movement.arrives {
            1.0
        } else {
            -1.0
        };
    }
}

impl Ledger {
    fn of(model: &Model) -> Self {
        let mut ledger = Self { from: Time::at(model.warmup), ..Self::default() };
        simulate(model, Options { seed: 7, meter_only: true, ..Options::default() }, &mut ledger).expect("a run");
        ledger
    }

    fn counters(&self, limit: usize) -> impl Iterator<Item = &Counter> {
        self.counters.iter().filter(move |((of, _), _)| usize::from(*of) == limit).map(|(_, counter)| counter)
    }
}

fn compile(text: &str) -> Scenario {
    let document = Document::from_text(text, "random.yaml".as_ref());
    let scenario = document.and_then(|document| quotasim_planner::compile(&document, &[]));
    scenario.unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Compares each limit for which `total` gives what its busiest counter is asked in the long run. Gives their names.
fn compare(text: &str, total: impl Fn(&Model, &Ledger, usize) -> Option<f64>) -> Vec<String> {
    let scenario = compile(text);
    let (model, checked): (_, Estimate) = (&scenario.model, estimate(&scenario));
    let (ledger, seconds) = (Ledger::of(model), model.duration.as_secs_f64() - model.warmup.as_secs_f64());
    let mut compared = Vec::new();
    for (index, limit) in model.service.limits.iter().enumerate() {
        let Some(total) = total(model, &ledger, index).filter(|total| *total > 0.0) else { continue };
        let expected = total / seconds * limit.period.as_secs_f64();
        let found = checked.limits.iter().find(|steady| steady.limit == limit.label()).map_or(0.0, |of| of.demand);
        assert!((found / expected - 1.0).abs() < TOLERANCE, "{}: {found}, not {expected}, in\n{text}", limit.label());
        compared.push(limit.level.clone());
    }
    compared
}

/// `CHECK_SEEDS` asks for more scenarios.
fn seeds() -> impl Iterator<Item = Dice> {
    let count = std::env::var("CHECK_SEEDS").map_or(8, |count| count.parse().expect("a count"));
    (0..count).map(|seed| Dice(Xoshiro256PlusPlus::seed_from_u64(seed)))
}

#[test]
fn games_are_within_three_percent_of_a_long_run() {
    let mut levels = BTreeSet::new();
    for mut dice in seeds() {
        let (text, are_full) = game(&mut dice);
        levels.extend(compare(&text, |model, ledger, index| {
            let units = || ledger.counters(index).map(|counter| counter.units);
            let most = units().fold(0.0, f64::max);
            match model.service.limits[index].by[..] {
                [Dimension::Server] => are_full.then(|| units().sum::<f64>() / ledger.servers),
                // A user's own key lasts only for a session, and has a thousandth of a shared key's traffic.
                [Dimension::Key] if most < 3e7 => None,
                // Even shards differ only by chance.
                [Dimension::Key] => {
                    let alike: Vec<f64> = units().filter(|units| *units > 0.9 * most).collect();
                    Some(alike.iter().sum::<f64>() / alike.len() as f64)
                }
                _ => Some(most),
            }
        }));
    }
    assert_eq!(Vec::from_iter(levels), ["experience", "key", "server", "store"]);
}

#[test]
fn homes_are_within_three_percent_of_a_long_run() {
    let mut levels = BTreeSet::new();
    for mut dice in seeds() {
        levels.extend(compare(&homes(&mut dice), |_, ledger, index| {
            let mut alike = BTreeMap::<_, (f64, f64)>::new();
            for counter in ledger.counters(index) {
                let (units, count) = alike.entry(counter.signature).or_default();
                (*units, *count) = (*units + counter.units, *count + 1.0);
            }
            alike.values().map(|(units, count)| units / count).reduce(f64::max)
        }));
    }
    assert_eq!(Vec::from_iter(levels), ["api", "command", "device", "project"]);
}

/// The demand of one workload on a daily quota, in a run of an hour.
fn daily_demand(users: &str, workload: &str) -> f64 {
    let text = format!(
        "duration: 1h\ncalls: {{get: {{charges: [api.q]}}}}\nusers: {{concurrent: {users}}}\n\
         limits: {{api: {{q: {{algorithm: fixed_window, base: 1000, period: 1d}}}}}}\n\
         workloads: {{w: {{per: user, {workload}}}}}"
    );
    estimate(&compile(&text)).limits[0].demand
}

#[test]
fn a_workload_stops_at_its_until_even_after_the_run() {
    for (until, hours) in
        [(", until: 30m", 0.5), (", until: 1h", 1.0), (", until: 2h", 2.0), (", until: 2d", 24.0), ("", 24.0)]
    {
        let found = daily_demand("100", &format!("rate: 10/h, call: get{until}"));
        assert!((found / (100.0 * 10.0 * hours) - 1.0).abs() < TOLERANCE, "{found} with `{until}`");
    }
}

#[test]
fn rare_events_are_within_three_percent_of_their_expected_number() {
    let with_whales =
        |users: u32, share: f64| format!("{users}, groups: {{whale: {share}%, rest: {}%}}", 100.0 - share);
    for (users, workload, expected) in [
        ("200000".to_owned(), "rate: 1/day, chance: 1%, call: get", 200_000.0 * 0.01),
        ("200000".to_owned(), "every: 1d, chance: 1%, call: get", 200_000.0 * 0.01),
        ("200000".to_owned(), "every: 1h, chance: 0.2%, call: get", 200_000.0 * 24.0 * 0.002),
        ("200000".to_owned(), "every: 1d, chance: 1%, call: get, merge: true", 200_000.0 * 0.01),
        ("200000".to_owned(), "every: 1d, steps: [{call: get, chance: 5%}]", 200_000.0 * 0.05),
        (with_whales(200_000, 0.1), "only: whale, rate: 10/day, call: get", 200.0 * 10.0),
        (with_whales(200_000, 0.001), "only: whale, every: 1h, call: get", 2.0 * 24.0),
        (with_whales(1_000, 0.1), "only: whale, every: 1m, call: get, pace: {rate: 1/s}", 1_440.0),
    ] {
        let found = daily_demand(&users, workload);
        assert!((found / expected - 1.0).abs() < TOLERANCE, "{found}, not {expected}, for `{workload}` of {users}");
    }
}
