# A utility asks 20,000 thermostats to ease off within five minutes, and texts each home. How many workers does the back end need?
name: Demand response
platform: [nest-commercial, platforms/sms.yaml]
duration: 30m

homes:
  flat: {count: 14000, devices: {thermostat: 1}}
  house: {count: 3000, users: 2, devices: {thermostat: 2}}

# The agreement's own figure belongs here. This one is made up.
limits:
  project:
    requests: {base: 12000}

pools:
  backend: {workers: 100, queue: 50000}

workloads:
  poll: {per: home, every: 15m, call: devices.list, pool: backend, deadline: 10m}
  ease-off:
    per: thermostat
    at: 10m
    pool: backend
    priority: 1
    deadline: 5m
    retry: {attempts: 4, wait: 2s, factor: 2, jitter: full}
    steps:
      - {call: ThermostatTemperatureSetpoint.SetCool}
      - {call: SendText}

thresholds:
  - workloads.ease-off.loss_rate < 0.1%

plan: {minimize: pools.backend.workers, between: [10, 400]}
