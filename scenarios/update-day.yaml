# We publish an update with 30,000 players online. What does restarting every server lose, and does a rolling restart help?
name: Update day
platform: roblox
duration: 15m
vars: {profile: 30KB}

users: {concurrent: 30000, session: {lognormal: {median: 20m, p95: 1h}}}
servers: {capacity: 50}

workloads:
  load:
    per: user
    when: join
    role: load
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
    steps:
      - {call: UpdateAsync, size: $profile}
      - {call: GetAsync, store: Items, key: "{user}_{part}", count: 3}
  autosave: {per: user, every: 3m, after: load, role: save, call: UpdateAsync, size: $profile}
  final-save:
    per: user
    when: leave
    after: load
    role: final_save
    size: $profile
    retry: {attempts: 3, wait: 1s}
    steps:
      - {call: UpdateAsync}
      - {call: OrderedDataStore.SetAsync, store: Wins, size: 8B}
  # Each closing server adds its trades to one shared ledger.
  ledger: {per: server, when: close, call: UpdateAsync, key: ledger, size: 12KB, retry: {attempts: 3, wait: 1s}}

events:
  update: {at: 5m, restart: 100%}

thresholds:
  - players.final_saves_lost == 0
  - workloads.ledger.lost == 0

sweep:
  events.update.over: [0s, 1m, 5m]
