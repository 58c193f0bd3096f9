# Points that differ a hundredfold in cost, the most expensive last.
platform: roblox
duration: 10m
users: {concurrent: 500}
servers: {capacity: 30}
workloads:
  read: {per: user, rate: 4/min, call: GetAsync}
  save: {per: user, every: 30s, call: SetAsync}
sweep:
  users.concurrent: [500, 1000, 2000, 5000, 10000, 20000, 50000]
  servers.capacity: [10, 30, 100]
