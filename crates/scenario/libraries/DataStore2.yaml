description: Keeps ordered backups, with a data store for each player and a new key for each save. It has no autosave and no session lock.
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

  # A save that the game starts itself, for example after a purchase. It is not retried.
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
