local collection = require(game.ReplicatedStorage.Library).createCollection("Players", { defaultData = { coins = 0 } })

return function(player)
	local isLoaded, document = collection:load(tostring(player.UserId)):await()
	return isLoaded
		and {
			earn = function(amount)
				document:write({ coins = document:read().coins + amount })
				return document:read().coins
			end,
			save = function()
				document:save():catch(warn)
			end,
			release = function()
				document:close():catch(warn)
			end,
		}
end
