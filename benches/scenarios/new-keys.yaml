# A new key for every request, each of its own size.
platform: roblox
duration: 10m
vars: {size: 10000}
users: {concurrent: $size}
servers: {capacity: 30}
workloads:
  receipt: {per: user, rate: 4/min, call: SetAsync, key: "receipt_{user}_{n}", size: {lognormal: {median: 2KB, p95: 9KB}}}
  look-up: {per: user, rate: 4/min, call: GetAsync, key: "code_{n}"}
