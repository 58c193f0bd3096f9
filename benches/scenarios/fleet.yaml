# The model that ../peers runs on other engines: the same limits, traffic, latency and retries.
duration: 10m
users: {concurrent: 100000}
servers: {capacity: 50}
service:
  latency: {lognormal: {median: 80ms, p95: 182ms}}
  failure_rate: 1%
calls:
  get: {charges: [server.read, shared.read]}
  set: {charges: [server.write, shared.write]}
queues: {get: 30, set: 30}
limits:
  server:
    read: {algorithm: token_bucket, by: [server], base: 60, per_user: 40, period: 1m, cap: 3x, queue: get}
    write: {algorithm: token_bucket, by: [server], base: 60, per_user: 40, period: 1m, cap: 3x, queue: set}
  shared:
    read: {algorithm: token_bucket, base: 300, per_user: 40, period: 1m}
    write: {algorithm: token_bucket, base: 300, per_user: 20, period: 1m}
workloads:
  read: {per: user, rate: 3/min, call: get, retry: {attempts: 4, wait: 1s, factor: 2}}
  write: {per: user, every: 30s, call: set, retry: {attempts: 4, wait: 1s, factor: 2}}
