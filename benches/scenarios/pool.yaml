# A fleet whose polls and commands all go through one pool of workers, with one command for every thermostat at once.
platform: nest-commercial
duration: 1h
vars: {size: 200000}
homes:
  family: {count: $size, users: 1, devices: {thermostat: 1}}
pools:
  backend: {workers: $size * 0.005}
workloads:
  poll: {per: home, every: 15m, call: devices.list, pool: backend, deadline: 10m}
  event:
    per: thermostat
    at: 20m
    pool: backend
    priority: 1
    retry: {attempts: 3, wait: 2s}
    steps: [{call: ThermostatMode.SetMode}, {call: ThermostatTemperatureSetpoint.SetCool}]
