# Which save library gets players into the game soonest, and loses least, on the same launch and the same restart?
name: Five libraries
platform: roblox
duration: 20m

users:
  concurrent: 5000
  shape: {0s: 0%, 3m: 100%}
  session: {lognormal: {median: 12m, p95: 45m}}
servers: {capacity: 40}

libraries:
  data: {use: ProfileStore, size: 40KB}

events:
  hotfix: {at: 12m, restart: 100%}

thresholds:
  - players.load_p99 < 10s
  - players.final_saves_lost == 0

sweep:
  libraries.data.use: [ProfileStore, ProfileService, DataStore2, Lapis, DocumentService]
