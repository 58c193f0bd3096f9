description: Every device polled at once every five minutes, and again after each command.
source: the source code of openHAB's Nest binding, as read in 2026
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody turns the dial of a thermostat. A guess.}
  clicks: {default: 4, description: "The steps of one turn, half a second apart. A guess."}
  poll: {default: 300s, description: The time between two polls.}

workloads:
  poll: {per: home, every: $poll, phase: 0s, each: device, call: devices.get}

  setpoint:
    per: thermostat
    rate: $adjustments
    count: $clicks
    gap: 500ms
    call: ThermostatTemperatureSetpoint.SetHeat
    then: refresh

  refresh: {per: thermostat, delay: 3s, call: devices.get}
