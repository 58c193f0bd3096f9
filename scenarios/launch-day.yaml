# 50,000 players arrive in ten minutes. What is dropped, when, and by which limit?
name: Launch day
platform: roblox
duration: 45m
vars: {profile: 40KB}

users:
  concurrent: 50000
  shape: {0s: 2%, 5m: 2%, 15m: 100%, 30m: 100%, 45m: 75%}
  session: {lognormal: {median: 15m, p95: 50m}}
servers: {capacity: 40}

workloads:
  load:
    per: user
    when: join
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
  inventory: {per: user, when: join, count: 3, call: GetAsync, store: Items, key: "page_{n}", size: 8KB}
  autosave: {per: user, every: 2m, call: UpdateAsync, key: "player_{user}", size: $profile}
  final-save:
    per: user
    when: leave
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
  score: {per: user, when: join, count: 2, delay: {uniform: [0s, 5s]}, call: OrderedDataStore.SetAsync, store: Boards}
  leaderboard: {per: server, every: 1m, call: GetSortedAsync, store: Boards}

events:
  hotfix: {at: 26m, restart: 100%, over: 8m}

thresholds:
  - workloads.final-save.loss_rate < 0.01%
  - workloads.load.loss_rate < 1%
