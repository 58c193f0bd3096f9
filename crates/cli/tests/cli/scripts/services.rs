//! What scripts meet: Roblox's API, and the engine's limits behind it.

use serde_json::json;

use super::{ONE_SERVER, completes, game, run};

const STORE: &str = "local service = game:GetService('DataStoreService') local store = service:GetDataStore('Data')\n";

#[test]
fn data_stores_keep_copies_by_roblox_s_rules() {
    completes(&game(ONE_SERVER, include_str!("../../fixtures/scripts/data_stores.luau")), "", 1);
}

#[test]
fn memory_stores_and_messaging_keep_their_rules() {
    let result = completes(&game(ONE_SERVER, include_str!("../../fixtures/scripts/memory_stores.luau")), "", 1);
    assert_eq!(result["calls"]["PublishAsync"]["requests"], 3);
}

#[test]
fn the_scheduler_instances_and_types_behave_as_on_roblox_and_the_rest_is_listed() {
    let result = completes(&game(ONE_SERVER, include_str!("../../fixtures/scripts/engine.luau")), "", 1);
    assert_eq!(result["game"]["inert"], json!(["HttpService.RequestAsync", "TweenInfo.new", "TweenService.Create"]));
}

#[test]
fn a_burst_meets_the_budget_and_the_queue_and_is_counted_by_line() {
    let script = "
        local dropped, answered = 0, 0
        for i = 1, 200 do task.spawn(function()
            local ok, problem = pcall(store.GetAsync, store, `item_{i}`)
            if not ok and problem:find('^301: GetAsync request dropped') then dropped += 1 end
            answered += 1
        end) end
        assert(service:GetRequestBudgetForRequestType(Enum.DataStoreRequestType.GetAsync) == 0)
        repeat task.wait() until answered == 200
        assert(dropped == 200 - 120 - 30) warn('done')";
    let result = completes(&game(ONE_SERVER, &format!("{STORE}{script}")), "", 1);
    let call = &result["game"]["calls"][0];
    assert_eq!(
        [&result["errors"]["301"], &call["dropped"], &call["line"]],
        [&json!(50), &json!(50), &json!("game.luau:5")]
    );
}

#[test]
fn scripts_and_workloads_share_a_budget() {
    let script =
        "task.wait(3) assert(service:GetRequestBudgetForRequestType('StandardRead') == 120 - 100 + 1) warn('done')";
    let workload = "workloads: {other: {per: server, at: 0s, count: 100, call: GetAsync, key: 'k{n}'}}\n";
    completes(&game(&format!("{ONE_SERVER}{workload}"), &format!("{STORE}{script}")), "", 1);
}

#[test]
fn a_script_can_set_its_server_s_rate_limit() {
    // The script starts 2 s ahead of the run, so it asks at 10 s: 120 at the start, and 10 a second.
    let script = "service:SetRateLimitForRequestType(Enum.DataStoreRequestType.StandardRead, 600, 0) task.wait(12)
        assert(service:GetRequestBudgetForRequestType('StandardRead') == 220)
        assert(service:GetRequestBudgetForRequestType('StandardWrite') == 130)
        assert(not pcall(service.SetRateLimitForRequestType, service, 'StandardRead', 10001, 0)) warn('done')";
    completes(&game(ONE_SERVER, &format!("{STORE}{script}")), "", 1);
}

#[test]
fn a_server_reads_its_own_copy_for_four_seconds() {
    let script = "
        local role = store:IncrementAsync('roles', 1)
        task.wait(1)
        if role == 1 then store:SetAsync('news', 'old') task.wait(10) store:SetAsync('news', 'new') else
            task.wait(9) assert(store:GetAsync('news') == 'old')
            task.wait(3) assert(store:GetAsync('news') == 'old')
            local options = Instance.new('DataStoreGetOptions') options.UseCache = false
            assert(store:GetAsync('news', options) == 'new')
        end warn('done')";
    assert_eq!(completes(&game(ONE_SERVER, &format!("{STORE}{script}")), "--set servers.count=2", 2)["cached"], 1);
}

#[test]
fn updates_at_one_instant_all_count_and_reads_and_writes_do_not() {
    let script = "
        for round = 1, 5 do
            task.delay(round * 15, store.UpdateAsync, store, 'safe', function(value) return (value or 0) + 1 end)
            task.delay(round * 15 + 7, function() store:SetAsync('racy', (store:GetAsync('racy') or 0) + 1) end)
        end
        task.wait(120) assert(store:GetAsync('safe') == 50 and store:GetAsync('racy') == 5) warn('done')";
    let result = completes(&game(ONE_SERVER, &format!("{STORE}{script}")), "--set servers.count=10", 10);
    // In each round, nine servers lose to the first, eight to the second, and so on.
    assert_eq!(result["conflicts"], 5 * 45);
}

