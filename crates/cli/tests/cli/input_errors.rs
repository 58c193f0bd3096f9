//! One look at a file's errors shows them all, and none that only follows from another.

use crate::support::Scratch;

const SOUND: &str = "\
platform: api.yaml
duration: 10m
vars: {profile: 2KB}
users: {concurrent: 100, shape: users.csv}
servers: {capacity: 10}
libraries:
  saves: {use: saves.yaml, size: 1KB}
workloads:
  saves/auto: {every: 2m}
  buy: {per: user, rate: 1/h, call: saves/auto}
  poll: {per: server, every: 30s, call: get, size: $profile, key: 'k${profile}'}
events:
  down: {at: 5m, outage: 1m}
thresholds:
  - workloads.poll.p99 < 5s
  - limits.account.requests.dropped == 0
  - loss_rate < 1%
sweep:
  servers.capacity: [10, 20]
plan: {maximize: users.concurrent, between: [10, 1000]}
";
const PLATFORM: &str = "\
calls: {get: {charges: [account.requests]}}
limits: {account: {requests: {algorithm: sliding_log, base: 100, period: 1m}}}
";
const LIBRARY: &str = "\
parameters: {size: 5KB}
workloads: {auto: {per: user, every: 1m, call: get, size: $size}}
";
const FILES: [(&str, &str); 4] =
    [("game.yaml", SOUND), ("api.yaml", PLATFORM), ("saves.yaml", LIBRARY), ("users.csv", "time,users\n0,5\n60,7\n")];

/// What is right, what is written instead, and the line at which that is shown.
type Typo = (&'static str, &'static str, &'static str);

const TYPOS: [Typo; 13] = [
    ("duration: 10m", "duration: 10", "game.yaml:2:"),
    ("capacity: 10}", "capacity: 10, capacity: 10}", "game.yaml:5:"),
    ("size: 1KB", "sise: 1KB", "game.yaml:7:"),
    ("rate: 1/h", "rate: 1/h, chanse: 5%", "game.yaml:10:"),
    ("size: $profile", "size: $profil", "game.yaml:11:"),
    ("outage: 1m", "outage: 1m, calls: [gett]", "game.yaml:13:"),
    ("poll.p99", "pol.p99", "game.yaml:15:"),
    ("loss_rate", "los_rate", "game.yaml:17:"),
    ("servers.capacity: [", "servers.capasity: [", "game.yaml:19:"),
    ("maximize: users.concurrent", "maximize: users.concurent", "game.yaml:20:"),
    ("sliding_log", "slidin_log", "api.yaml:2:"),
    ("size: $size", "size: $sise", "saves.yaml:2:"),
    ("60,7", "60,seven", "users.csv:3:"),
];

/// `check` shows one error for each typo, and no other.
#[track_caller]
fn assert_shown(typos: &[Typo]) {
    let scratch = Scratch::new();
    for (name, text) in FILES {
        scratch.write(name, typos.iter().fold(text.to_owned(), |text, (right, wrong, _)| text.replace(right, wrong)));
    }
    let shown = scratch.run("check game.yaml --no-report").exits(if typos.is_empty() { 0 } else { 2 }).stderr;
    assert_eq!(shown.matches("error: ").count(), typos.len(), "{typos:?}:\n{shown}");
    assert!(typos.iter().all(|(.., place)| shown.contains(place)), "{typos:?}:\n{shown}");
}

#[test]
fn no_typo_hides_another() {
    assert_shown(&[]);
    assert_shown(&TYPOS);
    for (index, &first) in TYPOS.iter().enumerate() {
        TYPOS[..index].iter().for_each(|&second| assert_shown(&[first, second]));
    }
}

#[test]
fn what_rests_on_a_file_that_cannot_be_read_is_not_judged() {
    let others = [TYPOS[0], TYPOS[3], TYPOS[4], TYPOS[7]];
    let unreadable = [("api.yaml", "apy.yaml", "game.yaml:1:"), ("use: saves", "use: safes", "game.yaml:7:")];
    for typo in unreadable {
        assert_shown(&[&others[..], &[typo]].concat());
    }
}

#[test]
fn a_typo_is_not_blamed_on_what_needs_it() {
    for typo in [
        ("vars:", "var:", "game.yaml:3:"),
        ("libraries:", "librarys:", "game.yaml:6:"),
        ("platform:", "platfrom:", "game.yaml:1:"),
        ("concurrent: 100,", "concurrent: 100, groups: {whale: 1, regular: 99%},", "game.yaml:4:"),
    ] {
        assert_shown(&[typo]);
    }
    let in_one_workload = ("key: 'k${profile}'", "key: '{usr}'", "game.yaml:11:");
    let others = [("capacity: 10}", "capacity: 0}", "game.yaml:5:"), ("30s,", "30s, pace: nope,", "game.yaml:11:")];
    assert_shown(&[&others[..], &[in_one_workload]].concat());
}

#[test]
fn a_row_that_cannot_be_read_hides_no_other() {
    let scratch = Scratch::with("platform: roblox\nduration: 1m\nservers: {count: 1}\nreplay: calls.csv");
    scratch.write("calls.csv", "time,server,call\nsoon,a,GetAsync\n1,a,GetAsnc\n2,b,GetAsync\n");
    scratch.run("run scenario.yaml").exits(2).says("calls.csv:2:").says("calls.csv:3:").says("calls.csv:4:");
}

#[test]
fn a_sweep_names_a_point_only_for_an_error_of_that_point() {
    let scratch = Scratch::new();
    FILES.iter().for_each(|(name, text)| scratch.write(name, text));
    let shown = scratch.run("sweep game.yaml --set warmup=1 --set sweep.servers.capacity=[10,0]").exits(2).stderr;
    assert_eq!(shown.matches("error: ").count(), 2, "{shown}");
    assert_eq!(shown.matches("with servers.capacity=").count(), 1, "{shown}");
    assert!(shown.contains("with servers.capacity=0"), "{shown}");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_the_system_refuses_is_an_error_with_help() {
    let scratch = Scratch::new();
    FILES.iter().for_each(|(name, text)| scratch.write(name, text));
    let line = "ulimit -v 500000; exec \"$0\" run game.yaml --threads 1 --set users.concurrent=50000000";
    let mut shell = std::process::Command::new("sh");
    let ran = shell.args(["-c", line, env!("CARGO_BIN_EXE_quotasim")]).current_dir(scratch.path("")).output().unwrap();
    assert!(crate::support::Ran::from(ran).exits(1).stderr.contains("lower --threads"));
}
