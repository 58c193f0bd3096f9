# Does this integration stay within its limits, and how often can it poll?
#   quotasim run       simulates the scenario as written
#   quotasim plan      finds the shortest interval at which the thresholds hold
#   quotasim sweep     runs every combination under `sweep`
# The figures are examples: replace them with your own. `quotasim limits @PLATFORM@` shows the platform's limits.
platform: @PLATFORM@
duration: 12h

homes:
  family:                   # a kind of home; there may be several
    count: 2
    users: 1
    devices: {thermostat: 2, camera: 1}           # also doorbell and display

projects:
  mine: {}                  # add a second project to see two products share one device

@INTEGRATION@
# Each workload says who runs it (`per`), what triggers it (`every`, `rate` or `at`) and what it calls.
workloads:
  poll:
    per: user
    every: 1m
    call: devices.list
  schedule:
    per: thermostat
    every: 30m
    call: ThermostatTemperatureSetpoint.SetHeat
    retry: {attempts: 3, wait: 20s, factor: 2}

# What a pass requires. If a threshold fails, `quotasim run` exits 99.
thresholds:
  - drop_rate < 0.1%

plan: {minimize: workloads.poll.every, between: [1s, 10m]}

sweep:
  workloads.poll.every: [5s, 10s, 15s, 30s, 1m]
