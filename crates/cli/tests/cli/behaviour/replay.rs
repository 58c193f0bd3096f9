//! Logs of real calls.

use super::case::{Case, nest, roblox};

/// Two projects take turns on one thermostat, every 4 s. The log says that the sixth command passed.
fn evening() -> Case {
    let rows = (0..8).map(|row| {
        let (project, status) = (["north", "south"][row % 2], if row < 6 { 200 } else { 429 });
        format!("2026-02-01T19:00:{:02}Z,Fan.SetTimer,{project},kim,landing,thermostat,{status}\n", 20 + 4 * row)
    });
    let log = format!("time,call,project,user,device,device_type,status\n{}", rows.collect::<String>());
    nest("duration: 10m\nreplay: {file: calls.csv}").file("calls.csv", log)
}

#[test]
fn a_log_is_judged_by_the_platforms_limits_and_compared_with_what_happened() {
    let result = evening().run();
    result.is("ok", 5).is("limits.device.thermostat_minute.dropped", 3).is("projects.south.dropped", 2);
    result.is("replay.agreed", 7).is("replay.false_refusals", 1).is("replay.first_mismatch.line", 7);
}

#[test]
fn a_log_can_be_slowed_down_or_sped_up() {
    evening().set("replay.speed=0.25").run().is("ok", 8);
}

fn saves() -> Case {
    let rows: String =
        (0..200).map(|row| format!("5,SetAsync,{},k{row}\n", ["eu-1", "us-1"][usize::from(row >= 170)])).collect();
    roblox("duration: 1m\nservers: {count: 2}\nreplay: saves.csv")
        .file("saves.csv", format!("time,call,server,key\n{rows}"))
}

#[test]
fn a_log_runs_on_the_scenarios_servers_beside_its_workloads() {
    saves().run().is("workloads.replay.errors.302", 20);
    let feature = "workloads.feature={per: server, at: 500ms, count: 10, call: SetAsync}";
    saves().set(feature).run().is("workloads.feature.dropped", 10).is("workloads.feature.ok", 10);
}

#[test]
fn rows_that_could_not_be_replayed_are_refused() {
    saves().set("servers.count=1").is_refused(&["server"]);
    saves()
        .file("saves.csv", "time,call,server\n0,SetAsync,a\n1,SetAsnyc,a\n")
        .is_refused(&["saves.csv:3", "SetAsync"]);
    saves().file("saves.csv", "time,call,server\n0,SetAsync,a\n1,SetAsync,\n").is_refused(&["saves.csv:3", "server"]);
}

#[test]
fn a_key_in_another_scope_is_another_key() {
    let log = "time,server,call,scope,key,score\n0,a,GetAsync,,k,1\n1,a,GetAsync,eu,k,2\n2,a,GetAsync,global,k,3\n";
    roblox("duration: 1m\nservers: {count: 1}\nreplay: calls.csv").file("calls.csv", log).run().is("cached", 1);
}

#[test]
fn an_ambiguous_log_gets_a_warning() {
    let scratch = crate::support::Scratch::with(
        "duration: 1m\ncalls: {get: {charges: [a.r]}}\nreplay: calls.csv\n\
        limits: {a: {r: {algorithm: sliding_log, by: [user], base: 9, period: 1m}}}",
    );
    scratch.write("calls.csv", "time,client,call,store\n0,a,get,Players\n1,b,get,PLAYERS\n");
    let ran = scratch.run("run scenario.yaml --no-report").exits(0);
    ran.says("`PLAYERS` is nearly the same as `Players` on line 2").says("every client shares one counter");
}

#[test]
fn a_row_from_a_server_that_is_not_open_stops_the_run() {
    let scratch = crate::support::Scratch::with(
        "platform: roblox\nduration: 3m\nusers: {concurrent: 20, shape: {0s: 50%, 2m: 100%}}\n\
        servers: {capacity: 10}\nreplay: calls.csv",
    );
    // The eleventh user, and so the second server, comes at 12 s.
    let run_at = |second: u32| {
        scratch.write("calls.csv", format!("time,server,call\n0,a,SetAsync\n{second},b,SetAsync\n"));
        scratch.run("run scenario.yaml --no-report")
    };
    run_at(11).exits(1).says("line 3 of the log");
    run_at(12).exits(0);
}
