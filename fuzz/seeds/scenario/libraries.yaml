platform: roblox
duration: 5m
vars: {profile: 20KB}
users: {concurrent: 20, session: 1m, shape: {0s: 50%, 2m: 100%}}
servers: {capacity: 5}
libraries: {saves: {use: ProfileStore, size: $profile}}
workloads:
  "*": {deadline: 1m}
  saves/autosave: {every: 20s, first: {uniform: [0%, 150%]}}
  buy: {per: user, rate: 2/min, call: saves/save, retry: {attempts: 2}}
thresholds: [workloads.buy.p99 < 5s, errors.304 == 0, limits.key.write.dropped == 0]
sweep: {workloads.*.size: [1KB, $profile * 2], servers.capacity: {from: 2, to: 4, step: 1}}
plan: {maximize: users.concurrent, between: [1, 50]}
