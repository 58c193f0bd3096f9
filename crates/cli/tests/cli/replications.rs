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
fn the_seed_decides_the_luck() {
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
