description: Saves each session-locked document every 150 s. A call has five attempts, and an attempt without budget counts as failed.
source: DocumentService's source code, as read from 2024 to 2026
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a document.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a document.}
  autosave: {default: 150s, description: The time between two autosaves of a document.}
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
    budget: {reserve: 0, otherwise: retry}
    retry: {attempts: 5, wait: 1s, factor: 2}
    kick: $kick
    # If another server holds the lock, the load makes five attempts in 15 s.
    lock: {retry: {attempts: 5, wait: 1s, factor: 2}}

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
    budget: {reserve: 0, otherwise: retry}
    retry: {attempts: 5, wait: 1s, factor: 2}
    lock: keep

  autosave: {per: user, every: $autosave, call: save}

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
    budget: {reserve: 0, otherwise: retry}
    retry: {attempts: 5, wait: 1s, factor: 2}
    lock: release
