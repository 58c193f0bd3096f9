description: Polls all devices together every five minutes, and polls a device again after each command.
source: the source code of openHAB's Nest binding, as read in 2026
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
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
