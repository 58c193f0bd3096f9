# A home runs both Home Assistant and Homebridge. Whose commands are lost, and at which of the three levels?
name: Two integrations in one home
platform: nest-sandbox
duration: 24h

homes:
  family: {count: 1, users: 2, devices: {thermostat: 1, camera: 2}}
projects:
  assistant: {}
  bridge: {}

libraries:
  HomeAssistant: {project: assistant, adjustments: 6/h, clicks: 8}
  Homebridge: {project: bridge, adjustments: 6/h, clicks: 8}
