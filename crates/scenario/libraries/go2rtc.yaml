description: Streams every camera all the time. It extends each stream once, and reconnects when the stream ends.
source: go2rtc's source code, as read in 2026
platform: nest-sandbox

parameters:
  camera: {default: camera, description: "The type of device that is streamed, such as doorbell."}

workloads:
  dial:
    per: $camera
    at: 0s
    call: CameraLiveStream.GenerateWebRtcStream
    retry:
      attempts: unlimited
      waits: [1s, 1s, 1s, 1s, 1s, 5s, 5s, 5s, 5s, 5s, 10s, 10s, 10s, 10s, 10s, 10s, 10s, 10s, 10s, 10s, 60s]
    # With one extension a stream expires after nine minutes, which counts as cut short.
    stream: {extend: {with: extend, every: 240s, times: 1}, reopen: 1s}

  extend: {per: $camera, call: CameraLiveStream.ExtendWebRtcStream}
