//! Pages open with the decision, and their commands work as they are printed.

use crate::support::{POLLS, Ran, Scratch, TWO_BURSTS};

/// `burst` loses 2 actions in each of its bursts, and the only threshold is on `ping`, which loses none.
const HALF_CHECKED: &str = "\
duration: 10m
calls: {get: {charges: [host.minute]}, ping: {charges: [host.pings]}}
limits:
  host:
    minute: {algorithm: fixed_window, base: 8, period: 1m, error: Busy}
    pings: {algorithm: fixed_window, base: 100, period: 1m}
clients: {app: {count: 1}}
workloads:
  burst: {per: app, at: [0s, 70s], count: 10, call: get}
  ping: {per: app, every: 10s, call: ping}
thresholds: [workloads.ping.lost == 0]
";

/// The commands under "What to do next".
#[cfg(unix)]
fn commands(ran: &Ran) -> Vec<&str> {
    ran.stdout
        .lines()
        .filter_map(|line| line.strip_prefix("    ").filter(|line| line.starts_with("quotasim ")))
        .collect()
}

#[cfg(unix)]
fn type_in(scratch: &Scratch, line: &str) -> Ran {
    let mut shell = std::process::Command::new("sh");
    shell.arg("-c").arg(format!("quotasim() {{ \"$QUOTASIM\" \"$@\"; }}\n{line} --no-report"));
    shell.env("QUOTASIM", env!("CARGO_BIN_EXE_quotasim")).current_dir(scratch.path("")).output().unwrap().into()
}

#[test]
fn a_pass_warns_of_the_losses_that_its_thresholds_miss() {
    let scratch = Scratch::with(HALF_CHECKED);
    let ran = scratch.run("run scenario.yaml --no-report").exits(0);
    assert!(ran.stdout.starts_with("PASS, WITH A WARNING"), "{}", ran.stdout);
    ran.prints("cover only `ping`, so they miss 4 lost actions of `burst`")
        .prints("Busy: The request was refused, because it was over the limit `host.minute`");
    for covering in ["loss_rate<50%", "workloads.burst.dropped<5", "errors.Busy<5", "limits.host.minute.dropped<5"] {
        let ran = scratch.run(&format!("run scenario.yaml --no-report --set thresholds=[{covering}]")).exits(0);
        assert!(ran.stdout.starts_with("PASS This load fits"), "{covering}: {}", ran.stdout);
    }
}

#[test]
fn random_failures_alone_raise_no_warning() {
    let flags =
        "--set service.failure_rate=50% --set workloads.burst.count=8 --set thresholds=[limits.host.minute.dropped==0]";
    let ran = Scratch::with(HALF_CHECKED).run(&format!("run scenario.yaml --no-report {flags}")).exits(0);
    ran.prints("PASS This load fits").prints("lost, even after any retries");
}

#[cfg(unix)]
#[test]
fn following_the_commands_leads_from_unchecked_losses_to_a_clean_pass() {
    let scratch = Scratch::new();
    scratch.write("my game.yaml", HALF_CHECKED);
    let run = type_in(&scratch, "quotasim run 'my game.yaml' --set workloads.burst.count=12 --seed 5").exits(0);
    let advice = type_in(&scratch, commands(&run)[0]).exits(0);
    let change = commands(&advice)[0];
    assert!(
        ["\"my game.yaml\"", "workloads.burst.count=12", "--seed 5"].iter().all(|own| change.contains(own)),
        "{change}"
    );
    type_in(&scratch, change).exits(0).prints("PASS This load fits: both thresholds hold");
}

#[cfg(unix)]
#[test]
fn a_plan_s_command_runs_its_answer_with_the_user_s_settings() {
    let scratch = Scratch::with(POLLS);
    let plan = type_in(&scratch, "quotasim plan scenario.yaml --set limits.host.minute.base=80").exits(0);
    let expected = "quotasim run scenario.yaml --set limits.host.minute.base=80 --set users.concurrent=80";
    assert_eq!(commands(&plan)[0], expected);
    type_in(&scratch, expected).exits(0);
}

#[test]
fn a_page_holds_its_platform_and_only_names_its_log() {
    let scratch = Scratch::with("platform: api.yaml\nduration: 1m\nreplay: calls.csv\n");
    scratch.write("api.yaml", "# our own gateway\ncalls: {get: {charges: [host.minute]}}\nlimits: {host: {minute: {algorithm: fixed_window, base: 5, period: 1m}}}\n");
    scratch.write("calls.csv", "time,call,key\n1,get,private_key\n");
    scratch.run("run scenario.yaml").exits(0);
    let page = scratch.read("reports/scenario/report.html");
    assert!(
        page.contains("# our own gateway") && page.contains("<code>calls.csv</code>") && !page.contains("private_key")
    );
}

