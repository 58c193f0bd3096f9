description: Saves each session-locked profile every 30 s, and keeps calls on the same key 7 s apart.
source: ProfileService (github.com/MadStudioRoblox/ProfileService, commit d736800), used as in its tutorial
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a profile.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a profile.}
  autosave: {default: 30s, description: The time between two autosaves of a profile.}
  kick: {default: 100%, description: 'The share of failed loads that kick the player, who rejoins.'}

pacers:
  cooldown: {rate: 1/7s, burst: 1, by: [server, store, key]}

workloads:
  load:
    <<: &update {per: user, call: UpdateAsync, idempotent: true, store: $store, key: $key, size: $size, pace: cooldown}
    when: join
    role: load
    retry: {attempts: unlimited, wait: 1 frame, stop_on: close}
    kick: $kick
    # Because of the cooldown, a locked key is checked every 7 s.
    lock: {steal_after: 63s, expires_after: 30m, writes_when_held: true, asks_holder: true}

  # A save that the game starts itself, for example after a purchase. It does nothing while another call waits.
  save: {<<: *update, after: load, role: save, lock: keep, skip_if_queued: true}

  autosave: {per: user, every: $autosave, in_turn: {min_age: 100%}, call: save, skip_if_queued: false}

  release:
    <<: *update
    when: leave
    after: load
    role: final_save
    lock: release
    retry: {attempts: unlimited, wait: 1 frame}
