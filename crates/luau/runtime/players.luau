-- Players, and what happens to them: joining, leaving, teleports and purchases.
local Enum = require("./enums")
local Inert = require("./inert")
local Members = require("./members")
local Scheduler = require("./scheduler")
local Tree = require("./instance")
local host = require("./host")

type Receipt = { id: string, product: number }

local task = Scheduler.task
local Players = {}
local byId: { [number]: any } = {}

local function service(): Tree.Node
	return Tree.service("Players") :: Tree.Node
end

local function nameOf(_: any, id: number): string
	return `Player{id}`
end

local function isHere(player: any): boolean
	return typeof(player) == "Instance" and player:IsA("Player") and byId[player.UserId] == player
end

local function removeCharacter(player: any)
	local character = player.Character
	if character then
		Tree.fire(getmetatable(player), "CharacterRemoving", character)
		character.Parent, player.Character = nil, nil
	end
end

local function loadCharacter(player: any)
	removeCharacter(player)
	local character = Tree.new("Model", player.Name)
	Tree.new("Humanoid", "Humanoid", character)
	Tree.new("Part", "Head", character)
	character.properties.PrimaryPart = Tree.new("Part", "HumanoidRootPart", character).instance
	Tree.setParent(character, Tree.service("Workspace"))
	player.Character = character.instance
	Tree.fire(getmetatable(player), "CharacterAdded", character.instance)
	Tree.fire(getmetatable(player), "CharacterAppearanceLoaded", character.instance)
end

local function getPlayers(players: any): { any }
	local found = {}
	for _, child in players:GetChildren() do
		if child:IsA("Player") then
			table.insert(found, child)
		end
	end
	return found
end

Tree.define("Players", {
	isComplete = true,
	events = "PlayerAdded PlayerRemoving PlayerMembershipChanged UserSubscriptionStatusChanged",
	inert = [[BanAsync UnbanAsync GetBanHistoryAsync GetFriendsAsync GetCharacterAppearanceInfoAsync
		GetHumanoidDescriptionFromUserId GetHumanoidDescriptionFromUserIdAsync CreateHumanoidModelFromUserId
		CreateHumanoidModelFromUserIdAsync CreateHumanoidModelFromDescription]],
	methods = {
		GetPlayers = getPlayers,
		getPlayers = getPlayers,
		GetNameFromUserIdAsync = nameOf,
		GetUserThumbnailAsync = Inert.answer("Players.GetUserThumbnailAsync", ""),
		GetUserIdFromNameAsync = function(_: any, name: string): number
			return tonumber(string.match(name, "^Player(%d+)$")) or error("Unknown user", 0)
		end,
		GetPlayerByUserId = function(_: any, id: any): any
			return byId[tonumber(id) or 0]
		end,
		GetPlayerFromCharacter = function(players: any, character: any): any
			for _, player in getPlayers(players) do
				if character and player.Character == character then
					return player
				end
			end
			return nil
		end,
	},
})

local playerMethods = {
	LoadCharacter = loadCharacter,
	LoadCharacterAsync = loadCharacter,
	Kick = function(player: any, message: any?)
		if isHere(player) then
			host.kick(player.UserId, Scheduler.location(coroutine.running()), tostring(message or ""))
		end
	end,
	GetJoinData = function(player: any): any
		return Members.copies(player._joinData)
	end,
}
for name, answer in
	{
		IsInGroup = false,
		IsFriendsWith = false,
		GetRankInGroup = 0,
		GetRoleInGroup = "Guest",
		GetNetworkPing = 0,
		HasAppearanceLoaded = true,
		IsVerified = false,
	}
do
	playerMethods[name] = Inert.answer(`Player.{name}`, answer)
	playerMethods[name .. "Async"] = playerMethods[name]
end

Tree.define("Player", {
	isComplete = true,
	events = "CharacterAdded CharacterRemoving CharacterAppearanceLoaded Chatted Idled OnTeleport",
	inert = [[ClearCharacterAppearance DistanceFromCharacter GetMouse GetFriendsOnline RequestStreamAroundAsync
		LoadCharacterWithHumanoidDescription WaitForDataReady]],
	methods = playerMethods,
})

