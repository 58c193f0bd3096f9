# A utility turns down the thermostats of 50,000 homes at once. Which homes miss the command, and does a later retry help?
name: Commercial fleet
platform: nest-commercial
duration: 20m

homes:
  flat: {count: 35000, users: 1, devices: {thermostat: 1}}
  house: {count: 13000, users: 2, devices: {thermostat: 2}}
  mansion: {count: 2000, users: 3, devices: {thermostat: 5}}

workloads:
  poll: {per: home, every: 5m, call: devices.list}
  set-back:
    per: thermostat
    at: 10m
    retry: {attempts: 1, until_room: true}
    steps:
      - {call: ThermostatEco.SetMode}
      - {call: ThermostatMode.SetMode}
      - {call: ThermostatTemperatureSetpoint.SetCool}

thresholds:
  - workloads.set-back.lost == 0

sweep:
  workloads.set-back.retry.attempts: [1, 2]
