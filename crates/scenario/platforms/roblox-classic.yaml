description: Roblox data stores until mid-2023, with smaller server budgets, six seconds between a key's writes, and no experience limit.
extends: roblox

vars:
  date: 2023
  mock: github.com/buildthomas/MockDataStoreService

limits:
  server:
    "*": {closing_lift: 2.5, source: $mock, date: 2018, certainty: measured, note: null}
    StandardRead: &budget {per_user: 10, start: 100}
    StandardWrite: *budget
    OrderedRead: *budget
    OrderedWrite: {start: 50}
    OrderedList: {start: 10}
    # Removes pay the budget for writes.
    StandardRemove: null
    OrderedRemove: null
  experience: null
  memory: &later
    "*": {certainty: assumed, note: "This is the figure of 2026, which may have differed then."}
  messaging: *later
  http: *later
  key:
    cooldown:
      algorithm: sliding_log
      by: [server, key]
      period: 6s
      base: 1
      when_full: send_back
      error: KeyThrottled
      source: $mock
      date: 2018
      certainty: measured

calls:
  SetAsync: &write {charges: [server.StandardWrite, store.requests, key.write, key.cooldown]}
  IncrementAsync: *write
  RemoveAsync: *write
  UpdateAsync: {legs: {1: *write}}
  OrderedDataStore.SetAsync: &ordered_write {charges: [server.OrderedWrite, store.requests, key.write, key.cooldown]}
  OrderedDataStore.IncrementAsync: *ordered_write
  OrderedDataStore.RemoveAsync: *ordered_write
  OrderedDataStore.UpdateAsync: {legs: {1: *ordered_write}}

service: {cache: 5s} # As in MockDataStoreService. Roblox documented 4 s by August 2023.

setter: null
storage_limit: null
prices: null

assumptions:
  startup_burst: null
  experience_throttle: null
  experience_window: null
  user_count: null
  queues: {choices: {per_request_type: {set: {limits: {server: {StandardRemove: null, OrderedRemove: null}}}}}}
