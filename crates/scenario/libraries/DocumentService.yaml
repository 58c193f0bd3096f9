description: Saves each session-locked document every 150 s. A call has five attempts, and an attempt without budget counts as failed.
source: DocumentService 2.0.0-beta.1 (github.com/anthony0br/DocumentService, commit f63e0c9), used as in its guide
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a document.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a document.}
  autosave: {default: 150s, description: The time between two autosaves of a document.}
  kick: {default: 100%, description: 'The share of failed loads that kick the player, who rejoins.'}
  steal: {default: attempts, description: 'When a held lock is stolen: after one failed open, as in the guide, or null for never.'}

workloads:
  load:
    <<: &update {per: user, call: UpdateAsync, idempotent: true, store: $store, key: $key, size: $size, budget: {otherwise: retry}}
    when: join
    role: load
    retry: &retry {attempts: 5, wait: 1s, factor: 2}
    kick: $kick
    # An attempt that finds the key locked writes it back unchanged, and counts as one of the five, even if the
    # update runs again and finds the key free.
    lock: {steal_after: $steal, expires_after: 600s, writes_when_held: true, looks_once: true}

  # A save that the game starts itself, for example after a purchase.
  save: {<<: *update, after: load, role: save, lock: keep, retry: *retry}

  autosave: {per: user, every: $autosave, call: save}

  # A document that fails to close stays open, so its next autosave tries again, at the latest one interval later.
  # A closing server goes on until every document is closed.
  release:
    <<: *update
    when: leave
    after: load
    role: final_save
    lock: release
    retry: {<<: *retry, repeat_after: $autosave, closing_repeat_after: 1s}
