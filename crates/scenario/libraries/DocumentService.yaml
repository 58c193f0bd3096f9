description: Session-locked documents, each saved every 150 s, with five attempts of which an empty budget uses one up.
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
    # A held lock is tried five times in 15 s.
    lock: {retry: {attempts: 5, wait: 1s, factor: 2}}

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
