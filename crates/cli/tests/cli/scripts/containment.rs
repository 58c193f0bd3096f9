//! Scripts repeat exactly, reach nothing outside the run, and cannot exhaust it.

use super::{ONE_SERVER, completes, game, run};

#[test]
fn a_script_that_cannot_start_is_bad_input_with_its_line() {
    run(ONE_SERVER, "\ngame:GetService('DataStoreServise')", "").exits(2).says("game.luau:2").says("`run`");
    run(ONE_SERVER, "\n\nlocal = 1", "").exits(2).says("game.luau:3");
}

#[test]
fn later_errors_are_counted_by_line() {
    let result = run(ONE_SERVER, "for i = 1, 3 do\ntask.delay(i, function() error({}) end)\nend", "").exits(0).json();
    assert_eq!(
        result["game"]["error_lines"],
        serde_json::json!([{"line": "game.luau:2", "message": "table", "count": 3}])
    );
}

#[test]
fn a_loop_without_a_yield_ends_the_run_even_in_pcall() {
    let script = "task.wait(5) while true do pcall(function()\nwhile true do string.rep('x', 1e5) end end) end";
    run(ONE_SERVER, script, "").exits(2).says("game.luau:2").says("without yielding");
}

#[test]
fn memory_that_only_grows_ends_the_run_and_garbage_does_not() {
    let script = "local kept = {} for i = 1, 80 do kept[i] = buffer.create(1e7) end warn('done')";
    run(ONE_SERVER, script, "").exits(2).says("too much memory");
    completes(&game(ONE_SERVER, &script.replace("kept[i]", "kept[1]")), "", 1);
}

#[test]
fn a_value_that_stands_for_more_than_memory_is_refused() {
    let script = "local value = {1} for _ = 1, 60 do value = {value, value} end
        local store = game:GetService('DataStoreService'):GetDataStore('Data')
        assert(select(2, pcall(store.SetAsync, store, 'k', value)):find('105')) warn('done')";
    completes(&game(ONE_SERVER, script), "", 1);
}

#[test]
fn scripts_have_no_files_and_no_real_clock() {
    let script = "assert(io == nil and dofile == nil and os.getenv == nil and not pcall(loadstring, 'return 1'))
        assert(not pcall(require, './scenario.yaml') and not pcall(require, 1234))
        local start = os.clock() for _ = 1, 1e5 do end assert(os.clock() == start) warn('done')";
    completes(&game(ONE_SERVER, script), "", 1);
}

#[test]
fn the_same_seed_gives_the_same_bytes_on_any_threads() {
    // The order of object keys, what a weak table has lost, addresses and random numbers all decide the requests.
    let script = "local store = game:GetService('DataStoreService'):GetDataStore('Data')
        local weak = setmetatable({}, {__mode = 'k'})
        while task.wait(1) do
            local keys, order = {}, 0
            for i = 1, 3000 do local key = {} keys[key], weak[key] = i, i end
            for _, i in keys do order = (order * 31 + i) % 1e9 end
            for _, i in weak do order += i end
            for _ = 1, (order + tonumber(tostring({}):sub(-5, -2), 16) + math.random(1e9)) % 7 do store:GetAsync(math.random(9)) end
        end";
    let scratch = game(&format!("{ONE_SERVER}replications: 3\n").replace("3m", "30s"), script);
    let output = |flags: &str| scratch.run(&format!("run scenario.yaml --json --no-report {flags}")).exits(0).stdout;
    assert_eq!(output("--threads 1"), output("--threads 3"));
    let requests = |seed: u32| {
        serde_json::from_slice::<serde_json::Value>(output(&format!("--seed {seed}")).as_ref()).unwrap()["requests"]
            .clone()
    };
    assert!((2..5).any(|seed| requests(seed) != requests(1)));
}
