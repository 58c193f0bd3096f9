description: Gets device state from Pub/Sub, sends a command for every change, and never extends live views.
source: the source code of homebridge-google-nest-sdm, as read in 2026
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
  views: {default: 1/h, description: How often somebody opens the live view of a camera. The default is a guess.}
  watch: {default: {exponential: 3m}, description: How long a live view stays open. The default is a guess.}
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
