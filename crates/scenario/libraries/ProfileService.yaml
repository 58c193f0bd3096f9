description: Saves each session-locked profile every 30 s, and keeps calls on the same key 7 s apart.
source: ProfileService's source code, as read from 2024 to 2026
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a profile.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a profile.}
  autosave: {default: 30s, description: The time between two autosaves of a profile.}
  kick: {default: 0%, description: 'The share of failed loads that kick the player, who rejoins.'}

pacers:
  cooldown: {rate: 1/7s, burst: 1, by: [server, store, key]}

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
    pace: cooldown
    retry: {attempts: unlimited, wait: 1 frame}
    kick: $kick
    # Because of the cooldown, a locked key is checked every 7 s.
    lock: {steal_after: 63s, writes_when_held: true}

  # A save that the game starts itself, for example after a purchase.
  save:
    per: user
    after: load
    role: save
    call: UpdateAsync
    idempotent: true
    store: $store
    key: $key
    size: $size
    pace: cooldown
    lock: keep

  # Profiles are saved in turn, so the first autosave can come at any time in the interval.
  autosave: {per: user, every: $autosave, first: {uniform: [0%, 100%]}, call: save}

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
    pace: cooldown
    lock: release
    retry: {attempts: unlimited, wait: 1 frame}
