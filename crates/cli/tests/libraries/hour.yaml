# Twenty players join one server, play for an hour and leave. `game.run` names the library.
platform: roblox
assume: {failures: none}
duration: 62m
users: {concurrent: 20, shape: {0s: 0%, 1s: 100%, 3601s: 100%, 3602s: 0%}}
servers: {capacity: 20}
game: {project: game.project.json, play: play.luau}
audit:
  coins: {value: Coins}
