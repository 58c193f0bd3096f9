//! Several services, pools, amounts, stored items, bans, retry quotas and cost.

use super::case::{Case, scenario};

fn game(yaml: &str) -> Case {
    scenario(yaml).set("platform=roblox").set("assume.failures=none")
}

/// M/M/c: ten workers, jobs of one second on average, and eight jobs a second.
#[test]
fn a_pool_agrees_with_erlang_c() {
    let (workers, load) = (10, 8.0_f64);
    let blocking =
        (1..=workers).fold(1.0, |blocking, servers| load * blocking / (f64::from(servers) + load * blocking));
    let waits = blocking / (1.0 - load / f64::from(workers) * (1.0 - blocking));
    let result = scenario(
        "
        duration: 40h
        warmup: 10m
        service: {latency: {exponential: 1s}}
        calls: {send: {}}
        pools: {backend: {workers: 10}}
        clients: {app: {}}
        workloads: {job: {per: app, rate: 8/s, call: send, pool: backend}}",
    )
    .run();
    result.near("pools.backend.queued", waits * result.get("actions"), 3);
    result.near("pools.backend.waiting.mean_wait", waits / (f64::from(workers) - load), 3);
    result.near("pools.backend.mean_use", load / f64::from(workers), 1);
}

fn jobs() -> Case {
    scenario(
        "
        duration: 1m
        service: {latency: 1s}
        calls: {send: {}}
        pools: {backend: {workers: 4, queue: 30}}
        clients: {app: {}}
        workloads:
          job: {per: app, at: 0s, count: 40, pool: backend, deadline: 12s, steps: [{call: send, wait: 1s}, {call: send}]}",
    )
}

/// A job takes 3 s, so four rounds of four fit in 12 s. Six jobs find the queue full, and no late job starts.
#[test]
fn a_worker_is_held_for_the_whole_action() {
    let result = jobs().run();
    result.is("completed", 16).is("lost", 24).is("requests", 32).is("pools.backend.dropped", 6);
    result.is("pools.backend.waiting.deepest", 30);
    assert_eq!(result.0["causes"]["pools.backend"]["past_deadline"], 18);
    assert_eq!(jobs().set("thresholds=[lost == 0]").run_failing().0["cause"], "pools.backend");
}

#[test]
fn a_higher_priority_goes_first() {
    let urgent = "workloads.urgent={per: app, at: 1s, call: send, pool: backend, priority: 1}";
    let jobs = jobs().set("pools.backend.queue=unlimited").set(urgent);
    // The first workers are free at 3 s.
    jobs.run().is("workloads.urgent.max", 3);
    jobs.set("workloads.urgent.priority=0").run().is("workloads.urgent.max", 12);
    jobs.set("workloads.urgent.pool=null").is_refused(&["`priority` has no effect"]);
    jobs.set("workloads.urgent.pool=backedn").is_refused(&["backend"]);
}

#[test]
fn a_pool_that_is_too_small_is_a_backlog_and_check_says_so() {
    let steady = jobs().set("pools.backend.queue=unlimited").set("thresholds=[lost == 0]");
    let steady = steady
        .set("workloads.job={per: app, every: 500ms, pool: backend, steps: [{call: send, wait: 1s}, {call: send}]}");
    assert_eq!(steady.run_failing().0["backlog"]["cause"], "pools.backend");
    // Two jobs a second of 3 s each need six workers.
    steady.check_failing().near("limits.0.demand", 6, 1).is("limits.0.allowance", 4);
}

#[test]
fn a_ban_refuses_everything_until_it_ends() {
    let bot = scenario(
        "
        duration: 100s
        calls: {invite: {charges: [edge.invites]}}
        limits: {edge: {invites: {algorithm: sliding_log, base: 5, period: 10s, ban: 45s}}}
        clients: {bot: {}}
        workloads: {lookup: {per: bot, every: 1s, phase: 0s, call: invite}}",
    );
    // Five pass from 0 s and from 50 s.
    bot.run().is("ok", 10).is("dropped", 90);
    // A short ban does not forgive the window.
    bot.set("limits.edge.invites.ban=1s").run().is("ok", 50);
}

#[test]
fn a_retry_quota_is_shared_by_a_callers_steps() {
    let tool = scenario(
        "
        duration: 1m
        service: {latency: 100ms}
        calls: {describe: {charges: [api.rate]}}
        limits: {api: {rate: {algorithm: fixed_window, base: 10, period: 1h}}}
        clients: {tool: {}}
        workloads:
          first: {per: tool, at: 1s, count: 50, call: describe, retry: &retry {attempts: 9, wait: 1s, quota: {retries: 30}}}
          second: {per: tool, at: 30s, count: 50, call: describe, retry: *retry}",
    );
    tool.run().is("workloads.first.requests", 50 + 30).is("workloads.second.requests", 50);
    tool.set("clients.tool.count=2").run().is("requests", 2 * (100 + 30));
}

