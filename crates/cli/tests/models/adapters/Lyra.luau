local store = require(game.ReplicatedStorage.Library).createPlayerStore({
	name = "Players",
	template = { coins = 0 },
	schema = function()
		return true
	end,
})

game:BindToClose(function()
	store:closeAsync()
end)

game:GetService("Players").PlayerRemoving:Connect(function(player)
	store:unload(player):await()
end)

return function(player)
	return store:load(player):await()
		and {
			earn = function(amount)
				local coins
				store
					:update(player, function(data)
						data.coins += amount
						coins = data.coins
						return true
					end)
					:await()
				return coins
			end,
			save = function()
				store:save(player):await()
			end,
			-- An unload also cancels a load, so it is made for every player who leaves.
			release = function() end,
		}
end
