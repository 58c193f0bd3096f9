//! `quotasim audit`.

use serde_json::Value;

use super::{HASTY, game};
use crate::support::{Scratch, repository};

fn failing(result: &Value) -> Vec<&str> {
    let loses =
        |condition: &&Value| condition["audit"].as_object().unwrap().values().any(|audit| audit["preventable"] != 0);
    result["conditions"]
        .as_array()
        .unwrap()
        .iter()
        .filter(loses)
        .map(|condition| condition["name"].as_str().unwrap())
        .collect()
}

#[test]
fn the_example_fails_where_loads_fail_and_passes_once_it_is_fixed() {
    let (scratch, place) =
        (Scratch::new(), std::fs::read_to_string(repository().join("scenarios/coin-game/CoinGame.rbxlx")).unwrap());
    scratch.write("game.rbxlx", &place);
    assert_eq!(
        failing(&scratch.run("audit game.rbxlx --json --no-report").exits(99).json()),
        ["throttling", "outage", "restart in an outage"]
    );
    scratch.write("game.rbxlx", place.replace("LOAD_ATTEMPTS = 3", "LOAD_ATTEMPTS = math.huge"));
    scratch
        .run("audit game.rbxlx")
        .exits(0)
        .prints("What no code could prevent")
        .prints("a server crash")
        .prints("rarer losses");
    scratch.run("run reports/game-audit/audit.yaml --no-report --set game.project=game.rbxlx").exits(0);
}

#[test]
fn a_score_that_is_never_saved_is_left_out_unless_it_is_named() {
    let script = format!(
        "{HASTY}\nPlayers.PlayerAdded:Connect(function(player)
        local time = Instance.new('IntValue') time.Name, time.Parent = 'Round', player:WaitForChild('leaderstats')
        while task.wait(1) do time.Value += 1 end end)"
    );
    let scratch = game("", &script);
    let result = scratch.run("audit game.luau --json --no-report --set users.concurrent=10").json();
    assert!(result["left_out"]["leaderstats.Round"] == "never_saved" && !failing(&result).contains(&"calm"));
    let result =
        scratch.run("audit game.luau --json --no-report --set users.concurrent=10 --value leaderstats.Round").json();
    assert!(failing(&result).contains(&"calm"));
}

#[test]
fn a_game_that_needs_a_play_script_gets_one_that_works() {
    let script = "local store, coins = game:GetService('DataStoreService'):GetDataStore('Data'), {}
        local remote = Instance.new('RemoteEvent') remote.Name, remote.Parent = 'Earn 1.0', game.ReplicatedStorage
        local function show(player, amount) coins[player] = amount player:SetAttribute('Coins', amount) end
        game.Players.PlayerAdded:Connect(function(player) show(player, store:GetAsync(player.UserId) or 0) end)
        game.Players.PlayerRemoving:Connect(function(player) store:SetAsync(player.UserId, coins[player]) end)
        remote.OnServerEvent:Connect(function(player) show(player, coins[player] + 1) end)
        game:BindToClose(function() task.wait(3) end)";
    let scratch = game("", script);
    scratch.run("audit game.luau").exits(99).prints("needs a `play` script").says("Wrote play.luau");
    let result = scratch.run("audit game.luau --play play.luau --json --no-report --set users.concurrent=10").json();
    assert!(failing(&result).contains(&"quick hops") && !failing(&result).contains(&"calm"));
}

#[test]
fn a_value_that_never_appears_is_named_as_the_reason() {
    let scratch = game("", HASTY);
    scratch.write("gems.luau", "return function(player) return player.Gems.Value end");
    scratch.run("audit game.luau --no-report --value gems.luau").exits(99).prints("Gems is not a valid member");
    assert!(!scratch.run("audit absent.rbxl").exits(2).says("cannot read absent.rbxl").stderr.contains("audit.yaml"));
}

#[test]
fn a_folder_that_cannot_take_the_report_is_refused_before_any_script_runs() {
    let scratch = game("", "error('the game has started')");
    scratch.write("taken", "");
    scratch.run("audit game.luau --out taken/report").exits(1).says("taken");
}
