description: Gets device state from Pub/Sub, sends a command for every change, fetches event images, and never extends live views.
source: homebridge-google-nest-sdm 1.2.24 (github.com/potmat/homebridge-google-nest-sdm, commit f63ec2e)
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
  views: {default: 1/h, description: How often somebody opens the live view of a camera. The default is a guess.}
  watch: {default: {exponential: 3m}, description: How long a live view stays open. The default is a guess.}
  motion: {default: 2/h, description: "How often a camera reports motion, a person or a sound. The default is a guess."}
  images: {default: 100%, description: "The share of those events that have an image to fetch. Cameras from 2021 on have none."}
  records: {default: false, description: Whether HomeKit Secure Video records each event.}
  recording: {default: 30s, description: How long a recording lasts. The default is a guess.}
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}

workloads:
  sync: {per: home, at: 0s, call: devices.list}

  setpoint:
    per: thermostat
    rate: $adjustments
    count: $clicks
    gap: 500ms
    call: ThermostatTemperatureSetpoint.SetHeat

  image: {per: $camera, rate: $motion, chance: $images, call: CameraEventImage.GenerateImage}

  view:
    per: $camera
    rate: $views
    call: CameraLiveStream.GenerateWebRtcStream
    stream: {watch: $watch, stop: stop}

  # Each recording opens a stream of its own.
  record:
    per: $camera
    enabled: $records
    rate: $motion
    call: CameraLiveStream.GenerateWebRtcStream
    stream: {watch: $recording, stop: stop}

  stop: {per: $camera, call: CameraLiveStream.StopWebRtcStream}