#[test]
fn a_sweep_of_two_paths_opens_with_a_range_in_which_every_point_passes() {
    // Users times polls a minute must not exceed 100. The largest block has 3 x 2 points.
    let sweep = "sweep: {users.concurrent: [10, 20, 50, 200], workloads.poll.every: [5s, 30s, 1m]}\n";
    let ran = Scratch::with(&format!("{POLLS}{sweep}")).run("sweep scenario.yaml --no-report").exits(0);
    let headline =
        "The thresholds hold with `users.concurrent` from 10 to 50 and `workloads.poll.every` from 30s to 1m.";
    assert_eq!(ran.stdout.lines().next(), Some(headline));
}

#[test]
fn rates_keep_the_period_in_which_they_are_written() {
    let scenario = "\
duration: 10s
calls: {get: {charges: [host.minute]}}
limits: {host: {minute: {algorithm: sliding_log, base: 4000, period: 10s}}}
clients: {app: {count: 1}}
workloads: {poll: {per: app, rate: 10/s, call: get}}
thresholds: [dropped == 0]
sweep: {workloads.poll.rate: {from: 10000/min, to: 40000/min, step: 10000/min}}
plan: {maximize: workloads.poll.rate, between: [10000/min, 40000/min]}
";
    let scratch = Scratch::with(scenario);
    scratch.run("sweep scenario.yaml").exits(0).prints("up to 20,000/min, and fail from 30,000/min");
    let csv = scratch.read("reports/scenario-sweep/sweep.csv");
    let first_column: Vec<_> = csv.lines().map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(first_column, ["workloads.poll.rate_per_min", "10000", "20000", "30000", "40000"]);
    let plan = scratch.run("plan scenario.yaml --no-report --replications 1").exits(0);
    assert!(plan.stdout.contains("00/min") && !plan.stdout.contains("/s"), "{}", plan.stdout);
}

#[test]
fn csv_files_name_their_units_and_have_no_columns_of_game_servers() {
    let scratch = Scratch::with(&format!("{TWO_BURSTS}sweep: {{duration: [2m, 3m]}}\n"));
    scratch.run("run scenario.yaml --out run").exits(0);
    scratch.run("sweep scenario.yaml --out sweep").exits(0);
    for (file, wanted) in [
        ("run/workloads.csv", &["completed", "p99_s"][..]),
        (
            "run/timeseries.csv",
            &["time_s", "completed", "p99_s", "workloads.burst.completed", "limits.host.minute.dropped"],
        ),
        ("run/limits.csv", &["peak.at_s", "peak.unit"]),
        ("sweep/sweep.csv", &["duration_s", "p50_s", "workloads.burst.completed", "workloads.burst.p99_s"]),
    ] {
        let text = scratch.read(file);
        let header = text.lines().next().unwrap();
        assert!(wanted.iter().all(|name| header.split(',').any(|column| column == *name)), "{header}");
        assert!(
            ["server", "user", "load_", "play_", "cached", "queue."].iter().all(|word| !header.contains(word)),
            "{header}"
        );
    }
}

#[test]
fn everything_but_commands_fits_the_terminal() {
    let thresholds = ["lost", "dropped", "loss_rate", "drop_rate", "worst_minute.drop_rate", "skipped", "skip_rate"]
        .map(|figure| format!("workloads.poll.{figure}==0"));
    let scratch = Scratch::with(POLLS);
    let words = format!("plan scenario.yaml --no-report --replications 2 --set thresholds=[{}]", thresholds.join(","));
    let widest = |ran: Ran, counts: fn(&&str) -> bool| ran.stdout.lines().filter(counts).map(str::len).max().unwrap();
    let narrow = Ran::from(scratch.command(&words).env("COLUMNS", "60").output().unwrap()).exits(0);
    assert!(widest(narrow, |line| !line.starts_with("    quotasim")) <= 60);
    // In a pipe, sentences stay on one line.
    assert!(widest(scratch.run(&words), |line| line.trim().contains("  ")) <= 120);
}

#[test]
fn the_suggested_thresholds_cover_the_final_save_although_other_workloads_lose_more() {
    let scratch = Scratch::new();
    scratch.run("init game.yaml").exits(0);
    scratch.write("down.yaml", "extends: game.yaml\nduration: 8m\nevents: {down: {at: 5m, outage: 2m}}");
    let printed = scratch.run("run down.yaml --no-report").exits(0).prints("PASS, WITH A WARNING").stdout;
    let command = printed.lines().find(|line| line.contains("quotasim advise")).unwrap();
    for workload in ["load", "autosave", "final-save", "config"] {
        assert!(command.contains(&format!("workloads.{workload}.loss_rate")), "{command}");
    }
}
