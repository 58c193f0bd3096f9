description: Suphi's DataStore Module saves every 30 s. Its session lock is a MemoryStore item, which it renews every minute.
source: Suphi's DataStore Module 1.3 (github.com/NameTakenBonk/SuphisDataStoreModule, commit a3ff1eb), opened again after 6 s as in its README
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a player's data.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a player's data.}
  autosave: {default: 30s, description: The time between two autosaves of a player's data.}
  kick: {default: 0%, description: 'The share of failed loads that kick the player. A load fails only if you limit its attempts.'}

workloads:
  load:
    per: user
    when: join
    role: load
    kick: $kick
    retry: {attempts: 3, wait: 1s, repeat_after: 6s, stop_on: leave}
    steps:
      # Each key has a sorted map of its own.
      - <<: &lock {call: MemoryStoreSortedMap.UpdateAsync, idempotent: true, store: "${store}/${key}", key: Id, size: 36B, expires: 330s}
        lock: {retry: {attempts: unlimited, wait: 6s}, expires_after: 330s}
      - {call: GetAsync, store: $store, key: $key, size: $size}

  # The session outlasts four renewals that fail. The fifth, which closes and opens it again, is not modelled.
  renew: {per: user, every: 60s, after: load, steps: [{<<: *lock, lock: keep, retry: &retry {attempts: 3, wait: 1s}}]}

  # A save that the game starts itself, for example after a purchase. Saves that wait are folded into one.
  save: {per: user, after: load, role: save, serial: latest, call: SetAsync, store: $store, key: $key, size: $size, retry: *retry}

  autosave: {per: user, every: $autosave, call: save}

  release: {per: user, when: leave, role: final_save, serial: all, call: save, then: unlock, on_lost: unlock}

  unlock: {per: user, steps: [{<<: *lock, expires: 1ms, lock: release, retry: *retry}]}
