//! What the audit finds, and the cause that it gives.

use serde_json::{Value, json};

use super::{HASTY, PATIENT, game, run};

/// Twenty players hop every minute, 5 s on the way. A read takes 100 ms and a write 1 s.
const HOPS: &str = "\
platform: roblox
assume: {failures: none}
service: {read_latency: 100ms, write_latency: 1s}
duration: 5m 30s
users: {concurrent: 20, shape: {0s: 0%, 1s: 100%}}
places:
  a: {share: 100%, capacity: 5, stay: 1m, next: b}
  b: {capacity: 5, stay: 1m, next: a}
game: {project: game.luau, play: earn.luau}
audit:
  coins: {value: leaderstats.Coins}
thresholds: [audit.coins.rollbacks == 0]
";

fn with_event(event: &str) -> String {
    format!("{}events: {{it: {event}}}\n", HOPS.replace("5m 30s", "110s"))
}

fn findings(result: &Value) -> Vec<String> {
    let line =
        |of: &Value| format!("{} {} {} {}", of["count"], of["loss"], of["cause"], of["preventable"]).replace('"', "");
    result["audit"]["coins"]["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn calm_hops_are_each_checked_and_so_is_the_final_return() {
    let result = run(HOPS, HASTY, "").exits(0).json();
    assert_eq!([&result["audit"]["coins"]["checked"], &result["audit"]["coins"]["rollbacks"]], [20 * (5 + 1), 0]);
}

#[test]
fn a_load_that_overtakes_the_save_is_a_race_with_a_timeline() {
    let result = run(HOPS, HASTY, "--set hosting.rejoin=100ms").exits(99).json();
    assert_eq!(findings(&result), ["80 rollback race true", "20 wipe race true"]);
    let timeline = result["audit"]["coins"]["findings"][1]["timeline"].as_array().unwrap();
    let effect =
        |what: &str| timeline.iter().find(|moment| moment["what"] == what).unwrap()["took_effect"].as_f64().unwrap();
    // The write lands 0.5 s after the leave, and the read 0.1 + 0.05 s after it.
    assert!((effect("SetAsync: written") - effect("GetAsync: read") - 0.35).abs() < 1e-6);
    assert!(timeline.iter().any(|moment| moment["line"].as_str().unwrap().starts_with("game.luau:")));
}

#[test]
fn a_failed_load_that_is_taken_for_a_new_player_is_a_wipe() {
    let result = run(&with_event("{at: 63s, outage: 10s}"), HASTY, "").exits(99).json();
    assert_eq!((findings(&result), &result["cause"]), (vec!["20 wipe outage true".to_owned()], &json!("outage")));
    // Each had played from about a second after joining until its minute was over.
    assert!((19.0..20.0).contains(&result["audit"]["coins"]["play_minutes_lost"].as_f64().unwrap()));
}

#[test]
fn a_slow_load_is_no_wipe_however_long_it_is_retried() {
    for length in ["10s", "40s"] {
        let result = run(&with_event(&format!("{{at: 63s, outage: {length}}}")), PATIENT, "").exits(0).json();
        assert_eq!(result["audit"]["coins"]["checked"], 40);
    }
}

#[test]
fn no_code_can_prevent_the_loss_of_a_crash() {
    let result = run(&with_event("{at: 90s, crash: 100%}"), HASTY, "--set duration=2m").exits(99).json();
    assert_eq!(findings(&result), ["20 rollback crash false"]);
}

#[test]
fn a_failed_save_is_preventable_unless_the_outage_outlasts_the_server() {
    let found = |length| {
        findings(
            &run(
                &with_event(&format!("{{at: 59s, outage: {length}}}")),
                PATIENT,
                "--set assume.failed_writes=never --set duration=3m",
            )
            .json(),
        )
    };
    assert_eq!([found("4s"), found("40s")], [["20 wipe outage true"], ["20 wipe outage false"]]);
}

/// The servers close at 30 s and must end at 60 s. The outage ends at 59.5 s, too late for a write of 1 s to begin again.
#[test]
fn a_save_that_is_retried_to_the_deadline_is_not_blamed_for_an_outage_that_ends_just_before_it() {
    let scenario = with_event("{at: 30s, restart: 100%}, down: {at: 29s, outage: 30500ms}").replace("110s", "80s");
    let save = "pcall(store.SetAsync, store, player.UserId, player.leaderstats.Coins.Value)";
    let found = |tries: u32| {
        let retried = format!("for _ = 1, {tries} do if {save} then break end task.wait(3) end");
        let script = PATIENT.replace("task.wait(3)", "task.wait(30)").replace(save, &retried);
        findings(&run(&scenario, &script, "--set assume.failed_writes=never").json())
    };
    assert_eq!([found(100), found(3)], [["20 wipe outage false"], ["20 wipe outage true"]]);
}

#[test]
fn without_bind_to_close_the_last_save_of_each_server_is_cut_off() {
    let script = HASTY.replace("task.wait(3)", "");
    assert!(findings(&run(HOPS, &script, "").json()).iter().all(|finding| finding.ends_with("shutdown true")));
    assert!(run(HOPS, &script, "").exits(99).json()["audit"]["coins"]["rollbacks"].as_u64() >= Some(5 * 4));
}

#[test]
fn an_audit_that_checked_nobody_fails() {
    assert_eq!(run(HOPS, "print('This game keeps nothing.')", "").exits(99).json()["audit"]["coins"]["checked"], 0);
    game(HOPS, HASTY)
        .run("run scenario.yaml --no-report --set audit.coins.value=leaderstats.Coin")
        .exits(99)
        .prints("Players have `leaderstats.Coins`");
}

#[test]
fn a_value_may_grow_offline_if_the_audit_says_so() {
    let script = HASTY.replace("saved or 0", "saved and saved + 5 or 0");
    run(HOPS, &script, "").exits(99);
    run(HOPS, &script, "--set audit.coins.grows=true").exits(0);
}

#[test]
fn a_function_s_value_is_taken_before_a_closing_server_forgets_it() {
    let scenario = with_event("{at: 30s, restart: 100%}").replace(
        "leaderstats.Coins",
        "'function(player) return not _G.closed and {player.leaderstats.Coins.Value} or nil end'",
    );
    let script = HASTY.replace("task.wait(3)", "_G.closed = true task.wait(3)");
    // After the restart, after the hop a minute later, and at the end.
    assert_eq!(run(&scenario, &script, "").exits(0).json()["audit"]["coins"]["checked"], 3 * 20);
}

#[test]
fn a_lock_that_is_never_given_up_locks_players_out() {
    let script = "local store = game:GetService('DataStoreService'):GetDataStore('Data')
        game.Players.PlayerAdded:Connect(function(player)
            if store:UpdateAsync(player.UserId, function(old) return if old then nil else 'locked' end) then
                player:SetAttribute('Coins', 1) else player:Kick() end end)";
    let flags = "--set audit.coins.value=Coins --set game.play=null --set duration=2m";
    assert_eq!(findings(&run(HOPS, script, flags).json()), ["20 lockout lock true"]);
}

#[test]
fn a_transfer_that_is_saved_on_one_side_only_changes_a_conserved_total() {
    // The first player takes 10 from the second, and only the taker is saved before the crash.
    let play = "return function(player)
        local other = game.Players:GetPlayers()[2]
        if os.clock() > 320 or player == other then return end
        task.wait(5)
        other.leaderstats.Coins.Value -= 10 player.leaderstats.Coins.Value += 10
        game:GetService('DataStoreService'):GetDataStore('Data'):SetAsync(player.UserId, player.leaderstats.Coins.Value) end";
    let scratch = game(&with_event("{at: 30s, crash: 100%}"), HASTY);
    scratch.write("earn.luau", play);
    let result = scratch
        .run("run scenario.yaml --json --no-report --set users.concurrent=2 --set audit.coins.conserved=true")
        .json();
    assert_eq!(result["audit"]["coins"]["duplicated"], 10);
}

#[test]
fn a_receipt_is_granted_twice_unless_its_id_is_kept() {
    let shop = include_str!("../../fixtures/scripts/shop.luau");
    let scenario = HOPS
        .replace("play: earn.luau", "play: 'function(player, sim) task.wait(10) sim.purchase(player, 1) end'")
        .replace("value: leaderstats.Coins", "value: Gems, per_purchase: 100")
        .replace("rollbacks == 0", "receipts_granted_twice == 0, audit.coins.receipts_lost == 0");
    assert_eq!(run(&scenario, shop, "").exits(99).json()["cause"], "repeated_receipt");
    run(&scenario, &shop.replace("REMEMBERS = false", "REMEMBERS = true"), "").exits(0);
    assert_eq!(
        run(&scenario, &shop.replace("+= 100", "+= 0"), "--set duration=30s").json()["audit"]["coins"]["receipts_lost"],
        20
    );
}

#[test]
fn a_threshold_on_traffic_leaves_the_audit_as_it_is() {
    let audit = |thresholds| {
        run(&HOPS.replace("audit.coins.rollbacks == 0", thresholds), HASTY, "").exits(0).json()["audit"].clone()
    };
    assert_eq!(audit("dropped == 0"), audit("audit.coins.wipes == 0"));
}

#[test]
fn the_retries_of_a_save_do_not_hide_a_load_that_failed_on_the_same_server() {
    // The load has one attempt and the save as many as it takes, and both are made on one line.
    let update = "local function update(player, value)
        return pcall(store.UpdateAsync, store, player.UserId, function(old) return value or old or 0 end) end\nlocal loaded";
    let script = HASTY
        .replace("local loaded", update)
        .replace("pcall(store.GetAsync, store, player.UserId)", "update(player)")
        .replace(
            "pcall(store.SetAsync, store, player.UserId, player.leaderstats.Coins.Value)",
            "local coins = player.leaderstats.Coins.Value while not update(player, coins) do task.wait(1) end",
        );
    let scenario = "
platform: roblox
assume: {failures: none, failed_writes: never}
duration: 110s
users: {concurrent: 5, shape: {0s: 0%, 1s: 100%}, session: 1m, come_back: {after: 2s}}
servers: {count: 1}
events: {down: {at: 59s, outage: 10s}}
game: {project: game.luau, play: earn.luau}
audit: {coins: {value: leaderstats.Coins}}
";
    let result = run(scenario, &script, "").json();
    assert_eq!(findings(&result), ["5 wipe outage true"]);
    assert_eq!(result["audit"]["coins"]["findings"][0]["failed_call"], "load");
}

#[test]
fn a_threshold_on_traffic_changes_nothing_that_the_audit_finds() {
    let with = |threshold: &str| {
        run(HOPS, HASTY, &format!("--set hosting.rejoin=100ms --set thresholds=[{threshold}]")).json()
    };
    let (alone, beside) = (with("audit.coins.wipes==0"), with("dropped==0"));
    assert_eq!((&alone["audit"], &alone["game"], &beside["passed"]), (&beside["audit"], &beside["game"], &json!(true)));
}
