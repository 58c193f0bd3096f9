# A job rewrites old profiles through Open Cloud while 500 people play. How fast may it go before their saves are refused?
name: Migration beside live players
platform: roblox
duration: 15m

users: {concurrent: 500, session: {exponential: 20m}}
servers: {capacity: 25}
clients:
  worker: {count: 64}
pacers:
  job: {rate: 12000/min, burst: 10}

workloads:
  autosave: {per: user, every: 30s, call: UpdateAsync, key: "player_{user}", size: 20KB}
  migrate:
    per: worker
    loop: forever
    from: 3m
    key: "old_{n}"
    size: 20KB
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
    steps:
      - {call: GetDataStoreEntry}
      - {call: UpdateDataStoreEntry, pace: job}

thresholds:
  - workloads.autosave.dropped == 0

sweep:
  pacers.job.rate: [6000/min, 8000/min, 9000/min, 10000/min, 12000/min]
plan: {maximize: pacers.job.rate, between: [100/min, 20000/min]}
