# The players' server crashes, and they join another. `game.run` names the library.
platform: roblox
assume: {failures: none, startup_burst: studio} # The starting budgets of the published figures.
duration: 15m
replications: 3
users: {concurrent: 20, shape: {0s: 0%, 1s: 100%}}
servers: {capacity: 20}
events: {boom: {at: 10m, crash: 100%}}
game: {project: game.project.json, play: play.luau}
audit:
  coins: {value: Coins}
