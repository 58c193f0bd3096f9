local DataStore2 = require(game.ReplicatedStorage.DataStore2)

require(game.ReplicatedStorage.Coins)(function(player: Player)
	local store = DataStore2("Coins", player)
	store:Get(0)
	return {
		get = function(): number?
			return store:Get(0)
		end,
		set = function(coins: number)
			store:Set(coins)
		end,
		-- The library saves by itself as the player leaves.
		close = function() end,
	}
end)
