# Does our traffic fit this API's limits, and how many workers can we run?
#   quotasim run       simulates the scenario as written
#   quotasim plan      finds the most workers at which the thresholds hold
#   quotasim sweep     runs every combination under `sweep`
# The API is an example: replace its calls and limits with the ones on your vendor's limits page.
duration: 2h

# Each call names the limits that charge it, as LEVEL.NAME.
calls:
  read: {charges: [client.burst, account.hourly]}
  write: {charges: [client.burst, account.hourly]}

# Levels are checked in this order. The algorithms are token_bucket, sliding_log, fixed_window, anchored_window and
# concurrency. `by` gives each client its own counter. Without `by`, all clients share one counter.
limits:
  client:
    burst: {algorithm: token_bucket, by: [client], base: 10, period: 1s, cap: 20}
  account:
    hourly: {algorithm: fixed_window, base: 50000, period: 1h, error: TooManyRequests}

service:
  latency: {lognormal: {median: 80ms, p95: 300ms}}

clients:
  worker: {count: 4}

# Each workload says who runs it (`per`), what triggers it (`every`, `rate`, `at` or `loop`) and what it calls.
workloads:
  lookup:
    per: worker
    rate: 1/s
    call: read
    retry: {attempts: 3, wait: 1s, factor: 2, jitter: full}
  sync:
    per: worker
    every: 1m
    count: 10
    call: write

# What a pass requires. If a threshold fails, `quotasim run` exits 99.
thresholds:
  - drop_rate < 0.1%

plan: {maximize: clients.worker.count, between: [1, 1000]}

sweep:
  clients.worker.count: {from: 4, to: 20, step: 4}
