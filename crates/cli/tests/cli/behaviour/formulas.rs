//! Random traffic against the closed forms of queueing theory.

use super::case::{Case, scenario};

/// Requests that the limit allows in a minute, and that are offered on average.
const ROOM: u32 = 8;
const OFFERED: f64 = 9.0;

fn poisson_traffic(limit: &str) -> Case {
    scenario(&format!(
        "
        duration: 600h
        calls: {{ping: {{charges: [api.calls]}}}}
        limits: {{api: {{calls: {{base: {ROOM}, {limit}}}}}}}
        clients: {{caller: {{count: 1}}}}
        workloads:
          traffic: {{per: caller, rate: {OFFERED}/min, call: ping}}
        "
    ))
}

fn poisson(mean: f64, count: u32) -> f64 {
    (1..=count).fold((-mean).exp(), |chance, k| chance * mean / f64::from(k))
}

/// E[max(N - room, 0)] for a Poisson N.
fn mean_excess(mean: f64, room: u32) -> f64 {
    (room..200).map(|count| f64::from(count - room) * poisson(mean, count)).sum()
}

fn erlang_b(load: f64, places: u32) -> f64 {
    (1..=places).fold(1.0, |loss, k| load * loss / (f64::from(k) + load * loss))
}

/// The loss of M/D/1/K, from the numbers that departures leave behind.
fn md1k_loss(load: f64, places: u32) -> f64 {
    let mut left = vec![1.0];
    for n in 0..places - 1 {
        let from_busy: f64 = (1..=n).map(|k| left[k as usize] * poisson(load, n - k + 1)).sum();
        left.push((left[n as usize] - left[0] * poisson(load, n) - from_busy) / poisson(load, 0));
    }
    1.0 - 1.0 / (left[0] / left.iter().sum::<f64>() + load)
}

#[test]
fn a_fixed_window_loses_the_excess_of_a_poisson_count() {
    let loss = mean_excess(OFFERED, ROOM) / OFFERED;
    poisson_traffic("algorithm: fixed_window, period: 1m").run().near("drop_rate", loss, 2);
}

#[test]
fn an_anchored_window_holds_its_opener_and_a_poisson_count() {
    let loss = mean_excess(OFFERED, ROOM - 1) / (OFFERED + 1.0);
    poisson_traffic("algorithm: anchored_window, period: 1m").run().near("drop_rate", loss, 2);
}

#[test]
fn a_sliding_log_loses_erlang_b() {
    poisson_traffic("algorithm: sliding_log, period: 1m").run().near("drop_rate", erlang_b(OFFERED, ROOM), 2);
}

#[test]
fn a_token_bucket_loses_as_a_queue_with_fixed_service() {
    let loss = md1k_loss(OFFERED / f64::from(ROOM), ROOM);
    poisson_traffic("algorithm: token_bucket, period: 1m").run().near("drop_rate", loss, 3);
}

#[test]
fn a_concurrency_cap_loses_erlang_b_whatever_the_shape_of_the_latency() {
    for latency in ["1m", "{exponential: 1m}", "{uniform: [30s, 90s]}"] {
        let case = poisson_traffic("algorithm: concurrency").set(&format!("service.latency={latency}"));
        case.run().near("drop_rate", erlang_b(OFFERED, ROOM), 2);
    }
}

#[test]
fn a_budget_with_a_long_queue_waits_as_m_d_1() {
    // Erlang's series for the wait, at a load of 0.5 and a service of 1 s.
    let waits_under = |t: f64| {
        let term = |k: i32| (0.5 * (f64::from(k) - t)).powi(k) * (0.5 * (t - f64::from(k))).exp();
        0.5 * (0..=t as i32).map(|k| term(k) / f64::from((1..=k).product::<i32>())).sum::<f64>()
    };
    let p95 = (0..5_000).map(|ms| f64::from(ms) / 1e3).find(|&t| waits_under(t) >= 0.95).unwrap();
    scenario(
        "
        duration: 200h
        calls: {ping: {charges: [caller.budget]}}
        queues: {line: 1000}
        limits: {caller: {budget: {algorithm: token_bucket, by: [client], base: 1, period: 1s, queue: line}}}
        clients: {app: {count: 1}}
        workloads:
          traffic: {per: app, rate: 30/min, call: ping}
        ",
    )
    .run()
    .is("dropped", 0)
    .near("p95", p95, 3);
}

#[test]
fn retries_against_independent_failures_form_a_geometric_series() {
    let (actions, fails) = (200_000.0, 0.4_f64);
    scenario(
        "
        duration: 1m
        service: {failure_rate: 40%}
        calls: {ping: {charges: []}}
        clients: {app: {count: 200}}
        workloads:
          try: {per: app, at: 0s, count: 1000, call: ping, retry: {attempts: 3, wait: 2s, factor: 3}}
        ",
    )
    .run()
    .near("requests", actions * (1.0 + fails + fails.powi(2)), 0.5)
    .near("loss_rate", fails.powi(3), 3)
    .is("max", 2 + 6);
}
