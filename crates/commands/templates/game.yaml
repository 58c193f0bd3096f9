# What does this game drop, and how many players can it take?
#   quotasim run       simulates the scenario as written
#   quotasim plan      finds the most players at which the thresholds hold
#   quotasim sweep     runs every combination under `sweep`
# The figures are examples: replace them with your game's. `quotasim limits @PLATFORM@` shows the platform's limits.
platform: @PLATFORM@
duration: 30m

vars:
  profile: 20KB             # one player's saved data; used below as $profile

users:
  concurrent: 2000          # at the peak
  shape: {0s: 20%, 10m: 100%}                     # a share of that peak over time, or the path of a Creator Hub export
  session: {lognormal: {median: 12m, p95: 45m}}   # how long each player stays
servers:
  capacity: 30              # players on a server; servers open and close as they are needed

@SAVING@
  # Each server reads the same key. The limit on one key does not grow with the number of players.
  config:
    per: server
    every: 30s
    call: GetAsync
    key: config
    size: 50KB

# Remove the # from the next three lines to see what an update or an outage does.
# events:
#   update: {at: 15m, restart: 100%}
#   incident: {at: 20m, outage: 2m}

# What a pass requires. If a threshold fails, `quotasim run` exits 99.
thresholds:
  - drop_rate < 0.1%
  - worst_minute.drop_rate < 1%     # a good average can hide a bad minute

plan: {maximize: users.concurrent, between: [100, 100000]}

sweep:
  users.concurrent: [2000, 5000, 10000, 20000]
  workloads.config.every: [15s, 30s, 60s]
