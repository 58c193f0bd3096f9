# Players who come and go, saved through a library.
platform: roblox
duration: 1h
vars: {size: 100000}
users:
  concurrent: $size
  session: {lognormal: {median: 12m, p95: 45m}}
servers: {capacity: 40}
libraries:
  players: {use: ProfileStore, size: 20KB}
