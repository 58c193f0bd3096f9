# A wall tablet shows every camera live for nearly ten minutes at a time. How many cameras can it have?
name: Camera dashboard
platform: nest-sandbox
duration: 12h

homes:
  family: {count: 1, users: 1, devices: {camera: 8}}

workloads:
  open:
    per: home
    every: 15m
    each: camera
    call: CameraLiveStream.GenerateWebRtcStream
    stream: {watch: 570s, extend: {with: extend, every: 270s}, stop: stop}
  extend: {per: camera, call: CameraLiveStream.ExtendWebRtcStream}
  stop: {per: camera, call: CameraLiveStream.StopWebRtcStream}

thresholds:
  - dropped == 0

sweep:
  homes.family.devices.camera: {from: 2, to: 12, step: 1}
plan: {maximize: homes.family.devices.camera, between: [1, 30]}
