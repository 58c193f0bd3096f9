# A live stream sends 10,000 players to new servers, and each player reads four keys. How large may a server be?
name: Join storm
platform: roblox
duration: 3m

users:
  concurrent: 10000
  shape: {0s: 0%, 30s: 0%, 1m: 100%}
servers: {capacity: 50}

workloads:
  load:
    per: user
    when: join
    count: 4
    call: GetAsync
    key: "part_{n}"
    size: 10KB

thresholds:
  - errors.301 == 0

sweep:
  servers.capacity: {from: 20, to: 60, step: 5}
plan: {maximize: servers.capacity, between: [10, 100]}
