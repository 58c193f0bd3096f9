return function(player, sim)
	repeat
		sim.fire(game.ReplicatedStorage.Earn, player)
	until not task.wait(10)
end
