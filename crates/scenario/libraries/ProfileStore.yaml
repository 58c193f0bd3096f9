description: Saves each session-locked profile every five minutes, and asks a lock's holder for it by message.
source: ProfileStore 1.0.3 (github.com/MadStudioRoblox/ProfileStore, commit 45c9847), used as in its tutorial
platform: roblox

parameters:
  size: {default: 1KB, description: The size of a profile.}
  store: {default: $name, description: The data store.}
  key: {default: "{user}", description: The key of a profile.}
  autosave: {default: 300s, description: The time between two autosaves of a profile.}
  kick: {default: 100%, description: 'The share of failed loads that kick the player, who rejoins.'}
  timeout: {description: 'How long a load may take. Give 120s if your code passes no `Cancel` function.'}
  messaging: {default: true, description: Whether the calls to MessagingService are made.}

workloads:
  load:
    <<: &update {per: user, call: UpdateAsync, idempotent: true, store: $store, key: $key, size: $size, serial: all}
    when: join
    role: load
    retry: {attempts: unlimited, wait: 1s, factor: 2, max_wait: 20s, stop_on: leave}
    deadline: $timeout
    kick: $kick
    # The load tries a locked key at 0, 5, 15, 25 and 35 s, and steals the lock at 45 s.
    lock:
      retry: {attempts: unlimited, waits: [5s, 10s]}
      steal_after: 45s
      expires_after: 630s
      writes_when_held: true
      asks_holder: true
    on_locked: ask
    then: subscribe

  # A save that the game starts itself, for example after a purchase. It is not retried.
  save: {<<: *update, after: load, role: save, lock: keep}

  autosave: {per: user, every: $autosave, in_turn: {min_age: 50%}, call: save}

  release:
    <<: *update
    when: leave
    after: load
    role: final_save
    lock: release
    retry: {attempts: unlimited, wait: 1s, factor: 2, max_wait: 20s, closing_max_wait: 8s}

  # Each session listens on a topic of its own.
  subscribe:
    <<: &topic {per: user, enabled: $messaging}
    steps: [{<<: &message {key: "${name}/{user}", size: 50B}, call: SubscribeAsync}]

  ask:
    <<: *topic
    asks_holder: true
    steps: [{<<: *message, call: PublishAsync, subscribers: 1}]

  # A disconnection cannot fail.
  unsubscribe:
    <<: *topic
    when: leave
    after: load
    steps: [{<<: *message, call: Unsubscribe, retry: {attempts: unlimited, wait: 5s}}]
