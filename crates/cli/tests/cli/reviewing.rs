//! `quotasim review`.

use crate::support::{POLLS, Scratch, result_of};

#[test]
fn a_complete_review_has_the_results_of_run_plan_and_advise() {
    let scenario = POLLS.replace("concurrent: 50", "concurrent: 150");
    let review = result_of("review --time 1h", &scenario);
    assert_eq!(review["result"], result_of("run", &scenario));
    assert_eq!(review["plan"]["result"], result_of("plan", &scenario));
    assert_eq!(review["advice"]["result"], result_of("advise", &scenario));
    assert!(review["plan"]["complete"] == true && review["advice"]["complete"] == true);

    let scratch = Scratch::with(&scenario);
    let ran = scratch.run("review scenario.yaml --time 1h").exits(99);
    ran.prints("FAIL This load does not fit")
        .prints("How much fits: `users.concurrent` can go up to 100.")
        .prints("Change 1:");
    assert!(scratch.read("reports/scenario-review/junit.xml").contains("<failure"));
}

#[test]
fn without_a_plan_or_thresholds_it_scales_the_users_until_a_thousandth_is_dropped() {
    let scenario = POLLS.split_once("thresholds").unwrap().0;
    let review = result_of("review --time 1h", scenario);
    assert!(review["passed"].is_null() && review["added_thresholds"][0] == "drop_rate < 0.1%");
    // 100 users fit, and the search stops within 5% of that.
    assert!((95.0..=100.0).contains(&review["plan"]["result"]["value"].as_f64().unwrap()), "{review:#}");
}

#[test]
fn a_review_that_runs_out_of_time_keeps_the_verdict_and_says_what_is_missing() {
    let scratch = Scratch::with(&POLLS.replace("concurrent: 50", "concurrent: 150"));
    let ran = scratch.run("review scenario.yaml --no-report --time 0.001ms").exits(99);
    let ran = ran.prints("The cause is the limit `host.minute`").prints("The time ran out before the search ended");
    ran.prints("    quotasim advise scenario.yaml\n").prints("    quotasim plan scenario.yaml\n");
    scratch.run("review scenario.yaml --time 60").exits(2).says("as in `30s` or `5m`");
}

#[test]
fn storage_that_runs_out_is_a_warning_beside_a_pass() {
    let scenario = "\
platform: roblox
duration: 1m
users: {concurrent: 10}
servers: {capacity: 10}
workloads: {save: {per: user, every: 30s, call: SetAsync}}
storage: {new_users: 1000/day, size: 2MB}
thresholds: [dropped == 0]
";
    // Each day adds 1,000 MB more than it adds allowance, and the spare 500 MB are gone on day 1.
    let ran = Scratch::with(scenario).run("review scenario.yaml --no-report --time 1h").exits(0);
    assert!(ran.stdout.starts_with("PASS, WITH A WARNING"), "{}", ran.stdout);
    ran.prints("Storage runs out on day 1.");
}

#[test]
fn the_cost_is_that_of_thirty_days() {
    // 50 polls a minute for 30 days are 2,160,000 polls.
    let scenario = format!("{POLLS}prices: {{polls: {{calls: [get], price: 1, per: 1000}}}}\n");
    let ran = Scratch::with(&scenario).run("review scenario.yaml --no-report --time 1h").exits(0);
    ran.prints("The same load for 30 days costs 2,160 USD");
}
