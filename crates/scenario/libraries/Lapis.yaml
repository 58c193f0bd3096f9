description: Saves all session-locked documents of a server together every five minutes. Its calls wait for budget.
source: Lapis's source code, as read from 2024 to 2026
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a document.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a document.}
  autosave: {default: 300s, description: The time between two autosaves of a document.}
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
    budget: {reserve: 0, otherwise: wait}
    retry: {attempts: 20, wait: 1s}
    kick: $kick
    # An attempt that finds the key locked writes nothing, and counts as one of the 20 attempts.
    lock: take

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
    budget: {reserve: 0, otherwise: wait}
    retry: {attempts: 5, wait: 1 frame}
    lock: keep

  autosave: {per: server, every: $autosave, each: user, call: save}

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
    budget: {reserve: 0, otherwise: wait}
    retry: {attempts: 5, wait: 1 frame}
    lock: release
