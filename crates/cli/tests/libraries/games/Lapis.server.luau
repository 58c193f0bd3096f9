local collection = require(game.ReplicatedStorage.Lapis).createCollection("Players", { defaultData = { Coins = 0 } })

require(game.ReplicatedStorage.Coins)(function(player: Player)
	local ok, document = collection:load(tostring(player.UserId), { player.UserId }):await()
	return ok
			and {
				get = function(): number?
					return if document.closed then nil else document:read().Coins
				end,
				set = function(coins: number)
					document:write({ Coins = coins })
				end,
				close = function()
					document:close():catch(warn)
				end,
			}
		or nil
end)
