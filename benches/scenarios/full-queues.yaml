# Every server's ordered queues are full from the first minute on.
platform: roblox
duration: 10m
vars: {size: 3000}
users: {concurrent: $size}
servers: {capacity: 20}
workloads:
  score: {per: user, rate: 30/min, call: OrderedDataStore.SetAsync, store: Board}
  board: {per: user, rate: 10/min, call: GetSortedAsync, store: Board}
