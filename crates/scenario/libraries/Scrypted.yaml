description: Merges quick temperature changes, lists the devices after them, and extends only RTSP streams.
source: Scrypted's Google Device Access plugin 0.0.99 (github.com/koush/scrypted, commit 06c989b)
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
  views: {default: 1/h, description: How often somebody opens the live view of a camera. The default is a guess.}
  watch: {default: {exponential: 3m}, description: How long a live view stays open. The default is a guess.}
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}
  webrtc: {default: true, description: Whether the cameras stream by WebRTC.}
  rtsp: {default: false, description: Whether they stream by RTSP.}
  prebuffer: {default: false, description: Whether every camera streams all the time. This is off for cloud cameras unless you turn it on.}

workloads:
  sync: {per: home, at: 0s, call: devices.list}

  setpoint:
    per: thermostat
    rate: $adjustments
    count: $clicks
    gap: 500ms
    merge: {gaps: [12s]}
    call: ThermostatTemperatureSetpoint.SetHeat
    then: refresh

  # Scrypted lists at most once a minute in all. Here each thermostat has that minute to itself.
  refresh: {per: thermostat, merge: {gaps: [60s]}, call: devices.list}

  view:
    per: $camera
    enabled: $webrtc
    rate: $views
    call: CameraLiveStream.GenerateWebRtcStream
    stream: {watch: $watch, stop: stop}

  # The end of a session sends this command again, instead of StopWebRtcStream.
  stop: {per: $camera, enabled: $webrtc, call: CameraLiveStream.GenerateWebRtcStream}

  rtsp_view:
    per: $camera
    enabled: $rtsp
    rate: $views
    call: CameraLiveStream.GenerateRtspStream
    stream: {watch: $watch, extend: {with: rtsp_extend, every: 210s}}

  rtsp_extend: {per: $camera, enabled: $rtsp, call: CameraLiveStream.ExtendRtspStream}

  # Without `rtsp`, nothing extends the stream, so it is opened again every five minutes.
  prebuffer:
    per: $camera
    enabled: $prebuffer
    at: 0s
    call: CameraLiveStream.GenerateWebRtcStream
    retry: {attempts: unlimited, wait: 5s}
    stream: {extend: {with: rtsp_extend, every: 210s}, reopen: 5s}
