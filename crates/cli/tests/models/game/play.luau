-- Any save that is lost must lose coins, or the audit could not see it.
return function(player, sim)
	repeat
		sim.fire(game.ReplicatedStorage.Earn, player)
	until not task.wait(1)
end
