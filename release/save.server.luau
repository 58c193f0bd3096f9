-- A game to audit. It saves only when a player leaves, and never tries again, so the audit must find losses.
local Players = game:GetService("Players")
local store = game:GetService("DataStoreService"):GetDataStore("Coins")
Players.PlayerAdded:Connect(function(player: Player)
	local loaded, saved = pcall(store.GetAsync, store, tostring(player.UserId))
	local stats, coins = Instance.new("Folder"), Instance.new("IntValue")
	coins.Name, coins.Value, coins.Parent = "Coins", loaded and saved or 0, stats
	stats.Name, stats.Parent = "leaderstats", player
	while task.wait(20) and player.Parent do
		coins.Value += 1
	end
end)
Players.PlayerRemoving:Connect(function(player: Player)
	pcall(store.SetAsync, store, tostring(player.UserId), player.leaderstats.Coins.Value)
end)
