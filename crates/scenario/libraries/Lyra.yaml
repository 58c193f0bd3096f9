description: Saves changed data every five minutes. Its session lock is a MemoryStore item, which it renews every minute.
source: Lyra 0.6.1 (github.com/paradoxum-games/lyra, commit e8927a9), with a PlayerStore, without shards or transactions
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a player's data.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a player's data.}
  autosave: {default: 300s, description: The time between two autosaves of a player's data.}
  kick: {default: 100%, description: 'The share of failed loads and lost locks that kick the player, who rejoins.'}
  changed: {default: 100%, description: The share of saves whose data has changed. The others make no call.}

workloads:
  load:
    per: user
    when: join
    role: load
    kick: $kick
    on_lost: unlock
    # It tries a held lock for the last time at 61 s, and gives up after the wait that follows.
    deadline: 91s
    steps:
      - <<: &lock {call: MemoryStoreHashMap.UpdateAsync, idempotent: true, store: "lyra/locks/${store}", key: $key, size: 36B, expires: 90s}
        # Rounds of five attempts, and tries at a held lock, begin for up to 90 s.
        retry: {waits: [2s, 4s, 8s, 16s, 1s, 2s, 4s, 8s, 16s, 2s, 2s, 4s, 8s, 16s], stop_on: leave}
        lock: {retry: {attempts: unlimited, waits: [1s, 2s, 4s, 8s, 16s, 30s]}, expires_after: 90s}
      - {call: GetAsync, store: $store, key: $key, size: $size, retry: &retry {attempts: 5, wait: 2s, factor: 2}}

  # If a renewal fails, the session ends without another save.
  renew: {per: user, every: 60s, after: load, role: lease, kick: $kick, steps: [{<<: *lock, lock: keep, retry: *retry}]}

  # A save that the game starts itself, for example after a purchase.
  save:
    per: user
    after: load
    role: save
    serial: latest
    steps: &write
      - {call: SetAsync, store: $store, key: $key, size: $size, retry: *retry, chance: $changed}

  autosave: {per: user, every: $autosave, call: save}

  release: {per: user, when: leave, after: load, role: final_save, serial: all, steps: *write, then: unlock, on_lost: unlock}

  unlock: {per: user, steps: [{<<: *lock, expires: 1ms, lock: release, retry: *retry}]}
