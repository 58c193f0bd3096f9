local store = require(game.ReplicatedStorage.ProfileService).GetProfileStore("Players", { Coins = 0 })

require(game.ReplicatedStorage.Coins)(function(player: Player)
	local profile = store:LoadProfileAsync(tostring(player.UserId))
	return profile
		and {
			get = function(): number?
				return if profile:IsActive() then profile.Data.Coins else nil
			end,
			set = function(coins: number)
				profile.Data.Coins = coins
			end,
			close = function()
				profile:Release()
			end,
		}
end)
