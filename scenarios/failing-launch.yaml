# We expect 6,000 players, and every server publishes the world's state. How many can we take, and what must change?
name: Failing launch
platform: roblox
duration: 10m

users:
  concurrent: 6000
  shape: {0s: 10%, 3m: 100%}
  session: {exponential: 20m}
servers: {capacity: 30}

workloads:
  load:
    per: user
    when: join
    call: UpdateAsync
    size: 30KB
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
  autosave: {per: user, every: 2m, call: UpdateAsync, size: 30KB}
  world: {per: server, every: 1m, call: SetAsync, key: world, size: 40KB}

storage: {new_users: 8000/day, size: 300KB, daily_growth: 12KB, compressed_to: 40%}

thresholds:
  - drop_rate < 0.1%
  - workloads.load.p99 < 5s

plan: {maximize: users.concurrent, between: [100, 100000]}
