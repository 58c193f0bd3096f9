# A small game with something to report, and a sweep of 10,000 points.
platform: roblox
duration: 10m
users: {concurrent: 200, session: {exponential: 10m}}
servers: {capacity: 20}
workloads:
  load: {per: user, when: join, call: UpdateAsync, size: 20KB, retry: {attempts: 4, wait: 1s, factor: 2}}
  save: {per: user, every: 60s, call: SetAsync, size: 20KB}
  world: {per: server, every: 60s, call: SetAsync, key: world, size: 10KB}
thresholds:
  - drop_rate < 0.1%
sweep:
  users.concurrent: {from: 104, to: 500, step: 4}
  workloads.save.every: {from: 21s, to: 120s, step: 1s}
