description: Polls all devices together every five minutes, polls a device again after its commands, and fetches event images.
source: openHAB's Nest binding (github.com/openhab/openhab-addons, SDMCameraHandler at commit 1570e83)
platform: nest-sandbox

parameters:
  adjustments: {default: 1/h, description: How often somebody adjusts a thermostat. The default is a guess.}
  clicks: {default: 4, description: "The number of changes in one adjustment, half a second apart. The default is a guess."}
  poll: {default: 300s, description: The time between two polls.}
  motion: {default: 2/h, description: "How often a camera reports motion, a person or a sound. The default is a guess."}
  images: {default: 100%, description: "The share of those events that have an image to fetch. Cameras from 2021 on have none."}
  camera: {default: camera, description: "The type of device that reports events, such as doorbell."}
  stream_url: {default: false, description: Whether an item is linked to a live stream channel. Each event then asks for a new stream.}

workloads:
  poll: {per: home, every: $poll, phase: 0s, each: device, call: devices.get}

  setpoint:
    per: thermostat
    rate: $adjustments
    count: $clicks
    gap: 500ms
    call: ThermostatTemperatureSetpoint.SetHeat
    then: refresh

  # A command cancels the refresh that is pending, so a turn of the dial makes one.
  refresh: {per: thermostat, delay: 3s, merge: true, call: devices.get}

  image: {per: $camera, rate: $motion, chance: $images, call: CameraEventImage.GenerateImage}

  stream_url: {per: $camera, enabled: $stream_url, rate: $motion, call: CameraLiveStream.GenerateRtspStream}
