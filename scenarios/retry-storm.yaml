# The outage lasts 30 seconds. Why are players still being kicked minutes after it?
name: Retry storm
platform: roblox
duration: 15m

users: {concurrent: 2000, session: {exponential: 20m}}
servers: {capacity: 30}

workloads:
  # A player whose load fails is kicked and rejoins, and loads everything again.
  load:
    per: user
    when: join
    role: load
    kick: 100%
    steps:
      - {call: UpdateAsync, key: "{user}_{part}", count: 8, retry: {attempts: 3, wait: 500ms}}
  # A player whose autosave fails is kicked too, so that nobody plays without being saved.
  autosave:
    per: user
    every: 20s
    after: load
    kick: 100%
    call: UpdateAsync
    key: "{user}_1"
    retry: {attempts: 3, wait: 500ms}

events:
  blip: {at: 3m, outage: 30s}

thresholds:
  - workloads.load.loss_rate < 5%
