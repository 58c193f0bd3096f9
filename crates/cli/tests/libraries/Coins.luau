-- What each library's game has in common: a number of coins that is shown, and that a remote adds to.
local Players = game:GetService("Players")

export type Session = { get: () -> number?, set: (number) -> (), close: () -> () }

-- `open` returns nil if the data does not load.
return function(open: (Player) -> Session?)
	local sessions: { [Player]: Session } = {}

	Players.PlayerAdded:Connect(function(player: Player)
		local session = open(player)
		if not session then
			return player:Kick("The data did not load")
		elseif not player.Parent then
			return session.close()
		end
		sessions[player] = session
		player:SetAttribute("Coins", session.get())
	end)

	Players.PlayerRemoving:Connect(function(player: Player)
		local session = sessions[player]
		sessions[player] = nil
		if session then
			session.close()
		end
	end)

	game.ReplicatedStorage.Earn.OnServerEvent:Connect(function(player: Player)
		local coins = sessions[player] and sessions[player].get()
		if coins then
			sessions[player].set(coins + 1)
			player:SetAttribute("Coins", coins + 1)
		end
	end)
end
