local store = require(game.ReplicatedStorage.Library).New("Players", { Coins = 0 })

return function(player)
	local profile = store:StartSessionAsync(tostring(player.UserId), {
		Cancel = function()
			return player.Parent == nil
		end,
	})
	if not profile then
		return nil
	end
	profile.OnSessionEnd:Connect(function()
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
			profile:EndSession()
		end,
	}
end
