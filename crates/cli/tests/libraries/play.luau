return function(player: Player, sim: any)
	while task.wait(1) do
		sim.fire(game.ReplicatedStorage.Earn, player)
	end
end