fn chat() -> Case {
    scenario(
        "
        duration: 10m
        calls: {chat: {charges: [org.input]}}
        limits: {org: {input: {algorithm: fixed_window, base: 30000, period: 1m, unit: input_tokens}}}
        prices:
          input: {calls: [chat], unit: input_tokens, price: 3, per: 1000000}
          fee: {calls: [chat], price: 0.01}
        clients: {app: {}}
        workloads: {ask: {per: app, every: 1s, phase: 0s, call: chat, amounts: {input_tokens: 1000}}}",
    )
}

#[test]
fn amounts_are_counted_and_priced_in_their_own_unit() {
    let result = chat().run();
    result.is("ok", 300).is("calls.chat.amounts.input_tokens", 300_000).is("limits.org.input.peak.demand", 60_000);
    assert_eq!(result.0["limits"]["org"]["input"]["peak"]["unit"], "input_tokens");
    let total = 0.3 * 3.0 + 300.0 * 0.01;
    result.is("cost.total", total).is("cost.monthly", total * 6.0 * 24.0 * 30.0);
    chat().set("thresholds=[cost.monthly < 10000]").run_failing();
}

#[test]
fn an_amount_is_neither_left_out_nor_ignored() {
    chat().set("workloads.ask.amounts=null").is_refused(&["input_tokens", "gives none"]);
    chat().set("workloads.ask.amounts={input_token: 5}").is_refused(&["input_token`", "input_tokens"]);
}

#[test]
fn each_service_has_its_own_outage_and_its_own_bounds() {
    let both = game(
        "
        duration: 1m
        servers: {count: 1}
        events: {down: {at: 0s, outage: 1m}}
        workloads:
          report: {per: server, at: 1s, count: 600, call: HttpService.RequestAsync, key: a-key-that-is-longer-than-the-fifty-characters-of-a-data-store}
          read: {per: server, at: 1s, count: 5, call: GetAsync}",
    );
    both.run().is("services.http.ok", 500).is("services.http.dropped", 100).is("services.datastore.failed", 5);
    both.set("events.down.service=http").run().is("services.http.failed", 500).is("calls.GetAsync.ok", 5);
    both.set("events.down.service=htpp").is_refused(&["http"]);
}

#[test]
fn one_action_calls_two_platforms() {
    let sms = "calls: {text: {charges: [sms.rate]}}\nservice: {latency: 2s}\n\
               limits: {sms: {rate: {algorithm: fixed_window, base: 3, period: 1m}}}";
    let fleet = scenario(
        "
        platform: [nest-commercial, sms.yaml]
        duration: 1m
        service: {latency: 1s}
        homes: {flat: {count: 5, devices: {thermostat: 1}}}
        workloads: {event: {per: thermostat, at: 0s, steps: [{call: ThermostatMode.SetMode}, {call: text}]}}",
    );
    fleet.file("sms.yaml", sms).run().is("services.nest.ok", 5).is("services.sms.ok", 3).is("max", 3);
    let with_quota = fleet.file("sms.yaml", sms).set("limits.project.requests.base=2").run();
    with_quota.is("limits.project.requests.dropped", 3).is("limits.api.execute_command.offered", 2);
    fleet.file("sms.yaml", sms.replace("text:", "devices.list:")).is_refused(&["both have `calls.devices.list`"]);
}

/// 100 players have 64 + 120 KB.
fn memory() -> Case {
    game(
        "
        duration: 1m
        users: {concurrent: 100}
        servers: {count: 1}
        workloads:
          put: {per: server, every: 1s, phase: 0s, call: MemoryStoreHashMap.SetAsync, key: 'item_{n}', size: 20KB, expires: 1h}",
    )
}

#[test]
fn memory_is_held_until_it_expires_or_is_replaced_or_removed() {
    memory().run().is("ok", 9).is("errors.TotalMemoryOverLimit", 51);
    memory().set("workloads.put.expires=30s").run().is("ok", 18);
    memory().set("workloads.put.key=same").run().is("dropped", 0);
    let remove =
        "workloads.take={per: server, every: 1s, phase: 5s, call: MemoryStoreHashMap.RemoveAsync, key: 'item_{n}'}";
    memory().set(remove).run().is("dropped", 0);
    memory().set("workloads.put.expires=46d").is_refused(&["45d"]);
}

#[test]
fn the_memory_allowance_stays_at_the_peak_of_players() {
    let emptying = memory().set("users.shape={0s: 100%, 1s: 1%}");
    emptying.run().is("ok", 9);
    emptying.set("limits.memory.size.users_peak=null").run().is("ok", 3);
}

