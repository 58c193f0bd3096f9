//! Logs, curves and exports as people have them.

use super::case::{Case, roblox, scenario};
use crate::support::Scratch;

fn api(limit: &str, rest: &str) -> String {
    format!("calls: {{get: {{charges: [api.rate]}}}}\nlimits: {{api: {{rate: {{period: 1m, {limit}}}}}}}\n{rest}")
}

const BYTES: &str = "algorithm: sliding_log, base: 4MB, unit: bytes";

fn with_log(limit: &str, rest: &str, log: &str) -> Case {
    scenario(&api(limit, &format!("replay: {{file: calls.csv}}\n{rest}"))).file("calls.csv", log)
}

#[test]
fn an_access_log_is_limited_by_address_and_routed_by_pattern() {
    let line = |second: u32| {
        let (address, path) = (1 + second % 2, if second < 6 { "/logo.png" } else { "/v1.2/items/7?a=b" });
        format!(
            "192.0.2.{address} - - [13/Nov/2026:10:30:{second:02} +0000] \"POST {path} HTTP/1.1\" 200 9 \"-\" \"-\"\n"
        )
    };
    let log: String = (0..30).map(line).collect();
    let case = |replay: &str| {
        scenario(&api("algorithm: sliding_log, base: 10, by: [client]", replay)).file("access.log", &log)
    };
    case("replay: access.log").run().is("requests", 30).is("dropped", 10).is("duration", 60);
    let routes = "replay: {file: access.log, routes: {'POST /v1.2/items/{id}': get, '*': skip}}";
    case(routes).run().is("requests", 24).is("dropped", 4);
    case("replay: {file: access.log, routes: {'/*': got}}").is_refused(&["did you mean `get`"]);
    case("replay: {file: access.log, columns: {referer: client}}").is_refused(&["`client: referer`"]);
}

#[test]
fn a_count_of_calls_is_spread_over_its_minute() {
    let limit = "algorithm: fixed_window, base: 1000";
    let result = with_log(limit, "", "time,call,count\n0,get,500\n60,get,1500\n120,get,700\n").run();
    result.is("requests", 2700).is("dropped", 500).is("duration", 180);
    let single = || with_log(limit, "", "time,count\n0,3000\n");
    single().is_refused(&["interval: 1m"]);
    single().set("replay.interval=2m").run().is("dropped", 1000);
    single().set("replay.columns.count=none").run().is("requests", 1);
}

#[test]
fn the_size_in_a_row_of_several_calls_must_be_explained() {
    let case = || with_log(BYTES, "", "time,count,size\n0,4,2MB\n60,1,1KB\n");
    case().is_refused(&["totals: true"]);
    case().set("replay.totals=true").run().is("dropped", 0);
    case().set("replay.totals=false").run().is("dropped", 2);
}

#[test]
fn a_limit_on_bytes_does_not_pass_on_sizes_that_nobody_gave() {
    let case = || with_log(BYTES, "", "time,request_id,payload_kb\n0,1,1500\n1,2,1500\n2,3,1500\n");
    case().is_refused(&["column `payload_kb` may hold", "columns: {size: payload_kb}"]);
    case().set("replay.columns.size=payload_kb").run().is("dropped", 1);
    case().set("replay.size=3MB").run().is("dropped", 2);

    let scratch = Scratch::with(&api(BYTES, "replay: calls.csv\nthresholds: dropped == 0"));
    scratch.write("calls.csv", "time,latency\n0,12\n");
    let ran = scratch.run("run scenario.yaml --no-report").exits(0);
    let verdict = ran.stdout.lines().find(|line| line.contains("threshold holds")).unwrap();
    assert!(verdict.contains("`api.rate` was not tested"), "{}", ran.stdout);
}

