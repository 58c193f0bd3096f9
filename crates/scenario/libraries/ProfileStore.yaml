description: Saves each session-locked profile every five minutes.
source: ProfileStore's source code, as read from 2024 to 2026
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a profile.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a profile.}
  autosave: {default: 300s, description: The time between two autosaves of a profile.}
  kick: {default: 0%, description: 'The share of failed loads that kick the player, who rejoins.'}

workloads:
  load:
    per: user
    when: join
    role: load
    call: UpdateAsync
    idempotent: true
    store: $store
    key: $key
    size: $size
    retry: {attempts: unlimited, wait: 1s, factor: 2, max_wait: 20s}
    deadline: 120s
    kick: $kick
    # The load tries a locked key at 0, 5, 15, 25 and 35 s, and steals the lock at 45 s. Each attempt writes a release request.
    lock: {retry: {attempts: unlimited, waits: [5s, 10s]}, steal_after: 45s, writes_when_held: true}

  # A save that the game starts itself, for example after a purchase. It is not retried.
  save:
    per: user
    after: load
    role: save
    call: UpdateAsync
    idempotent: true
    store: $store
    key: $key
    size: $size
    lock: keep

  # Profiles are saved in turn, but a profile that was loaded less than half an interval ago is skipped.
  autosave:
    per: user
    every: $autosave
    first: {uniform: [50%, 150%]}
    call: save

  release:
    per: user
    when: leave
    after: load
    role: final_save
    call: UpdateAsync
    idempotent: true
    store: $store
    key: $key
    size: $size
    lock: release
    retry: {attempts: unlimited, wait: 1s, factor: 2, max_wait: 20s, closing_max_wait: 8s}
