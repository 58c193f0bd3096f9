description: Google Nest Device Access (the SDM API) in the sandbox, as of 2025-07.

vars:
  page: developers.google.com/nest/device-access/project/limits

device_types: [thermostat, camera, doorbell, battery_doorbell, display]

# Nothing queues, and no refusal says when to try again.
limits:
  project: {} # The sandbox has no quota for a whole project. One that is added is judged first.
  api:
    execute_command: &api
      <<: &limit
        algorithm: anchored_window
        period: 1m
        error: RESOURCE_EXHAUSTED
        source: $page
        date: 2025-07
        certainty: documented
      by: [project, user]
      base: 10
    devices_get: *api
    devices_list: &rare {<<: *api, base: 5}
    structures_get: *rare
    structures_list: *rare
    rooms_get: *rare
    rooms_list: *rare
  command:
    each: {<<: *limit, by: [project, user, device, call], base: 5}
  # These limits count the calls of all projects together. A display has no device limit.
  device:
    thermostat_minute: {<<: *limit, by: [device], device_type: thermostat, base: 5}
    thermostat_hour: &hour {<<: *limit, by: [device], device_type: thermostat, base: 100, period: 1h}
    camera_minute: &minute {<<: *limit, by: [device], device_type: camera, base: 30}
    camera_hour: {<<: *hour, device_type: camera}
    doorbell_minute: {<<: *minute, device_type: doorbell}
    doorbell_hour: {<<: *hour, device_type: doorbell}
    battery_doorbell_minute: {<<: *minute, device_type: battery_doorbell}
    battery_doorbell_hour: {<<: *hour, device_type: battery_doorbell}

calls:
  devices.get: {caller: user, charges: [api.devices_get]}
  devices.list: {caller: user, charges: [api.devices_list]}
  structures.get: {caller: user, charges: [api.structures_get]}
  structures.list: {caller: user, charges: [api.structures_list]}
  structures.rooms.get: {caller: user, charges: [api.rooms_get]}
  structures.rooms.list: {caller: user, charges: [api.rooms_list]}

  ThermostatMode.SetMode: &thermostat
    caller: user
    devices: [thermostat]
    overwrites: true
    charges: [api.execute_command, command.each, device.thermostat_minute, device.thermostat_hour]
  ThermostatEco.SetMode: *thermostat
  ThermostatTemperatureSetpoint.SetHeat: *thermostat
  ThermostatTemperatureSetpoint.SetCool: *thermostat
  ThermostatTemperatureSetpoint.SetRange: *thermostat
  Fan.SetTimer: *thermostat

  CameraEventImage.GenerateImage: &camera
    caller: user
    devices: [camera, doorbell, battery_doorbell, display]
    charges:
      - api.execute_command
      - command.each
      - device.camera_minute
      - device.camera_hour
      - device.doorbell_minute
      - device.doorbell_hour
      - device.battery_doorbell_minute
      - device.battery_doorbell_hour
  CameraLiveStream.GenerateRtspStream: &generate {<<: *camera, stream_lives: 5m}
  CameraLiveStream.ExtendRtspStream: &extend {<<: *camera, devices: [camera, doorbell, display]}
  CameraLiveStream.StopRtspStream: *camera
  CameraLiveStream.GenerateWebRtcStream: *generate
  CameraLiveStream.ExtendWebRtcStream: *extend
  CameraLiveStream.StopWebRtcStream: *camera

service:
  name: nest
  latency: {lognormal: {median: 300ms, p95: 1s}} # The latency is assumed. So is a failure rate of zero.
  failure_error: UNAVAILABLE
  retry_after: false

accounts:
  projects: &cap {most: 3, counts: projects, source: $page, date: 2025-07, certainty: documented}
  structures: {<<: *cap, most: 5, counts: homes}
  users: {<<: *cap, most: 25, counts: users}
  users_per_structure: {<<: *cap, most: 5, counts: users_per_home}

assumptions:
  windows:
    description: "Google does not say how most limits count a minute or an hour. It documents only that a device's minute starts with the first command."
    choices:
      anchored: {description: "Each minute or hour starts with its first call. Two public reports suggest that the limits are not token buckets."}
      sliding:
        description: "Each limit counts the calls of the last 60 seconds or 60 minutes."
        set:
          limits:
            api: {"*": &sliding {algorithm: sliding_log}}
            command: {"*": *sliding}
            device: {thermostat_hour: *sliding, camera_hour: *sliding, doorbell_hour: *sliding, battery_doorbell_hour: *sliding}
      fixed:
        description: "Each limit resets at the start of every minute or hour."
        set:
          limits:
            api: {"*": &fixed {algorithm: fixed_window}}
            command: {"*": *fixed}
            device: {thermostat_hour: *fixed, camera_hour: *fixed, doorbell_hour: *fixed, battery_doorbell_hour: *fixed}
      bucket:
        description: "Each limit is a token bucket that refills continuously."
        set:
          limits:
            api: {"*": &bucket {algorithm: token_bucket}}
            command: {"*": *bucket}
            device: {thermostat_hour: *bucket, camera_hour: *bucket, doorbell_hour: *bucket, battery_doorbell_hour: *bucket}
  refused_calls:
    description: "Google does not say whether a refused call counts against the limits that it passed."
    choices:
      charged: {description: "A refused call still counts against the limits that it passed, as one public log suggests."}
      free: {description: "A refused call does not count against any limit.", set: {service: {refused_calls: free}}}
  command_counter:
    description: "Google does not say whether each command has its own counter."
    choices:
      per_command: {description: "Each command of a device has its own counter, as Google's error messages suggest."}
      shared: {description: "All commands of a device share one counter.", set: {limits: {command: {each: {by: [project, user, device]}}}}}
