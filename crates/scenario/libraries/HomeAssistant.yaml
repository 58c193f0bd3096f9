description: Gets device state from Pub/Sub, merges quick temperature changes, and extends live views.
source: the source code of Home Assistant's Nest integration, as read in 2026
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
  views: {default: 1/h, description: How often somebody opens the live view of a camera. The default is a guess.}
  watch: {default: {exponential: 3m}, description: How long a live view stays open. The default is a guess.}
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}

workloads:
  sync:
    per: home
    every: 12h
    phase: 0s
    steps:
      - {call: structures.list}
      - {call: devices.list}

  setpoint:
    per: thermostat
    rate: $adjustments
    count: $clicks
    gap: 500ms
    merge: {gaps: [3s, 10s, 20s], reset_after: 30s}
    call: ThermostatTemperatureSetpoint.SetHeat

  view:
    per: $camera
    rate: $views
    call: CameraLiveStream.GenerateWebRtcStream
    stream: {watch: $watch, extend: {with: extend, every: 270s}, stop: stop}

  # The first retry comes after the stream has expired.
  extend:
    per: $camera
    call: CameraLiveStream.ExtendWebRtcStream
    retry: {attempts: unlimited, wait: 90s, factor: 1.5, max_wait: 600s}

  stop: {per: $camera, call: CameraLiveStream.StopWebRtcStream}
