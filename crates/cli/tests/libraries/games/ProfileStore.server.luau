local store = require(game.ReplicatedStorage.ProfileStore).New("Players", { Coins = 0 })

require(game.ReplicatedStorage.Coins)(function(player: Player)
	local profile = store:StartSessionAsync(tostring(player.UserId), {
		Cancel = function(): boolean
			return player.Parent == nil
		end,
	})
	return profile
		and {
			get = function(): number?
				return if profile:IsActive() then profile.Data.Coins else nil
			end,
			set = function(coins: number)
				profile.Data.Coins = coins
			end,
			close = function()
				profile:EndSession()
			end,
		}
end)