local function teleport(players: { any }, data: any)
	for _, player in players do
		if isHere(player) then
			Tree.fire(getmetatable(player), "OnTeleport", Enum.TeleportState.Started)
			host.teleport(player.UserId, { SourcePlaceId = host.placeId, TeleportData = data })
		end
	end
end

local function reserveServer(): (string, string)
	return host.guid(), host.guid()
end

Tree.define("TeleportService", {
	events = "TeleportInitFailed",
	methods = {
		ReserveServer = reserveServer,
		ReserveServerAsync = reserveServer,
		TeleportAsync = function(_: any, _place: number, players: { any }, options: any?): any
			teleport(players, options and options:GetTeleportData())
			return Tree.make("TeleportAsyncResult", { PrivateServerId = "", ReservedServerAccessCode = "" })
		end,
		Teleport = function(_: any, _place: number, player: any, data: any?)
			teleport({ player }, data)
		end,
		TeleportPartyAsync = function(_: any, _place: number, players: { any }, data: any?)
			teleport(players, data)
		end,
		TeleportToPlaceInstance = function(_: any, _place: number, _job: string, player: any, _spawn: any, data: any?)
			teleport({ player }, data)
		end,
		TeleportToPrivateServer = function(
			_: any,
			_place: number,
			_code: string,
			players: { any },
			_spawn: any,
			data: any?
		)
			teleport(players, data)
		end,
	},
})
Tree.define("TeleportOptions", {
	methods = {
		SetTeleportData = function(options: any, data: any)
			getmetatable(options).data = Members.copies(data)
		end,
		GetTeleportData = function(options: any): any
			return getmetatable(options).data
		end,
	},
})

Tree.define("MarketplaceService", {
	callbacks = "ProcessReceipt",
	events = "PromptProductPurchaseFinished PromptGamePassPurchaseFinished PromptPurchaseFinished",
	methods = {
		UserOwnsGamePassAsync = Inert.answer("MarketplaceService.UserOwnsGamePassAsync", false),
		PlayerOwnsAsset = Inert.answer("MarketplaceService.PlayerOwnsAsset", false),
	},
})

local function process(id: number, receipts: { Receipt })
	for _, receipt in receipts do
		task.spawn(function()
			local decision =
				Members.invoke((Tree.service("MarketplaceService") :: Tree.Node).instance, "ProcessReceipt", {
					PurchaseId = receipt.id,
					PlayerId = id,
					ProductId = receipt.product,
					PlaceIdWherePurchased = host.placeId,
					CurrencySpent = 100,
					CurrencyType = Enum.CurrencyType.Robux,
				})
			host.decide(id, receipt.id, decision == Enum.ProductPurchaseDecision.PurchaseGranted)
		end)
	end
end

function Players.purchase(player: any, product: number)
	process(player.UserId, host.purchase(player.UserId, product))
end

function Players.find(id: number): any
	return byId[id]
end

function Players.join(id: number, joinData: any?, receipts: { Receipt })
	local name = nameOf(nil, id)
	local player = Tree.make("Player", { Name = name, DisplayName = name, UserId = id, userId = id, AccountAge = 365 })
	local node = getmetatable(player)
	node.properties._joinData = joinData or {}
	for _, className in { "Backpack", "StarterGear", "PlayerGui" } do
		Tree.new(className, className, node)
	end
	byId[id], Scheduler.actor = player, id
	Tree.setParent(node, service())
	Tree.fire(service(), "PlayerAdded", player)
	Scheduler.enqueue(process, nil, id, receipts)
	task.delay(0.5, function()
		if isHere(player) and service().instance.CharacterAutoLoads ~= false then
			loadCharacter(player)
		end
	end)
end

function Players.leave(id: number)
	local player = byId[id]
	Scheduler.actor = id
	Tree.fire(service(), "PlayerRemoving", player, Enum.PlayerExitReason.Unknown)
	removeCharacter(player)
	byId[id], player.Parent = nil, nil
end

return Players
