description: Ordered backups, with a store for each player, a new key for each save, and no autosave or lock.
source: DataStore2's source code, as read from 2024 to 2026
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a save.}
  store: {default: $name, description: The start of the name of each player's stores.}
  kick: {default: 0%, description: 'The share of failed loads that kick the player, who rejoins.'}

workloads:
  # Finds the newest backup in the ordered store, and reads it.
  load:
    per: user
    when: join
    role: load
    store: "${store}/{user}"
    retry: {attempts: unlimited, wait: 1 frame}
    kick: $kick
    steps:
      - {call: GetSortedAsync}
      - {call: GetAsync, key: newest, size: $size}

  # A game's own save, as after a purchase. It is not retried.
  save:
    per: user
    after: load
    role: save
    store: "${store}/{user}"
    key: "{n}"
    steps:
      - {call: SetAsync, size: $size}
      - {call: OrderedDataStore.SetAsync}

  release: {per: user, when: leave, role: final_save, call: save}
