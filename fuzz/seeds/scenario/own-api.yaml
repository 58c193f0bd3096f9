duration: 30s
users: {concurrent: 4, session: 20s}
servers: {capacity: 3, fill_time: 2s}
clients: {job: {count: 1}}
service: {latency: 80ms, failure_rate: 5%}
queues: {main: 3}
calls:
  put: {charges: [host.budget, account.bytes]}
limits:
  host:
    budget: {algorithm: token_bucket, by: [server], base: 6, per_user: 4, period: 1m, start: 2, cap: 3x, queue: main}
  account:
    bytes: {algorithm: sliding_log, by: [key], unit: bytes, round: 1KB, base: 20KB, period: 10s, error: TooBig}
workloads:
  save: {per: user, every: 10s, call: put, size: 4KB, retry: {attempts: 4, wait: 1s, factor: 2, jitter: full}}
  poll: {per: server, rate: 6/min, count: 2, call: put, deadline: 5s}
  job: {per: job, loop: 5, call: put, key: "item_{n}", pace: {rate: 30/min, burst: 1}}
events:
  incident: {at: 10s, outage: 5s}
