# How often can we save, and with how many players, before the errors 301 to 306 appear?
name: Save interval
platform: roblox
duration: 5m
vars: {interval: 30s}

users: {concurrent: 1000, session: {exponential: 15m}}
# A fixed fleet, so that more users mean fuller servers.
servers: {count: 20}
# The game lowers its servers' budgets, to leave part of the experience's allowance for its jobs.
limits:
  server:
    StandardRead: {base: 60, per_user: 10}
    StandardWrite: {base: 60, per_user: 10}

workloads:
  profile: {per: user, every: $interval, call: UpdateAsync, size: 20KB}
  mailbox: {per: user, every: $interval, call: GetAsync, store: Mail, cache: false}
  play-time: {per: user, every: $interval, call: IncrementAsync, store: Stats}
  score: {per: user, every: $interval, call: OrderedDataStore.SetAsync, store: Board}
  leaderboard: {per: server, every: $interval, count: 4, call: GetSortedAsync, store: Board}

thresholds:
  - drop_rate < 0.1%

sweep:
  vars.interval: [5s, 7s, 10s, 15s, 20s, 30s]
  users.concurrent: [100, 200, 500, 1000]
