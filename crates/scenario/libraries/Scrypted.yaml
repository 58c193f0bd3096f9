description: Lists the devices every minute, merges quick temperature changes, and streams every camera all the time.
source: the source code of Scrypted's Google Device Access plugin, as read in 2026
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}

workloads:
  # Scrypted lists the devices at most this often.
  sync: {per: home, every: 60s, phase: 0s, call: devices.list}

  setpoint:
    per: thermostat
    rate: $adjustments
    count: $clicks
    gap: 500ms
    merge: {gaps: [12s]}
    call: ThermostatTemperatureSetpoint.SetHeat

  prebuffer:
    per: $camera
    at: 0s
    call: CameraLiveStream.GenerateWebRtcStream
    retry: {attempts: unlimited, wait: 5s}
    stream: {extend: {with: extend, every: {uniform: [210s, 240s]}}, reopen: 5s}

  extend: {per: $camera, call: CameraLiveStream.ExtendWebRtcStream}
