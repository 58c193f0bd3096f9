# Every server adds to one community goal twice a minute. Over how many keys must it be spread?
name: Hot key
platform: roblox
duration: 10m

users: {concurrent: 20000}
servers: {capacity: 20}

workloads:
  contribute:
    per: server
    every: 30s
    call: UpdateAsync
    key: "goal_{shard}"
    spread: 1
    size: 2KB
    retry: {attempts: 3, wait: 2s, factor: 2, jitter: full}

thresholds:
  - drop_rate < 0.1%
  - workloads.contribute.p99 < 3s

sweep:
  workloads.contribute.spread: [1, 2, 4, 8, 16, 32, 64]
plan: {minimize: workloads.contribute.spread, between: [1, 200]}
