//! Users, their sessions, and the servers that they fill.

use super::case::{Case, roblox};

fn comings_and_goings(users: &str) -> Case {
    roblox(&format!(
        "
        duration: 6m
        users: {users}
        servers: {{capacity: 40}}
        workloads:
          join: {{per: user, when: join, call: GetAsync}}
          leave: {{per: user, when: leave, call: SetAsync}}
          start: {{per: server, when: start, call: GetAsync}}
          close: {{per: server, when: close, call: SetAsync}}
        "
    ))
}

#[test]
fn a_run_starts_in_steady_state_for_any_length_of_session() {
    // Renewal theory: in steady state users leave at 1 / mean, from the first instant.
    for session in ["12m", "{exponential: 12m}", "{uniform: [4m, 20m]}"] {
        let result = comings_and_goings(&format!("{{concurrent: 20000, session: {session}}}")).run();
        result
            .near("workloads.leave.actions", 10_000, 3)
            .is("workloads.join.actions", result.get("workloads.leave.actions"));
        result.is("users.peak", 20_000).is("servers.peak", 500);
    }
}

#[test]
fn users_follow_the_shape_and_empty_servers_close() {
    let result = comings_and_goings("{concurrent: 1000, shape: {0s: 20%, 2m: 100%, 3m: 100%, 5m: 0%}}").run();
    result.is("workloads.join.actions", 800).is("workloads.leave.actions", 1000);
    result.is("workloads.start.actions", 20).is("workloads.close.actions", 25);
}

#[test]
fn a_join_storm_outruns_new_servers_unless_they_fill_slowly() {
    let storm = roblox(
        "
        duration: 1m
        users: {concurrent: 600, shape: {0s: 0%, 5s: 0%, 5001ms: 100%}}
        servers: {capacity: 60}
        workloads:
          load: {per: user, when: join, count: 3, call: GetAsync, key: 'part{n}'}
        ",
    );
    storm.run().is("servers.peak", 10).is("errors.301", 10 * (180 - 120 - 30));
    storm.set("assume.server_fill=gradual").run().is("dropped", 0).within("servers.peak", 11, 600);
}

#[test]
fn a_curve_gives_users_or_only_their_shape() {
    let export = "Platform,Date,Peak concurrent players\n\
        Total,2026-05-01T18:00:00.000Z,100\nTotal,2026-05-01T18:02:00.000Z,400.5\nTotal,2026-05-01T18:04:00.000Z,200\n\
        Phone,2026-05-01T18:00:00.000Z,60\nPhone,2026-05-01T18:02:00.000Z,240\nPhone,2026-05-01T18:04:00.000Z,120";
    let sheet = "\u{feff}May Day;\r\n;\r\nDate;Players\r\n01.05.2026 18:00;100\r\n01.05.2026 18:02;400,5\r\n01.05.2026 18:04;200\r\n";
    for curve in ["time,users\n0,100\n120,400.5\n240,200\n", export, sheet] {
        let case = comings_and_goings("{shape: curve.csv}").file("curve.csv", curve);
        case.run().is("users.peak", 400).is("workloads.join.actions", 300).is("workloads.leave.actions", 200);
        case.set("users.concurrent=8010").run().is("users.peak", 8010).within("workloads.join.actions", 6010, 6011);
    }
}

#[test]
fn small_private_servers_multiply_what_each_server_does() {
    // 40,000 users fill 1,000 servers of 40; with half of them in pairs there are 10,500. The key serves 25 MB a minute.
    let servers = 20_000.0 / 40.0 + 20_000.0 / 2.0;
    roblox(
        "
        duration: 5m
        users: {concurrent: 40000}
        places:
          open: {share: 50%, capacity: 40}
          pair: {share: 50%, capacity: 2}
        workloads:
          settings: {per: server, every: 1m, call: GetAsync, key: settings, size: 5KB}
        ",
    )
    .run()
    .near("servers.peak", servers, 2)
    .near("drop_rate", 1.0 - 25.0 * 1024.0 / 5.0 / servers, 2);
}

#[test]
fn groups_teams_and_whole_servers_act_as_described() {
    let case = roblox(
        "
        duration: 1m
        users:
          concurrent: 6000
          groups: {payer: 25%, free: 75%}
          teams: {clan: 20}
        servers: {capacity: 30}
        workloads:
          deposit: {per: user, at: 0s, call: SetAsync, key: 'clan{clan}', size: 256KB}
          buy: {per: user, only: payer, at: 1s, call: UpdateAsync}
          payout: {per: server, at: 2s, each: user, call: SetAsync, size: 3MB}
        ",
    );
    case.run()
        .is("workloads.deposit.ok", 6000 / 20 * 16)
        .near("workloads.buy.actions", 1500, 8)
        .is("workloads.payout.ok", 6000);
    case.set("users.concurrent=12000").run().is("workloads.deposit.drop_rate", 4.0 / 20.0);
}

#[test]
fn teams_fill_up_again_after_a_fall_in_users() {
    let game = "duration: 20m\nusers: {concurrent: 5000, shape: {0s: 100%, 1m: 10%}, session: 1m, teams: {guild: 50}}\n\
        calls: {put: {charges: [key.writes]}}\n\
        limits: {key: {writes: {algorithm: sliding_log, by: [key], base: 40, period: 1m}}}\n\
        workloads: {bank: {per: user, at: 19m, call: put, key: 'g{guild}'}}";
    super::case::scenario(game).run().is("dropped", 500 / 50 * (50 - 40));
}
