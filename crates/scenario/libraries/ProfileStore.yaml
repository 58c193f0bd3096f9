description: Session-locked profiles, each saved every five minutes.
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
    # A held lock is tried at 0, 5, 15, 25 and 35 s, and taken at 45 s. Each try leaves a note for the holder.
    lock: {retry: {attempts: unlimited, waits: [5s, 10s]}, steal_after: 45s, writes_when_held: true}

  # A game's own save, as after a purchase. It is not retried.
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

  # A round robin, which passes over profiles that are younger than half a round.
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
