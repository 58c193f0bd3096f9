-- Each player collects a coin every few seconds, as the game's client would.
return function(player: Player, sim: any)
	while task.wait(math.random(2, 8)) do
		sim.fire(game.ReplicatedStorage.Collect, player)
	end
end
