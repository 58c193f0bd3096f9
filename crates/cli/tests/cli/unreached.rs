//! A pass says so if the run leaves out a part of the scenario's load.

use serde_json::{Value, json};

use crate::support::{POLLS, Scratch, result_of};

fn unreached(more: &str) -> Value {
    result_of("run", &POLLS.replace("thresholds:", &format!("{more}\nthresholds:")))["unreached"].clone()
}

#[test]
fn load_after_the_end_is_named() {
    assert_eq!(unreached("  late: {per: user, at: 2h, call: get}"), json!(["workloads.late"]));
    assert_eq!(unreached("  load: {per: user, when: join, call: get}"), json!(["workloads.load"]));
    assert_eq!(unreached("events: {down: {at: 1h, outage: 1m}}"), json!(["events.down"]));
    let rising = "  more: {per: user, rate: 1/min, shape: {0s: 10%, 1h: 10%, 2h: 100%}, call: get}";
    assert_eq!(unreached(rising), json!(["workloads.more.shape"]));
    let ramp = POLLS.replace("concurrent: 50", "concurrent: 50, shape: {0s: 10%, 1h: 100%}");
    assert_eq!(result_of("run", &ramp)["unreached"], json!(["users.shape"]));
}

#[test]
fn load_that_is_off_or_only_a_response_is_not() {
    assert!(unreached("  off: {per: user, rate: 0/s, call: get}").is_null());
    assert!(unreached("  first: {per: user, at: 0s, call: get}\nwarmup: 1m").is_null());
    assert!(unreached("  a: {per: user, at: 1m, call: get, on_lost: b}\n  b: {call: get}").is_null());
    let ending = "  more: {per: user, rate: 1/min, until: 2m, shape: {0s: 10%, 1h: 10%, 2h: 100%}, call: get}";
    assert!(unreached(ending).is_null());
}

#[test]
fn no_command_calls_such_a_load_a_plain_pass() {
    let late = "  late: {per: user, at: 2h, count: 1000, call: get}\nsweep: {seed: [1, 2]}\nthresholds:";
    let scratch = Scratch::with(&POLLS.replace("thresholds:", late));
    for command in ["run", "advise", "sweep", "plan", "plan --set sweep=null", "review"] {
        let ran = scratch.run(&format!("{command} scenario.yaml --no-report")).exits(0);
        let ran = ran.prints("PASS, WITH A WARNING").prints("The run leaves out `workloads.late`.");
        assert!(!ran.stdout.contains("This load fits"), "{command}");
    }
}
