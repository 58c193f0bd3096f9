local Module = require(game.ReplicatedStorage.Library)

game:GetService("Players").PlayerRemoving:Connect(function(player)
	local data = Module.find("Players", tostring(player.UserId))
	if data then
		data:Destroy()
	end
end)

return function(player)
	local data = Module.new("Players", tostring(player.UserId))
	while data.State == false and data:Open({ Coins = 0 }) ~= "Success" do
		task.wait(6)
	end
	return data.State
		and {
			earn = function(amount)
				data.Value.Coins += amount
				return data.Value.Coins
			end,
			save = function()
				data:Save()
			end,
			-- `Destroy` also ends the attempts to open, so it is called for every player who leaves.
			release = function() end,
		}
end
