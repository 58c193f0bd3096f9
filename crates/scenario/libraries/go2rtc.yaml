description: Streams every camera all the time, and reconnects when a stream expires.
source: go2rtc 1.9.14 (github.com/AlexxIT/go2rtc, commit dc1685e)
platform: nest-sandbox

parameters:
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}
  extended:
    default: false
    description: Whether each stream is extended, once. An account has one timer for that, so give true only for a single camera.

workloads:
  dial:
    per: $camera
    at: 0s
    call: CameraLiveStream.GenerateWebRtcStream
    # Three tries, 30 and 60 s apart, of three attempts that are as far apart. Then it reconnects.
    retry: {waits: [30s, 60s, 30s, 30s, 60s, 60s, 30s, 60s], repeat_after: 1s}
    # A stream that expires counts as cut short.
    stream: {extend: {with: extend, every: 240s, times: 1}, reopen: 1s}

  extend: {per: $camera, enabled: $extended, call: CameraLiveStream.ExtendWebRtcStream}
