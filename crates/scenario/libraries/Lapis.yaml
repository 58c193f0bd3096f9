description: Session-locked documents, all of a server's saved together every five minutes, with calls that wait for budget.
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
    # An attempt that meets a lock writes nothing, and is one of the twenty.
    lock: take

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
