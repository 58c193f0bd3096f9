//! Input that is loosely typed is read; input that is wrong is refused with its location and help.

use super::case::{Case, roblox, scenario};

fn saving(fields: &str) -> Case {
    roblox(&format!(
        "duration: 2m\nusers: {{concurrent: 20}}\nservers: {{capacity: 20}}\nworkloads:\n  save: {{per: user, {fields}}}"
    ))
}

fn plain() -> Case {
    saving("every: 20s, call: SetAsync")
}

#[test]
fn a_scenario_is_read_as_people_type_it() {
    let typed = "\u{feff}platform: ROBLOX\r\nname: 2026\r\nduration: 2 minutes\r\nusers:\r\n  concurrent: 2,000\r\n\
        servers: {capacity: 20}\r\nworkloads:\r\n  セーブ: {per: User, every: 20 sec, call: SETASYNC, size: 3 Kb}\r\n";
    scenario("").file("case.yaml", typed).run().is("users.peak", 2000).is("workloads.セーブ.requests", 12_000);
}

#[test]
fn a_typo_is_shown_with_its_line_and_the_nearest_name() {
    saving("every: 20s, call: SetAsync, sise: 2KB").is_refused(&["case.yaml:7", "sise", "size"]);
    saving("every: 20s, call: SetAsnyc").is_refused(&["case.yaml:7", "SetAsync"]);
    saving("every: 20, call: SetAsync").is_refused(&["case.yaml:7", "20s"]);
    plain().set("limits.experience.StandardWrote.base=1").is_refused(&["StandardWrote", "StandardWrite"]);
    plain().set("thresholds=[workloads.sav.lost == 0]").is_refused(&["sav"]);
    plain().set("assume.budget_cap=none").is_refused(&["three_minutes"]);
}

#[test]
fn what_would_stop_the_clock_is_refused() {
    saving("every: 0ms, call: SetAsync").is_refused(&["every"]);
    saving("every: 20s, call: SetAsync, retry: {attempts: unlimited}").is_refused(&["wait"]);
    saving("loop: forever, call: SetAsync").is_refused(&["wait"]);
}

#[test]
fn what_is_past_a_stated_limit_is_refused() {
    plain().set("users.concurrent=5000000000").is_refused(&["concurrent"]);
    let axes =
        "sweep={users.concurrent: {from: 1, to: 900000, step: 1}, servers.capacity: {from: 1, to: 700, step: 1}}";
    plain().set(axes).is_refused_by("sweep", &["points"]);
}

#[test]
fn what_roblox_would_never_take_is_refused_with_its_code() {
    plain().set("workloads.save.size=4194305").is_refused(&["105"]);
    plain().set(&format!("workloads.save.key={}", "k".repeat(51))).is_refused(&["102"]);
    saving("every: 20s, call: SetAsync, key: ''").is_refused(&["101"]);
    plain().set(&format!("workloads.save.store={}", "s".repeat(51))).is_refused(&["50"]);
    plain().set("limits.server.StandardRead.per_user=201").is_refused(&["200"]);
    plain().set("limits.server.StandardRead.base=10001").is_refused(&["10", "000"]);
}

#[test]
fn sizes_drawn_over_the_limit_fail_in_the_run() {
    let case = saving("at: 0s, call: SetAsync, size: {uniform: [1B, 5MB]}").set("users.concurrent=20000");
    case.run().near("errors.105", 4000, 5).is("dropped", 0);
}

#[test]
fn a_bad_row_of_a_curve_is_shown_with_its_file_and_line() {
    let case = plain().set("users.shape=evening.csv").file("evening.csv", "time,users\n0,5\n60,many\n120,lots\n");
    case.is_refused(&["evening.csv:3:4", "3 | 60,many\n  |    ^^^^\n", "evening.csv:4:5", "4 | 120,lots"]);
}

#[test]
fn a_bad_row_of_a_log_is_shown_as_it_is_written() {
    let log = "Calls\r\n\r\ntime;server;call\r\n0;eu;GetAsync\r\n1;eu;GetAsinc\r\n";
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(log.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let case = plain().set("replay=calls.csv").file("calls.csv", utf16);
    case.is_refused(&["calls.csv:5:6", "5 | 1;eu;GetAsinc\n  |      ^^^^^^^^\n", "did you mean `GetAsync`"]);
    plain().set("replay=.").is_refused(&["a folder, a pipe or a device"]);
}

#[test]
fn a_share_cannot_be_bounded_above_all() {
    plain().set("thresholds=[drop_rate < 200%]").is_refused(&["never above 100%"]);
    plain().set("thresholds=[drop_rate <= 100%, limits.key.write.peak_use < 200%]").run();
}

#[test]
fn a_plan_is_refused_for_a_peak_that_comes_after_the_run() {
    let late = plain().set("users.shape={0s: 10%, 20m: 100%}").set("thresholds=[dropped == 0]");
    late.set("plan={maximize: users.concurrent, between: [100, 200]}")
        .is_refused_by("plan", &["reaches only 19% of the shape's peak"]);
}
