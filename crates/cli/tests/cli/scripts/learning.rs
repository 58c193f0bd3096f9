//! From scripts to workloads.

use super::game;

const SCENARIO: &str = "\
platform: roblox
assume: {failures: none}
duration: 30m
users: {concurrent: 100, session: {exponential: 10m}}
servers: {capacity: 20}
game: {project: game.luau}
";

/// A load and a final save, an autosave loop for each server, a board, a message, and a random gift for each player.
const SCRIPT: &str = "
local service, messaging = game:GetService('DataStoreService'), game:GetService('MessagingService')
local store, board = service:GetDataStore('Players'), service:GetOrderedDataStore('Board')
local function save(player) store:SetAsync(`player_{player.UserId}`, string.rep('x', 1998)) end
game.Players.PlayerAdded:Connect(function(player)
    store:GetAsync(`player_{player.UserId}`)
    while task.wait(-120 * math.log(math.random())) and player.Parent do store:IncrementAsync(`gifts_{player.UserId}`) end
end)
game.Players.PlayerRemoving:Connect(save)
task.spawn(function() while task.wait(30) do board:GetSortedAsync(false, 10) messaging:PublishAsync('news', 1) end end)
while task.wait(60) do for _, player in game.Players:GetPlayers() do task.spawn(save, player) end end
";

#[test]
fn learned_workloads_make_each_call_as_often_at_five_times_the_players() {
    let scratch = game(SCENARIO, SCRIPT);
    scratch.run("learn scenario.yaml").exits(0);
    let learned = scratch.read("scenario-learned.yaml");
    for part in ["when: join", "when: leave", "each: user", "player_{user}", "size: 2000B"] {
        assert!(learned.contains(part), "{part} is not in:\n{learned}");
    }
    let calls = |file| {
        scratch.run(&format!("run {file} --json --no-report --set users.concurrent=500")).exits(0).json()["calls"]
            .clone()
    };
    let (scripts, workloads) = (calls("scenario.yaml"), calls("scenario-learned.yaml"));
    for call in ["GetAsync", "SetAsync", "IncrementAsync", "GetSortedAsync", "PublishAsync"] {
        let ratio = workloads[call]["requests"].as_f64().unwrap() / scripts[call]["requests"].as_f64().unwrap();
        assert!((0.9..1.1).contains(&ratio), "{call}: {ratio}\n{learned}");
    }
    scratch.run("learn scenario.yaml").exits(2).says("already exists");
}

#[test]
fn a_timer_that_starts_at_the_join_takes_nothing_from_the_load_on_its_line() {
    let script = "local store = game:GetService('DataStoreService'):GetDataStore('Data')
        game.Players.PlayerAdded:Connect(function(player)
            repeat task.spawn(store.SetAsync, store, player.UserId, 1) until not task.wait(60) or not player.Parent end)";
    let scratch = game(SCENARIO, script);
    scratch.run("learn scenario.yaml").exits(0);
    let learned = scratch.read("scenario-learned.yaml");
    assert!(learned.contains("when: join, call") && learned.contains("every: 60s, first: 60s"), "{learned}");
}

#[test]
fn check_finds_the_limit_that_scripts_exceed_at_any_scale() {
    let script = "local store = game:GetService('DataStoreService'):GetDataStore('Data')
        game.Players.PlayerAdded:Connect(function(player)
            while task.wait(2) and player.Parent do task.spawn(store.SetAsync, store, player.UserId, 1) end end)";
    let result = game(SCENARIO, script)
        .run("check scenario.yaml --json --no-report --set users.concurrent=1000000")
        .exits(99)
        .json();
    // Each player writes 30 times a minute, and adds 20 to the allowance.
    assert_eq!(result["limits"][0]["limit"], "experience.StandardWrite");
    assert!((result["limits"][0]["use"].as_f64().unwrap() - 1.5).abs() < 0.05);
}

#[test]
fn learned_workloads_count_the_play_that_a_crash_loses() {
    let script = "local stores = game:GetService('DataStoreService')
        local data, board = stores:GetDataStore('Data'), stores:GetOrderedDataStore('Board')
        game.Players.PlayerAdded:Connect(function(player)
            while task.wait(60) and player.Parent do task.spawn(data.SetAsync, data, player.UserId, 1) end end)
        game.Players.PlayerRemoving:Connect(function(player)
            data:SetAsync(player.UserId, 1) board:SetAsync(player.UserId, 1000) end)";
    let scratch = game(SCENARIO, script);
    scratch.run("learn scenario.yaml --set events.boom.at=5m --set events.boom.crash=100%").exits(0);
    let players = &scratch.run("run scenario-learned.yaml --json --no-report").exits(0).json()["players"];
    let [saves, minutes] = ["final_saves_lost", "play_minutes_lost"].map(|name| players[name].as_f64().unwrap());
    // Each player loses one save, and on average half of the autosave's minute.
    assert!((80.0..120.0).contains(&saves) && (0.35..0.65).contains(&(minutes / saves)), "{players}");
}

#[test]
fn each_occasion_has_its_own_retries_and_a_timer_is_no_retry() {
    let script = "local store = game:GetService('DataStoreService'):GetDataStore('Data')
        local function update(player, attempts, wait)
            for attempt = 1, attempts do
                if pcall(store.UpdateAsync, store, player.UserId, function() return 1 end) then return true end
                task.wait(wait(attempt))
            end
        end
        game.Players.PlayerAdded:Connect(function(player)
            if not update(player, 4, function(attempt) return 2 ^ attempt end) then return end
            while task.wait(40) and player.Parent do update(player, 1, function() return 0 end) end
        end)
        game.Players.PlayerRemoving:Connect(function(player)
            update(player, math.huge, function(attempt) return math.min(3 * attempt, 6) end)
        end)";
    let scratch = game(SCENARIO, script);
    scratch.run("learn scenario.yaml").exits(0);
    let learned = scratch.read("scenario-learned.yaml");
    // A wait ends on a frame, so it may be a sixtieth of a second longer.
    let waits = |name: &str| -> Vec<f64> {
        let line = learned.lines().find(|line| line.contains(name)).unwrap();
        let list = line.split_once("waits: [").map_or("", |(_, rest)| rest.split(']').next().unwrap());
        list.split_terminator("s").map(|wait| wait.trim_start_matches(", ").parse::<f64>().unwrap().floor()).collect()
    };
    assert_eq!(
        [waits("join_"), waits("timer_"), waits("leave_")],
        [vec![2.0, 4.0, 8.0], vec![], vec![3.0, 6.0]],
        "{learned}"
    );
    assert_eq!(["attempts: 4,", "attempts: unlimited"].map(|part| learned.matches(part).count()), [1, 1], "{learned}");
    scratch.run("run scenario-learned.yaml --no-report").exits(0);
}
