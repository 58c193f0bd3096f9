description: Session-locked profiles, each saved every 30 s, with all calls on a key 7 s apart.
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
    # The cooldown spaces the tries, so a held lock is polled every 7 s.
    lock: {steal_after: 63s, writes_when_held: true}

  # A game's own save, as after a purchase.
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

  # A round robin, which reaches a new profile at any point of the round.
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
