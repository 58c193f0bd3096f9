# Does the scenario match the live game?
# `observed` holds the game's own counts of requests, which are made up here.
# They show over twice the saves of this scenario, and as many reads.
platform: roblox
duration: 20m
users:
  shape: logs/evening-players.csv
  session: {exponential: 10m}
servers: {capacity: 30}
workloads:
  load: {per: user, when: join, call: GetAsync}
  autosave: {per: user, every: 2m, call: SetAsync}
observed: logs/evening-requests.csv