#[test]
fn amounts_come_from_columns_or_else_from_the_scenario() {
    let line = |second| format!("{{\"ts\": {second}, \"usage\": {{\"input\": 4000, \"output\": 1000}}}}\n");
    let log: String = (0..10).map(line).collect();
    let limit = "algorithm: sliding_log, base: 25000, unit: tokens";
    let case =
        |rest: &str| scenario(&api(limit, &format!("replay: {{file: chat.jsonl, {rest}}}"))).file("chat.jsonl", &log);
    case("").is_refused(&["`usage.input` or `usage.output`", "columns: {tokens: usage.input}"]);
    case("columns: {tokens: usage.input}").run().is("dropped", 4);
    case("columns: {tokens: [usage.input, usage.output]}").run().is("dropped", 5);
    case("amounts: {tokens: 12000}").run().is("dropped", 8);
    // 30,000 tokens in three calls, of which two fit.
    with_log(limit, "", "time,count,Tokens\n0,3,30000\n60,0,0\n").set("replay.totals=true").run().is("dropped", 1);
}

#[test]
fn thresholds_are_not_judged_on_a_part_of_a_log() {
    let case = |rest| with_log("algorithm: sliding_log, base: 1", rest, "time\n0\n70\n71\n");
    case("duration: 1m\nthresholds: dropped == 0").is_refused(&["leave `duration` out"]);
    case("").run().is("dropped", 1).is("duration", 120);
    case("").set("replay.speed=0.5").run().is("duration", 180);
}

#[test]
fn a_log_brings_its_servers_if_the_scenario_has_none() {
    let log: String = (0..100).map(|server| format!("{server},SetAsync,job-{server}\n")).collect();
    let case = |people: &str| {
        roblox(&format!("replay: calls.csv\n{people}")).file("calls.csv", format!("time,call,server\n{log}"))
    };
    case("").run().is("requests", 100).is("servers.peak", 100);
    case("users: {concurrent: 2000}\nservers: {capacity: 7}").run().is("requests", 100);
}

#[test]
fn robloxs_own_names_of_errors_are_outcomes() {
    let outcomes =
        ["GetAsyncThrottle", "TransformThrottle", "IncreAsyncThrottle", "KeyNotFound", "RequestRejected", "503"];
    let log: String = outcomes.iter().map(|outcome| format!("0,GetAsync,a,{outcome}\n")).collect();
    let result = roblox("replay: calls.csv").file("calls.csv", format!("time,call,server,error\n{log}")).run();
    result.is("replay.refusals_missed", 3).is("replay.agreed", 3);
}

#[test]
fn fixed_windows_reset_on_the_real_clock() {
    // One call at 10:30:40, and 15 within the minute from 10:31.
    let log: String = (0..15).map(|call| format!("2026-11-13T10:31:{}Z\n", 25 + 2 * call)).collect();
    let log = format!("time\n2026-11-13T10:30:40Z\n{log}");
    let case = || with_log("algorithm: fixed_window, base: 10", "", &log);
    case().run().is("dropped", 5).is("limits.api.rate.peak.demand", 15).is("limits.api.rate.peak.at", 20);
    // Midnight in UTC comes between the second call and the third.
    let log = "time\n2026-11-13T18:00-05:00\n2026-11-13T18:59-05:00\n2026-11-13T19:00-05:00\n";
    with_log("algorithm: fixed_window, base: 2", "", log).set("limits.api.rate.period=1d").run().is("dropped", 0);
}

const CURVE: &str = "time,eu,us\n2026-11-13T20:00Z,0,1\n2026-11-13T21:00Z,600,2\n2026-11-13T22:00Z,0,3\n";

#[test]
fn a_curve_starts_where_the_scenario_or_its_log_says() {
    let case = |rest: &str| {
        let text = api(
            "algorithm: sliding_log, base: 9",
            &format!("users: {{shape: {{file: users.csv, column: eu}}}}\n{rest}"),
        );
        scenario(&text).file("users.csv", CURVE).file("calls.csv", "time\n2026-11-13T21:45Z\n")
    };
    let joins = "duration: 1m\nworkloads: {load: {per: user, when: join, call: get}}";
    case(joins).set("users.shape.start=21:30").run().is("users.peak", 300);
    case(joins).set("users.shape.start=2026-11-14").is_refused(&["lasts 2h from 2026-11-13 20:00:00 UTC"]);
    case("replay: calls.csv").run().is("users.peak", 150);
}

