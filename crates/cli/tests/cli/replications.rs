//! Pooling replications, and their intervals.

use serde_json::Value;

use crate::support::{RANDOM, Scratch, TWO_BURSTS, assert_same_files, result_of};

fn samples(result: &Value, metric: &str) -> Vec<f64> {
    result["by_replication"][metric].as_array().unwrap().iter().map(|sample| sample.as_f64().unwrap()).collect()
}

#[test]
fn counts_are_means_and_rates_are_pooled() {
    let result = result_of("run --set replications=4", RANDOM);
    let [requests, dropped] = ["requests", "dropped"].map(|metric| samples(&result, metric).iter().sum::<f64>());
    assert_eq!(result["requests"].as_f64(), Some(requests / 4.0));
    assert_eq!(result["drop_rate"].as_f64(), Some(dropped / requests));
    assert_eq!(Some(samples(&result, "requests")[0]), result_of("run", RANDOM)["requests"].as_f64());
}

#[test]
fn the_longest_time_is_the_greatest_of_any_replication() {
    let longest = |count: u32| result_of(&format!("run --set replications={count}"), RANDOM)["max"].as_f64().unwrap();
    let (one, some, many) = (longest(1), longest(10), longest(100));
    assert!(one <= some && some <= many && one < many);
}

#[test]
fn the_interval_of_a_poisson_count_has_the_width_of_its_formula() {
    let interval = &result_of("run --set replications=400", RANDOM)["intervals"]["requests"];
    let [low, high] = ["low", "high"].map(|end| interval[end].as_f64().unwrap());
    let expected = 2.0 * 1.966 * (1200.0_f64 / 400.0).sqrt();
    assert!(((high - low) / expected - 1.0).abs() < 0.15, "{low} to {high}");
    assert!(((low + high) / 2.0 - 1200.0).abs() < expected);
}

#[test]
fn replications_without_chance_agree_exactly() {
    let result = result_of("run --set replications=3", TWO_BURSTS);
    assert_eq!(result["dropped"].as_u64(), Some(5));
    assert_eq!(result["intervals"]["drop_rate"], serde_json::json!({"low": 0.25, "high": 0.25}));
}

#[test]
fn each_replication_has_its_own_worst_minute() {
    // One minute in sixty has a burst, at a phase that each replication draws: 50 of its 200 requests are dropped.
    let scenario = "\
duration: 1h
replications: 5
calls: {get: {charges: [api.rate]}}
limits: {api: {rate: {algorithm: fixed_window, base: 150, period: 1m}}}
clients: {app: {}}
workloads:
  steady: {per: app, every: 600ms, call: get}
  export: {per: app, every: 1h, count: 100, call: get}
";
    let result = result_of("run", scenario);
    let worst = &result["worst_minute"];
    assert_eq!(worst["drop_rate"], 0.25);
    assert_eq!((worst["requests"].as_u64(), worst["dropped"].as_u64()), (Some(200), Some(50)));
}

#[test]
fn the_worst_minute_is_the_mean_of_the_replications_and_names_the_worst_of_them() {
    let result = result_of("run --set replications=6", RANDOM);
    let (rates, worst) = (samples(&result, "worst_minute.drop_rate"), &result["worst_minute"]);
    let [rate, dropped, requests] = ["drop_rate", "dropped", "requests"].map(|field| worst[field].as_f64().unwrap());
    assert!((rate - rates.iter().sum::<f64>() / 6.0).abs() < 1e-12);
    assert_eq!(dropped / requests, rates.iter().copied().fold(0.0, f64::max));
    assert_eq!(result["workloads"]["poll"]["worst_minute"], *worst);
}

#[test]
fn a_minute_of_a_handful_of_requests_is_no_headline() {
    let printed = |count: u32| {
        let scratch = Scratch::with(&TWO_BURSTS.replace("count: 10", &format!("count: {count}")));
        scratch.run("run scenario.yaml --no-report").exits(0).stdout.contains("The worst minute")
    };
    assert!(!printed(10) && printed(100));
}

#[test]
fn the_seed_decides_the_random_numbers() {
    let longest = |command| result_of(command, RANDOM)["max"].as_f64();
    assert_eq!(longest("run"), longest("run --seed 1"));
    assert_ne!(longest("run"), longest("run --seed 2"));
}

#[test]
fn every_file_is_the_same_on_any_number_of_threads() {
    let scratch = Scratch::with(&format!("{RANDOM}replications: 7\nsweep: {{clients.app.count: [1, 2, 9]}}\n"));
    for (index, verb) in ["run", "sweep", "compare scenario.yaml"].into_iter().enumerate() {
        for threads in [1, 3] {
            scratch.run(&format!("{verb} scenario.yaml --threads {threads} --out {index}-on-{threads}")).exits(0);
        }
        assert_same_files(&scratch, &format!("{index}-on-1"), &format!("{index}-on-3"));
    }
}
