# Every server writes one key, so that there is something to plan, over a range of 1,000x, and to advise on.
platform: roblox
duration: 10m
users: {concurrent: 3000}
servers: {capacity: 20}
workloads:
  save: {per: user, every: 60s, call: SetAsync, size: 20KB}
  world: {per: server, every: 60s, call: SetAsync, key: world, size: 100KB}
thresholds:
  - dropped == 0
plan: {maximize: users.concurrent, between: [100, 100000]}
storage: {new_users: 10000/d, size: 1.2MB}
