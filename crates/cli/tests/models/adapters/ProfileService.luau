local store = require(game.ReplicatedStorage.Library).GetProfileStore("Players", { Coins = 0 })

return function(player)
	local profile = store:LoadProfileAsync(tostring(player.UserId))
	if not profile then
		return nil
	end
	profile:ListenToRelease(function()
		player:Kick()
	end)
	return {
		earn = function(amount)
			profile.Data.Coins += amount
			return profile.Data.Coins
		end,
		save = function()
			profile:Save()
		end,
		release = function()
			profile:Release()
		end,
	}
end
