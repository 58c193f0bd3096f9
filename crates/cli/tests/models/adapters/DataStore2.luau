local DataStore2 = require(game.ReplicatedStorage.Library)

return function(player)
	local coins = DataStore2("Players", player)
	coins:Get(0)
	return {
		earn = function(amount)
			coins:Increment(amount, 0)
			return coins:Get(0)
		end,
		save = function()
			-- As after a purchase, the data has changed. Otherwise the library makes no call.
			coins:Set(coins:Get(0))
			coins:Save()
		end,
		-- The library saves by itself when the player leaves.
		release = function() end,
	}
end
