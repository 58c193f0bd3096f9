description: State by Pub/Sub, a command for every change, and live views that are never extended.
source: the source code of homebridge-google-nest-sdm, as read in 2026
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody turns the dial of a thermostat. A guess.}
  clicks: {default: 4, description: "The steps of one turn, half a second apart. A guess."}
  views: {default: 1/h, description: How often somebody opens the live view of a camera. A guess.}
  watch: {default: {exponential: 3m}, description: How long they watch. A guess.}
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}

workloads:
  sync: {per: home, at: 0s, call: devices.list}

  setpoint:
    per: thermostat
    rate: $adjustments
    count: $clicks
    gap: 500ms
    call: ThermostatTemperatureSetpoint.SetHeat

  view:
    per: $camera
    rate: $views
    call: CameraLiveStream.GenerateWebRtcStream
    stream: {watch: $watch, stop: stop}

  stop: {per: $camera, call: CameraLiveStream.StopWebRtcStream}
