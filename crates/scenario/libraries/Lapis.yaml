description: Saves all session-locked documents of a server together every five minutes. Its calls wait for budget.
source: Lapis 0.3.3 (github.com/nezuo/lapis, commit f140aca), used as in its example
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a document.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a document.}
  autosave: {default: 300s, description: The time between two autosaves of a document.}
  kick: {default: 100%, description: 'The share of failed loads that kick the player, who rejoins.'}

workloads:
  load:
    <<: &update {per: user, call: UpdateAsync, idempotent: true, store: $store, key: $key, size: $size, budget: {otherwise: keep_place}}
    when: join
    role: load
    # The wait of 1 s ends on a frame, on average half a frame later.
    retry: {attempts: 20, wait: 1008ms, stop_on: close}
    kick: $kick
    # An attempt that finds the key locked writes nothing, and counts as one of the 20 attempts.
    lock: {expires_after: 30m}

  # A save that the game starts itself, for example after a purchase. Saves that wait are folded into one.
  save: {<<: *update, after: load, role: save, serial: latest, lock: keep, retry: &retry {attempts: 5, wait: 1 frame}}

  autosave: {per: server, every: $autosave, each: user, call: save}

  release: {<<: *update, when: leave, after: load, role: final_save, serial: all, lock: release, retry: *retry}
