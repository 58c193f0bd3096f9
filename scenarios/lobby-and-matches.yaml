# Players go from a lobby to six-minute matches and back. Where are saves dropped, and how long do loads take?
name: Lobby and matches
platform: roblox
duration: 30m

users:
  concurrent: 20000
  session: {lognormal: {median: 25m, p95: 80m}}
  groups: {whale: 2%, regular: 98%}
  teams: {guild: 40}
places:
  lobby: {share: 90%, capacity: 60, stay: {exponential: 90s}, next: match}
  match: {capacity: 30, lifetime: 6m, next: lobby}
  private: {share: 10%, capacity: 4}

libraries:
  ProfileStore: {size: 40KB}
workloads:
  purchase: {per: user, only: whale, in: lobby, rate: 1/min, call: ProfileStore/save}
  guild-bank: {per: user, in: lobby, rate: 6/h, call: UpdateAsync, store: Guilds, key: "guild_{guild}", size: 60KB}
  config: {per: server, every: 1m, call: GetAsync, store: Config, key: live, size: 2KB}
  ratings: {per: user, in: match, when: join, count: 2, call: OrderedDataStore.IncrementAsync, store: Ratings}

thresholds:
  - players.final_saves_lost == 0
  - players.load_p99 < 10s