/// A server of 40 players may hold 20 + 320 subscriptions. It still has 40 when a restart leaves it only the 20.
#[test]
fn removing_an_item_is_no_demand_on_a_shrunken_allowance() {
    game(
        "
        duration: 2m
        users: {concurrent: 40, shape: {0s: 0%, 1s: 100%}}
        servers: {capacity: 40}
        events: {update: {at: 1m, restart: 100%}}
        workloads:
          listen: {per: user, when: join, delay: 10s, call: SubscribeAsync, key: 'inbox_{user}'}
          stop: {per: user, when: leave, call: Unsubscribe, key: 'inbox_{user}'}",
    )
    .run()
    .is("limits.messaging.subscriptions.peak.demand", 40)
    .is("limits.messaging.subscriptions.peak.allowance", 20 + 8 * 40);
}

/// 1 KB a minute fills 184 KB after about three hours, and settles at 60 KB if items live for an hour.
#[test]
fn memory_that_would_fill_after_the_run_fails_it() {
    let slow = memory().set("duration=30m").set("workloads.put.every=1m").set("workloads.put.size=1KB");
    let slow = slow.set("thresholds=[dropped == 0]");
    slow.run();
    let leak = slow.set("workloads.put.expires=null").run_failing();
    assert_eq!(leak.0["cause"], "memory.size");
    leak.near("thresholds.0.later.at", 184 * 60, 5);
    // A day's items for 50,000 players are too far ahead to simulate: 60,064 KB at 200 KB a minute.
    let large = slow.set("users.concurrent=50000").set("workloads.put.every=300ms").set("workloads.put.expires=1d");
    let busy = "workloads.read={per: user, every: 1m, call: MemoryStoreHashMap.GetAsync}";
    large.set("duration=5m").set(busy).run_failing().near("thresholds.0.later.at", 60_064.0 / 200.0 * 60.0, 5);
}

#[test]
fn a_queue_is_paid_by_the_items_read_and_the_wait() {
    let read = "workloads.put={per: server, at: 0s, call: MemoryStoreQueue.ReadAsync, keys: 10, waiting: 30s}";
    memory().set(read).run().is("limits.memory.requests.peak.demand", 10 + 15);
}

/// 10 servers may receive 40 + 800 messages a minute on a topic.
#[test]
fn a_message_counts_once_for_each_subscriber() {
    let news = game(
        "
        duration: 1m
        servers: {count: 10}
        workloads: {news: {per: server, at: 0s, count: 10, call: PublishAsync, key: news}}",
    );
    news.run().is("ok", 84).is("limits.messaging.topic.dropped", 16);
    news.set("assume.message_copies=once").run().is("ok", 100);
    news.set("workloads.news.subscribers=2").run().is("ok", 100);
    let steady = news.set("workloads.news={per: server, every: 10s, call: PublishAsync, key: news}");
    steady
        .set("servers.count=500")
        .check_failing()
        .is("limits.0.demand", 500 * 6 * 500)
        .is("limits.0.allowance", 40 + 80 * 500);
}

/// 100 players write 3,000 times a minute against 300 + 2,000. Each million more costs $0.80.
#[test]
fn extended_services_are_quoted_and_lift_a_limit_within_their_budget() {
    let saving = game(
        "
        duration: 22m
        warmup: 2m
        users: {concurrent: 100}
        servers: {capacity: 10}
        workloads: {save: {per: user, every: 2s, call: SetAsync, retry: {attempts: 2}}}
        thresholds: [dropped == 0]",
    );
    let monthly = 700.0 * 60.0 * 24.0 * 30.0 * 0.8e-6;
    saving.run_failing().near("cost.to_lift.StandardWrite", monthly, 1).is("cost.monthly", 0);
    saving.set("prices.StandardWrite.budget=30").run().near("cost.monthly", monthly, 1);
    let short = saving.set("prices.StandardWrite.budget=10").run_failing();
    short.is("dropped", 0).near("cost.items.StandardWrite.budget_lasts_days", 30.0 * 10.0 / monthly, 1);
    assert_eq!(short.0["cause"], "experience.StandardWrite");
}

/// A closing server has 30 s, so 43 of 60 saves of 0.7 s are sent.
#[test]
fn a_loop_follows_its_trigger_and_what_is_left_at_shutdown_is_lost() {
    let boards = game(
        "
        service: {latency: 700ms}
        duration: 3m
        users: {concurrent: 5}
        servers: {capacity: 20}
        workloads:
          boards: {per: server, when: close, loop: 60, call: SetAsync, key: 'board_{n}'}
        events: {stop: {at: 1m, restart: 100%}}",
    );
    boards.run().is("completed", 43).is("lost", 17);
    let first = "workloads.first={per: server, when: close, call: GetAsync, then: boards}";
    let follow_up = boards.set("workloads.boards.when=null").set(first).run();
    follow_up.is("workloads.boards.actions", 60).is("workloads.boards.lost", 18);
}