/// 100 users save once a minute and never read. Live, they save three times a minute, and 10% of that is throttled.
fn live_game() -> Case {
    let series = |operation: &str, kind: &str, status: &str, value: u32| {
        let labels = [("DataStoreOperation", operation), ("DataStoreTypeV2", kind), ("DataStoreStatus", status)];
        let point = |minute| serde_json::json!({"time": format!("2026-11-13T21:{minute:02}:00Z"), "value": if minute < 10 { 7 } else { value }});
        let breakdowns = labels.map(|(dimension, value)| serde_json::json!({"dimension": dimension, "value": value}));
        serde_json::json!({"breakdowns": breakdowns, "dataPoints": (0..60).map(point).collect::<Vec<_>>()})
    };
    let values = [
        series("SetAsync", "Standard", "200 OK", 270),
        series("SetAsync", "Standard", "KeyThrottled", 30),
        series("SetAsync", "Ordered", "200 OK", 50),
        series("GetAsync", "Standard", "200 OK", 40),
    ];
    roblox(
        "duration: 10m\nwarmup: 90s\nusers: {shape: {file: users.csv, start: '21:10'}}\nservers: {count: 5}\nobserved: live.json\n\
        workloads: {save: {per: user, every: 1m, call: SetAsync}, rank: {per: user, every: 2m, call: OrderedDataStore.SetAsync}}",
    )
    .file("users.csv", "time,users\n2026-11-13T21:00Z,100\n2026-11-13T22:00Z,100\n")
    .file("live.json", serde_json::json!({"response": {"values": values}}).to_string())
}

#[test]
fn a_live_export_names_the_scale_by_which_each_call_is_off() {
    let result = live_game().run();
    result.is("observed.from", 120).is("observed.minutes", 8);
    result.is("observed.calls.SetAsync.live.requests", 2400).is("observed.calls.SetAsync.live.dropped", 240);
    result.is("observed.calls.SetAsync.simulated.requests", 800).is("observed.calls.SetAsync.scale", 3);
    result.is("observed.calls.GetAsync.simulated.requests", 0);

    let hub = "Breakdown,Date,Request count\nTotal,2026-11-13T21:15Z,9\nSetAsync,2026-11-13T21:15Z,50\n";
    live_game().file("live.json", hub).run().is("observed.minutes", 1).is("observed.calls.SetAsync.scale", 0.5);
    live_game().file("live.json", hub.replace("21:15", "20:15")).is_refused(&["the run starts at 2026-11-13 21:10"]);
    let by_hour = format!("{hub}SetAsync,2026-11-13T22:15Z,50\n");
    live_game().file("live.json", by_hour).is_refused(&["OneMinute"]);
}

#[test]
fn a_report_shows_the_real_times_and_the_live_requests() {
    let rest = "duration: 3h\nusers: {shape: users.csv}\nobserved: live.csv\nworkloads: {poll: {per: user, every: 1m, call: get}}";
    let scratch = Scratch::with(&api("algorithm: sliding_log, base: 900", rest));
    scratch.write("users.csv", "time,users\n2026-11-13T22:10+01:00,100\n");
    scratch.write("live.csv", "time,operation,requests\n2026-11-13T22:00Z,get,500\n2026-11-13T22:01Z,put,5\n");
    let ran = scratch.run("run scenario.yaml --out out").exits(0);
    for words in ["over 2 minutes", "live `get` is 2.5 times the run's", "no call named `put`"] {
        assert!(ran.stdout.contains(words), "{}", ran.stdout);
    }
    let page = scratch.read("out/report.html");
    for label in ["from 2026-11-13 22:10:00 UTC+01:00", "22:30", "14 Nov", "get: live is 2.5 times the run"] {
        assert!(page.contains(label), "{label}");
    }
}
