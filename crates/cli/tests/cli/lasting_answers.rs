//! Plans and advice for random steady scenarios, held against a run twelve times as long.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::{Ran, Scratch};

const LONGER: u32 = 12;
const SEEDS: std::ops::Range<u64> = 0..10;

/// A scenario whose `$load` can be raised until it fails.
struct Steady {
    text: String,
    minutes: u32,
    /// Written after a value of `vars.load`.
    unit: &'static str,
    /// A load that fits, and one that does not.
    range: [u32; 2],
}

fn pick<T: Copy>(rng: &mut Xoshiro256PlusPlus, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

/// The seed chooses what runs short, in turn, and draws the rest.
fn steady(seed: u64) -> Steady {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let (retry, threshold) = pick(
        rng,
        &[
            ("", "drop_rate < 1%"),
            ("", "loss_rate < 2%"),
            (", retry: {attempts: 3, wait: 5s, jitter: full}", "loss_rate < 1%"),
            (", retry: {attempts: unlimited, wait: 10s, factor: 2, max_wait: 2m}", "loss_rate < 1%"),
            (", retry: {attempts: 4, wait: 2s}", "p95 < 5s"),
        ],
    );
    let session = pick(rng, &["", ", session: {exponential: 20m}"]);
    let (capacity, timer) = (pick(rng, &[10, 20, 30]), pick(rng, &["every: 1m", "rate: 1/min"]));
    let set = "call: ThermostatTemperatureSetpoint.SetHeat";
    let (minutes, unit, range, body) = match seed % 5 {
        0 => (
            pick(rng, &[5, 10]),
            "/min",
            [1, 20],
            format!(
                "platform: roblox\nusers: {{concurrent: {}{session}}}\nservers: {{capacity: {capacity}}}\n\
             workloads: {{score: {{per: user, rate: $load, call: OrderedDataStore.SetAsync{retry}}}}}",
                capacity * 2
            ),
        ),
        1 => (
            pick(rng, &[5, 10]),
            "",
            [10, 400],
            format!(
                "platform: roblox\nusers: {{concurrent: $load{session}}}\nservers: {{capacity: {capacity}}}\n\
             workloads: {{board: {{per: user, {timer}, call: SetAsync, key: board, size: {}KB{retry}}}}}",
                pick(rng, &[20, 40])
            ),
        ),
        2 => (
            pick(rng, &[30, 60]),
            "/h",
            [5, 200],
            format!(
                "platform: nest-commercial\nhomes: {{house: {{count: 10, devices: {{thermostat: 1}}}}}}\n\
             workloads: {{adjust: {{per: thermostat, rate: $load, {set}{retry}}}}}"
            ),
        ),
        3 => (
            pick(rng, &[10, 20]),
            "",
            [10, 300],
            format!(
                "platform: nest-commercial\nhomes: {{house: {{count: $load, devices: {{thermostat: 1}}}}}}\n\
             pacers: {{out: {{rate: {}/min, by: [project]}}}}\n\
             workloads: {{poll: {{per: home, {timer}, pace: out, call: devices.get{retry}}}}}",
                pick(rng, &[60, 100])
            ),
        ),
        _ => (
            pick(rng, &[30, 60]),
            "",
            [2, 60],
            format!(
                "platform: nest-commercial\nhomes: {{house: {{count: $load, devices: {{thermostat: 1}}}}}}\n\
             limits: {{contract: {{quota: {{algorithm: {}, by: [project], base: 7200, period: 4h, calls: [devices.get]}}}}}}\n\
             workloads: {{poll: {{per: home, {timer}, call: devices.get{retry}}}}}",
                pick(rng, &["fixed_window", "sliding_log", "token_bucket"])
            ),
        ),
    };
    let [low, high] = range;
    let text = format!(
        "duration: {minutes}m\nvars: {{load: {low}{unit}}}\n{body}\nthresholds: [{threshold}]\n\
         plan: {{maximize: vars.load, between: [{low}{unit}, {high}{unit}]}}\n"
    );
    Steady { text, minutes, unit, range }
}

impl Steady {
    fn long_run(&self, scratch: &Scratch, settings: &[String]) -> Value {
        let minutes = self.minutes * LONGER;
        let mut command = scratch.command(&format!("run scenario.yaml --json --no-report --set duration={minutes}m"));
        command.args(["--set", "seed=77", "--set", "replications=2"]);
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        Ran::from(command.output().unwrap()).json()
    }
}

#[test]
fn a_plan_holds_in_a_longer_run_and_is_near_its_edge() {
    for seed in SEEDS {
        let scenario = steady(seed);
        let scratch = Scratch::with(&scenario.text);
        let plan = scratch.run("plan scenario.yaml --json --no-report --no-assumptions").json();
        let answer = plan["value"].as_f64().unwrap_or_else(|| panic!("nothing fits:\n{}", scenario.text));
        let passes_at = |load: f64| {
            let load = if scenario.unit.is_empty() { load.ceil().to_string() } else { format!("{load}/s") };
            scenario.long_run(&scratch, &[format!("vars.load={load}")])["passed"] == true
        };
        assert!(passes_at(answer), "{answer} does not last:\n{}", scenario.text);
        assert!(!passes_at(answer / 0.9), "{answer} is over 10% short of the edge:\n{}", scenario.text);
    }
}

#[test]
fn advice_holds_in_a_longer_run() {
    let mut advised = 0;
    for seed in SEEDS {
        let scenario = steady(seed);
        let scratch = Scratch::with(&scenario.text.replace("rate: 1/min", "every: 1m"));
        let load = format!("vars.load={}{}", scenario.range[1] * 2 / 3, scenario.unit);
        let advice = scratch.run(&format!("advise scenario.yaml --json --no-report --set {load}")).json();
        assert_eq!(advice["passed"], false, "{}", scenario.text);
        for proposal in advice["proposals"].as_array().unwrap() {
            let set = proposal["set"].as_array().unwrap().iter().map(|setting| setting.as_str().unwrap().to_owned());
            let settings: Vec<String> = [load.clone()].into_iter().chain(set).collect();
            let result = scenario.long_run(&scratch, &settings);
            assert_eq!(result["passed"], true, "{settings:?} does not last:\n{}", scenario.text);
            advised += 1;
        }
    }
    assert!(advised >= 5, "only {advised} proposals were tried");
}
