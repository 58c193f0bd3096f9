-- A game that keeps coins with whichever library `Adapter` stands for.
local MessagingService = game:GetService("MessagingService")
local Players = game:GetService("Players")
local ReplicatedStorage = game:GetService("ReplicatedStorage")

local Adapter = require(ReplicatedStorage.Adapter)
local saveInterval = require(ReplicatedStorage.SaveInterval)

local sessions = {}
local isClosing = false

game:BindToClose(function()
	isClosing = true
end)

local function show(player, amount)
	local stats = player:FindFirstChild("leaderstats") or Instance.new("Folder")
	local coins = stats:FindFirstChild("Coins") or Instance.new("IntValue")
	coins.Name, coins.Value, coins.Parent = "Coins", amount, stats
	stats.Name, stats.Parent = "leaderstats", player
end

Players.PlayerAdded:Connect(function(player)
	local joined = os.clock()
	task.spawn(function()
		while saveInterval and task.wait(saveInterval) and player.Parent do
			if sessions[player] and not isClosing then
				task.spawn(pcall, sessions[player].save)
			end
		end
	end)
	local session = Adapter(player)
	if not session then
		return player:Kick()
	end
	-- The test reads each load's time from the trace, as the name of a topic.
	task.spawn(pcall, MessagingService.PublishAsync, MessagingService, `loaded in {os.clock() - joined}`, true)
	if not player.Parent then
		return session.release()
	end
	sessions[player] = session
	show(player, session.earn(0))
end)

Players.PlayerRemoving:Connect(function(player)
	local session = sessions[player]
	sessions[player] = nil
	if session then
		session.release()
	end
end)

ReplicatedStorage.Earn.OnServerEvent:Connect(function(player)
	local coins = sessions[player] and sessions[player].earn(1)
	if coins then
		show(player, coins)
	end
end)
