# Every server's ordered queues are full all the time.
platform: roblox
duration: 10m
vars: {size: 10000}
users: {concurrent: $size}
servers: {capacity: 20}
workloads:
  score: {per: user, rate: 12/min, call: OrderedDataStore.SetAsync, store: Board}
  board: {per: user, rate: 4/min, call: GetSortedAsync, store: Board}
