# A commercial fleet that polls its homes and commands their devices.
platform: nest-commercial
duration: 1h
vars: {size: 1000000}
homes:
  family: {count: $size, users: 1, devices: {thermostat: 1, camera: 1}}
workloads:
  poll: {per: home, every: 15m, call: devices.list}
  heat: {per: thermostat, rate: 2/h, call: ThermostatTemperatureSetpoint.SetHeat}
  image: {per: camera, rate: 2/h, call: CameraEventImage.GenerateImage}
