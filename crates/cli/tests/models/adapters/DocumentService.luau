-- The library's own build sets this.
-- selene: allow(global_usage)
_G.IS_ROBLOX = true

local store = require(game.ReplicatedStorage.Library).DocumentStore.new({
	dataStore = game:GetService("DataStoreService"):GetDataStore("Players"),
	check = function(data)
		return true, data
	end,
	default = { coins = 0 },
	migrations = {},
	lockSessions = true,
})

return function(player)
	local document = store:GetDocument(tostring(player.UserId))
	local opened = if document:IsOpen() then { success = true } else document:OpenAsync()
	if not opened.success and opened.reason == "SessionLockedError" then
		document:Steal()
		opened = document:OpenAsync()
	end
	return opened.success
		and {
			earn = function(amount)
				if document:IsOpen() and not document:IsClosing() then
					document:SetCache({ coins = document:GetCache().coins + amount })
					return document:GetCache().coins
				end
				return nil
			end,
			save = function()
				document:SaveAsync()
			end,
			release = function()
				if document:IsOpen() and not document:IsClosing() then
					document:CloseAsync()
				end
			end,
		}
end
