description: Keeps ordered backups, with a data store for each player and a new key for each save. It has no autosave and no session lock.
source: DataStore2 1.4.0 (github.com/Kampfkarren/Roblox, commit cc8fec7), with its default saving method
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a save.}
  store: {default: $name, description: The start of the name of each player's stores.}
  kick: {default: 0%, description: 'The share of failed loads that kick the player. A load fails only if you limit its attempts.'}
  returning: {default: 100%, description: The share of loads that find a backup. A new player has none to read.}
  changed: {default: 100%, description: The share of leaving players whose data has changed since its last save. The others make no call.}

workloads:
  # Finds the newest backup in the ordered store, and reads it.
  load:
    per: user
    when: join
    role: load
    store: "${store}/{user}"
    retry: {attempts: unlimited, wait: 1 frame, from_first_step: true}
    kick: $kick
    steps:
      - {call: GetSortedAsync}
      - {call: GetAsync, key: newest, size: $size, chance: $returning}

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

  release: {per: user, when: leave, role: final_save, chance: $changed, call: save}