#[test]
fn no_update_is_lost_whatever_the_latencies() {
    let script = "
        for _ = 1, 4 do task.spawn(function() for _ = 1, 5 do
            task.wait(math.random() * 8)
            store:UpdateAsync('n', function(value) return (value or 0) + 1 end)
        end end) end
        task.wait(150) assert(store:GetAsync('n') == 3 * 4 * 5) warn('done')";
    let scenario = ONE_SERVER.replace("latency: 100ms", "latency: {uniform: [0s, 600ms]}");
    assert!(
        completes(&game(&scenario, &format!("{STORE}{script}")), "--set servers.count=3", 3)["conflicts"].as_u64()
            > Some(0)
    );
}

#[test]
fn half_of_the_failed_writes_take_effect() {
    let script = "for _ = 1, 100 do task.wait(1) assert(not pcall(store.IncrementAsync, store, 'n')) end task.wait(30) warn(store:GetAsync('n') or 0)";
    let applied = |flags| {
        let ran =
            run(&format!("{ONE_SERVER}events: {{down: {{at: 0s, outage: 2m}}}}\n"), &format!("{STORE}{script}"), flags);
        ran.json()["game"]["warning_lines"][0]["message"].as_str().unwrap().parse::<u32>().unwrap()
    };
    assert!((35..=65).contains(&applied("")));
    assert_eq!([applied("--set assume.failed_writes=never"), applied("--set assume.failed_writes=always")], [0, 100]);
}

#[test]
fn a_server_ends_when_its_callbacks_return_or_after_thirty_seconds() {
    let writes = |seconds: u32| {
        let script = format!(
            "{STORE}game:BindToClose(function() task.wait(0.2) for _ = 1, {seconds} do task.spawn(store.SetAsync, store, 'k', 1) task.wait(1) end end)"
        );
        run(&format!("{ONE_SERVER}events: {{update: {{at: 1m, restart: 100%}}}}\n"), &script, "").json()["ok"].clone()
    };
    assert_eq!([writes(5), writes(100)], [5, 30]);
}

#[test]
fn players_present_at_the_start_have_joined_uncounted() {
    let script = "game.Players.PlayerAdded:Connect(function(player) store:GetAsync(player.UserId) end)
        game.Players.PlayerRemoving:Connect(function() warn('left') end)";
    let scenario = ONE_SERVER.replace("servers: {count: 1}", "users: {concurrent: 30}\nservers: {capacity: 10}");
    let result = run(&scenario, &format!("{STORE}{script}"), "").json();
    assert_eq!([&result["requests"], &result["game"]["warnings"]], [0, 30]);
}

#[test]
fn a_teleport_carries_its_data_to_the_next_server() {
    let script = "game.Players.PlayerAdded:Connect(function(player)
        local data = player:GetJoinData().TeleportData
        if data then return warn(data.text) end
        local options = Instance.new('TeleportOptions') options:SetTeleportData({text = 'done'})
        game:GetService('TeleportService'):TeleportAsync(1, {player}, options) end)";
    let scenario = format!("{ONE_SERVER}users: {{concurrent: 3, shape: {{0s: 0%, 1s: 100%}}}}\n");
    completes(&game(&scenario, script), "", 3);
}

#[test]
fn a_child_is_found_by_its_present_name_and_in_its_present_parent() {
    let script =
        "local folder, first, second = Instance.new('Folder'), Instance.new('IntValue'), Instance.new('IntValue')
        first.Name, second.Name, first.Parent = 'Old', 'Coins', folder
        second.Parent = folder
        assert(folder.Coins == second and folder.Old == first and folder:Clone().Coins ~= second)
        first.Name = 'Coins'
        assert(folder.Coins == first and not pcall(function() return folder.Old end))
        first.Parent = nil
        assert(folder.Coins == second)
        folder:Destroy()
        assert(not pcall(function() return folder.Coins end)) warn('done')";
    completes(&game(ONE_SERVER, script), "", 1);
}

#[test]
fn a_list_of_records_comes_back_as_it_was_stored_whatever_their_keys() {
    let script = "local store = game:GetService('DataStoreService'):GetDataStore('Data')
        store:SetAsync('list', {{a = 1, b = {{c = 2}, {c = 3}}}, {a = 4, b = 5}, {d = 6}, 7, {a = 8, b = 9, e = 10}})
        local list = store:GetAsync('list')
        assert(#list == 5 and list[1].b[2].c == 3 and list[2].a == 4 and list[2].b == 5 and list[4] == 7)
        assert(list[3].d == 6 and not list[3].a and not list[3].b and list[5].b == 9 and list[5].e == 10) warn('done')";
    completes(&game(ONE_SERVER, script), "", 1);
}
