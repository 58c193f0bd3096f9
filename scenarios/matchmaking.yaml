# Lobbies match players through a MemoryStore queue and announce each match. Which limit gives way first as the game grows?
name: Matchmaking
platform: roblox
duration: 20m
warmup: 2m

users: {concurrent: 2000, session: {lognormal: {median: 25m, p95: 90m}}}
places:
  lobby: {capacity: 40, share: 100%, stay: {exponential: 2m}, next: match}
  match: {capacity: 10, lifetime: 8m, next: lobby}

workloads:
  ticket:
    per: user
    in: lobby
    when: join
    call: MemoryStoreQueue.AddAsync
    store: Tickets
    size: 300B
    expires: 5m
    retry: &retry {attempts: 3, wait: 2s, jitter: full}
  # Each lobby reads a batch of tickets, and takes ten for a match if there are enough.
  read: {per: server, in: lobby, every: 5s, call: MemoryStoreQueue.ReadAsync, store: Tickets, keys: 30}
  start:
    per: server
    in: match
    when: start
    retry: *retry
    steps:
      - {call: MemoryStoreQueue.RemoveAsync, store: Tickets, keys: 10}
      - {call: MemoryStoreHashMap.SetAsync, store: Matches, key: "match_{server}", size: 2KB, expires: 15m}
      - {call: PublishAsync, key: match_started, size: 400B}
  subscribe: {per: server, when: start, call: SubscribeAsync, key: match_started, retry: *retry}

thresholds:
  - services.memory.drop_rate < 0.1%
  - services.messaging.drop_rate < 0.1%

plan: {maximize: users.concurrent, between: [500, 50000]}
