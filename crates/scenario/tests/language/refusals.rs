//! Bad input, and the stated limits.

use quotasim_scenario::bounds;

use crate::{GAME, SAVE, game, refusal, try_compile};

#[test]
fn all_of_a_files_errors_are_shown_at_once_and_no_others() {
    let text = format!(
        "{GAME}workloads:\n  a: {{per: user, evry: 30s, call: SetAsync}}\n  b: {{per: user, every: 1s, call: GetAsinc}}\nwarmup: 5\n"
    );
    let errors = try_compile(&text, &[]).unwrap_err();
    assert_eq!(errors.0.len(), 3, "{errors}");
    for part in
        ["game.yaml:6:18", "did you mean `every`?", "game.yaml:7:", "did you mean `GetAsync`?", "game.yaml:8:9", "^^^^"]
    {
        assert!(errors.to_string().contains(part), "{part} in {errors}");
    }
}

#[test]
fn what_would_be_ignored_or_never_end_is_refused() {
    for (flags, reason) in [
        (&["limits.server.StandardWrit.base=10"][..], "did you mean `StandardWrite`?"),
        (&["limits.sever.StandardWrite.base=10"], "did you mean `server`?"),
        (&["workloads.saev.every=1s"], "did you mean `save`?"),
        (&["vars.size=1KB"], "no setting uses"),
        (&["workloads.save.key=a123456789b123456789c123456789d123456789e{user}"], "at least 51 (error 102)"),
        (&["workloads.save.when=leave", "events.boom={at: 5m, crash: 10%}"], "role: final_save"),
        (&["assume.queues=three"], "per_request_type"),
        (&["queues.sett=5"], "did you mean `set`?"),
        (&["limits.experience.StandardRead.start=5"], "only a token bucket"),
        (&["limits.server.StandardRead.base=5KB"], "counts requests"),
        (&["limits.experience.*.users_lag=1ns"], "at least 1ms"),
        (&["warmup=10m"], "nothing would be counted"),
        (&["users.concurrent=0"], "has no owner"),
        (&["servers=null"], "there are no `servers`"),
        (&["workloads.save={per: user, at: 1s, rate: 1/s, call: SetAsync}"], "one trigger"),
        (&["users.groups={a: 100%, b: 0%}", "workloads.save.only=b"], "no user in its groups"),
        (
            &["servers=null", "places={a: {share: 100%, capacity: 5}, b: {capacity: 5}}", "workloads.save.in=b"],
            "no user who comes to its place",
        ),
        (&["users.groups={a: 50%, b: 50%}", "users.groups.a=20%", "users.groups.b=20%"], "add up to 40%"),
        (&["users.concurrent=1e7", "duration=1d", "replications=10000"], "these replications"),
        (&["workloads.save.every=null"], "nothing starts"),
        (&["workloads.save.after=save"], "waits for itself"),
        (&["workloads.save.spread=4"], "{shard}"),
        (&["workloads.save.key=a{device}"], "no `{device}`"),
        (&["workloads.save.cancel=true"], "does not read and then write"),
        (&["workloads.save.key=''"], "error 101"),
        (&["workloads.save.key=012345678901234567890123456789012345678901234567890"], "error 102"),
        (
            &["workloads.save.every=null", "workloads.save.loop=forever", "service.latency=0s"],
            "stop the simulated clock",
        ),
        (&["workloads.save.retry={attempts: unlimited, waits: [1s, 0s]}"], "stop the simulated clock"),
        (&["workloads.save.retry={attempts: 1000000000}"], "stop the simulated clock"),
        (&["workloads.save.retry={attempts: unlimited, wait: 1ns, until_room: true}"], "stop the simulated clock"),
        (&["workloads.save.call=null", "workloads.save.steps=[{call: GetAsync, count: 90000000}]"], "at most 1000"),
        (&["users.groups={a: 50%, b: 40%}"], "add up to 90%"),
        (&["thresholds=drop_rate is small"], "not a threshold"),
    ] {
        let message = refusal(&format!("{GAME}{SAVE}"), flags);
        assert!(message.contains(reason), "{flags:?}: {message}");
    }
}

#[test]
fn a_repeated_key_names_both_lines() {
    let message = refusal(&format!("{GAME}{SAVE}Duration: 1h\n"), &[]);
    assert!(message.contains("game.yaml:7:1") && message.contains("also on line 2"), "{message}");
}

#[test]
fn ten_million_users_fit_and_more_than_the_stated_limits_do_not() {
    assert_eq!(game(&["users.concurrent=10,000,000"]).estimated_requests, 1e7 * 20.0);
    for (flag, reason) in [
        ("users.concurrent=50000001", "50000000"),
        ("duration=367d", "366d"),
        ("replications=10001", "10000"),
        ("workloads.save.size=1.1GB", "1GB"),
        ("workloads.save.every=1ns", "requests"),
        ("workloads.save.count=1000000000", "at once"),
    ] {
        let message = refusal(&format!("{GAME}{SAVE}"), &[flag]);
        assert!(message.contains(reason), "{flag}: {message}");
    }
}

#[test]
fn files_that_would_take_all_memory_are_refused() {
    let tenfold = |level: usize, anchor: &str, reference: &str| {
        format!("  v{level}: {anchor} [{}]\n", vec![format!("{reference}v{}", level - 1); 10].join(", "))
    };
    let many = |entry: &str| (0..1001).map(|number| format!("  e{number}: {entry}\n")).collect::<String>();
    let aliases: String = (1..12).map(|level| tenfold(level, &format!("&v{level}"), "*")).collect();
    let variables: String = (1..12).map(|level| tenfold(level, "", "$")).collect();
    for (text, reason) in [
        (format!("vars:\n  v0: &v0 x\n{aliases}"), "aliases are expanded"),
        (format!("vars:\n  v0: x\n{variables}name: $v11\n"), "variables are replaced"),
        (
            format!("{GAME}workloads:\n{}", many("{per: user, at: 0s, call: SetAsync, pace: {rate: 1/s}}")),
            "more than the maximum",
        ),
        (format!("{GAME}libraries:\n{}", many("{use: Lapis}")), "at most 255 libraries"),
        (format!("{GAME}workloads:\n{}", many("{per: user, call: SetAsync}")), "nothing starts"),
        ("vars: {a: $b, b: $a}\nname: $a\n".to_owned(), "depends on itself"),
        (format!("a: {}{}", "[".repeat(40), "]".repeat(40)), "nested"),
        ("#".repeat(bounds::FILE_BYTES + 1), "larger than 1 MB"),
    ] {
        let message = refusal(&text, &[]);
        assert!(message.contains(reason), "{message}");
    }
}
