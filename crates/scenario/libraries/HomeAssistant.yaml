description: Gets device state from Pub/Sub, merges quick temperature changes, fetches event images, and extends live views.
source: Home Assistant's Nest integration (camera.py at commit 03c233b), with google-nest-sdm 9.2.1 (commit f039978)
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
  merge: {default: {gaps: [3s, 10s, 20s], reset_after: 30s}, description: How changes are merged. Give false for google-nest-sdm before 9.2.0.}
  views: {default: 1/h, description: How often somebody opens the live view of a camera. The default is a guess.}
  watch: {default: {exponential: 3m}, description: How long a live view stays open. The default is a guess.}
  motion: {default: 2/h, description: "How often a camera reports motion, a person or a sound. The default is a guess."}
  images: {default: 100%, description: "The share of those events that have an image to fetch. Cameras from 2021 on have none."}
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}
  webrtc: {default: true, description: Whether the cameras stream by WebRTC.}
  rtsp: {default: false, description: Whether they stream by RTSP.}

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
    merge: $merge
    call: ThermostatTemperatureSetpoint.SetHeat

  image: {per: $camera, rate: $motion, chance: $images, call: CameraEventImage.GenerateImage}

  view:
    per: $camera
    enabled: $webrtc
    rate: $views
    call: CameraLiveStream.GenerateWebRtcStream
    stream: {watch: $watch, extend: {with: extend, every: 270s}, stop: stop}

  # The first retry comes after the stream has expired.
  extend:
    per: $camera
    enabled: $webrtc
    call: CameraLiveStream.ExtendWebRtcStream
    retry: {attempts: unlimited, wait: 90s, factor: 1.5, max_wait: 600s}

  stop: {per: $camera, enabled: $webrtc, call: CameraLiveStream.StopWebRtcStream}

  # An RTSP stream is extended for ever after its first view or still. The next of those is taken to come at once.
  rtsp_view:
    per: $camera
    enabled: $rtsp
    at: 0s
    call: CameraLiveStream.GenerateRtspStream
    stream: {extend: {with: rtsp_extend, every: 270s}, reopen: 1s}

  rtsp_extend: {per: $camera, enabled: $rtsp, call: CameraLiveStream.ExtendRtspStream}
