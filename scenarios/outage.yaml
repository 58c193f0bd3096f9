# The data stores fail for a minute. How many saves are lost after six attempts, with and without back-off?
name: Outage
platform: roblox
duration: 10m

users: {concurrent: 10000}
servers: {capacity: 40}

workloads:
  save:
    per: user
    every: 2m
    call: SetAsync
    size: 20KB
    retry: {attempts: 6, wait: 2s, factor: 3, max_wait: 1m, jitter: equal}

events:
  incident: {at: 3m, outage: 1m}

thresholds:
  - workloads.save.loss_rate < 0.1%

# A factor of 1 means no back-off.
sweep:
  workloads.save.retry.factor: [1, 1.5, 2, 3]
