# Our app stays within its own limits. Why does the thermostat refuse it when another product shares the home?
name: Two projects, one thermostat
platform: nest-sandbox
duration: 2h

homes:
  family: {count: 1, users: 1, devices: {thermostat: 1}}
projects:
  ours: {}
  theirs: {account: energy-company}

workloads:
  comfort: {project: ours, per: thermostat, rate: 30/h, call: ThermostatTemperatureSetpoint.SetHeat}
  load-shifting:
    project: theirs
    per: thermostat
    every: 3m
    steps:
      - {call: ThermostatEco.SetMode}
      - {call: ThermostatMode.SetMode}
      - {call: ThermostatTemperatureSetpoint.SetRange}
      - {call: Fan.SetTimer}
