description: A list every minute, merged setpoints, and every camera streamed all the time.
source: the source code of Scrypted's Google Device Access plugin, as read in 2026
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody turns the dial of a thermostat. A guess.}
  clicks: {default: 4, description: "The steps of one turn, half a second apart. A guess."}
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}

workloads:
  # At most this often.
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
