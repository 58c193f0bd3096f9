# The scripts of a small game on 200 players, with an outage and a crash. docs/scripts.md goes through it.
name: Coin game
platform: roblox
duration: 20m
users: {concurrent: 200, session: {exponential: 10m}, come_back: {share: 30%, after: {uniform: [5s, 2m]}}}
servers: {capacity: 20}
game: {project: CoinGame.rbxlx, play: play.luau}
audit:
  coins: {value: leaderstats.Coins}
events:
  down: {at: 5m, outage: 1m}
  boom: {at: 15m, crash: 10%}
thresholds:
  - audit.coins.preventable == 0
  - drop_rate < 0.1%
plan: {maximize: users.concurrent, between: [200, 2000]}
