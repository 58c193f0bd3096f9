description: Roblox data stores from mid-2023 until April 2026, with smaller server budgets, and no limit that servers share.
extends: roblox-2026-04

# The figures are from Roblox's page as of 2026-04-07.
limits:
  server:
    "*": {note: "The starting budget is as in MockDataStoreService. The maximum budget is assumed."}
    StandardRead: &budget {per_user: 10, start: 100}
    StandardWrite: *budget
    OrderedWrite: {start: 50}
    OrderedList: {start: 10}
    GetVersion: {algorithm: token_bucket, by: [server], period: 1m, base: 5, per_user: 2, start: 10, cap: 3x, queue: get, source: $page, date: $date, certainty: documented}
    # All reads share one budget, and removes pay the budget for writes.
    OrderedRead: null
    StandardRemove: null
    OrderedRemove: null
  experience:
    StandardRead: null
    StandardWrite: null
    StandardList: null
    StandardRemove: null
    OrderedRead: null
    OrderedWrite: null
    OrderedList: null
    OrderedRemove: null
  memory: &later
    "*": {certainty: assumed, note: "This is the figure of 2026, which may have differed then."}
  messaging: *later
  http: *later

calls:
  RemoveAsync: {charges: [server.StandardWrite, store.requests, key.write]}
  GetVersionAsync: &version {charges: [server.GetVersion, store.requests, key.read]}
  GetVersionAtTimeAsync: *version
  OrderedDataStore.GetAsync: &read {charges: [server.StandardRead, store.requests, key.read]}
  OrderedDataStore.UpdateAsync: {legs: {0: *read}}
  OrderedDataStore.RemoveAsync: {charges: [server.OrderedWrite, store.requests, key.write]}
  BatchGetAsync: null

setter: null
storage_limit: null
prices: null

assumptions:
  startup_burst: null
  experience_throttle: null
  user_count: null
  queues: {choices: {per_request_type: {set: {limits: {server: {StandardRemove: null, OrderedRemove: null}}}}}}
