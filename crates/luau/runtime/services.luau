-- The data model, and the services that need no file of their own.
local Clock = require("./clock")
local Enum = require("./enums")
local Inert = require("./inert")
local Requests = require("./requests")
local Scheduler = require("./scheduler")
local Signal = require("./signal")
local Tree = require("./instance")
local host = require("./host")

local task = Scheduler.task
local Services = {}

local function constant(value: any): () -> any
	return function(): any
		return value
	end
end

local closers: { Scheduler.Callback } = {}
local isClosing = false

local function getService(_: any, name: any): any
	return (Tree.service(name) or error(`'{name}' is not a valid Service name`, 0)).instance
end

Tree.define("DataModel", {
	isComplete = true,
	events = "Close Loaded ServerRestartScheduled",
	methods = {
		GetService = getService,
		getService = getService,
		service = getService,
		FindService = getService,
		IsLoaded = constant(true),
		BindToClose = function(_: any, callback: any)
			if isClosing then
				error("The game is already closing", 0)
			elseif type(callback) ~= "function" then
				error("Unable to cast value to function", 0)
			end
			table.insert(closers, callback)
		end,
	},
	getters = {
		JobId = constant(host.jobId),
		GameId = constant(1000),
		PlaceId = constant(host.placeId),
		PlaceVersion = constant(1),
		CreatorId = constant(1),
		PrivateServerId = constant(""),
		PrivateServerOwnerId = constant(0),
		Workspace = function(game: any): any
			return getService(game, "Workspace")
		end,
	},
})

-- The callbacks run side by side, and the server ends when the last has returned or failed.
function Services.close()
	isClosing = true
	Tree.fire(Tree.root(), "Close")
	local reason = Enum.CloseReason.Unknown
	local threads = {}
	for index, callback in closers do
		threads[index] = task.spawn(callback, reason)
	end
	task.spawn(function()
		task.wait()
		for _, thread in threads do
			while coroutine.status(thread) ~= "dead" do
				task.wait()
			end
		end
		host.closed()
	end)
end

local FRAME_EVENTS = "PreAnimation PreSimulation Stepped PostSimulation Heartbeat"
local FRAME = 1 / host.frameRate
local frameSignals: { Signal.Signal } = {}
local frameEvents = {}
local stepped: Signal.Signal? = nil

-- A frame looks only at the signals that a script has asked for.
for order, name in string.split(FRAME_EVENTS, " ") do
	local signal: any = nil
	frameEvents[name] = function(): any
		if not signal then
			signal = Signal.new()
			signal.order, stepped = order, if name == "Stepped" then signal else stepped
			frameSignals = table.clone(frameSignals)
			table.insert(frameSignals, signal)
			table.sort(frameSignals, function(left: any, right: any): boolean
				return left.order < right.order
			end)
		end
		return signal.event
	end
end

Tree.define("RunService", {
	getters = frameEvents,
	methods = {
		IsServer = constant(true),
		IsRunning = constant(true),
		IsClient = constant(false),
		IsStudio = constant(false),
		IsRunMode = constant(false),
		IsEdit = constant(false),
	},
})

local openedAt = 0

function Services.age(): number
	return Scheduler.now() - openedAt
end

function Services.open()
	openedAt = Scheduler.now()
	Tree.root().class.findService = Tree.service
end

local function needsEveryFrame(): boolean
	for _, signal in frameSignals do
		if signal.listeners[1] then
			return true
		end
	end
	return false
end
Services.needsEveryFrame = needsEveryFrame

local fireNow = Signal.fireNow

-- Returns whether any script still listens to frames.
function Services.frame(): boolean
	local last = nil
	for _, signal in frameSignals do
		last = signal
		if signal == stepped then
			fireNow(signal, Services.age(), FRAME)
		else
			fireNow(signal, FRAME)
		end
	end
	return last ~= nil and (last.listeners[1] ~= nil or needsEveryFrame())
end

Tree.define("Workspace", {
	methods = { GetServerTimeNow = Clock.unixTime, Raycast = Inert.answer("Workspace.Raycast", nil) },
	getters = { DistributedGameTime = Services.age },
})

Tree.define("Debris", {
	methods = {
		AddItem = function(_: any, item: any, lifetime: number?)
			task.delay(lifetime or 10, function()
				item:Destroy()
			end)
		end,
	},
})

local function orError(value: any, problem: string?): any
	return if problem then error(problem, 0) else value
end

-- A request counts against the limits, reaches no network, and is answered with an empty JSON object.
local function fetch(): string
	Inert.list("HttpService.RequestAsync")
	Requests.make("HttpService.RequestAsync", {})
	return "{}"
end

Tree.define("HttpService", {
	getters = { HttpEnabled = constant(true) },
	methods = {
		JSONEncode = function(_: any, value: any): string
			return orError(host.encodeJson(value))
		end,
		JSONDecode = function(_: any, text: any): any
			return orError(host.decodeJson(Requests.text(text, 1)))
		end,
		GenerateGUID = function(_: any, hasBraces: boolean?): string
			return if hasBraces == false then host.guid() else `\{{host.guid()}}`
		end,
		UrlEncode = function(_: any, text: string): string
			return (
				string.gsub(text, "[^%w]", function(character: string): string
					return string.format("%%%02X", string.byte(character))
				end)
			)
		end,
		GetAsync = fetch,
		PostAsync = fetch,
		RequestAsync = function(): any
			return { Success = true, StatusCode = 200, StatusMessage = "OK", Headers = {}, Body = fetch() }
		end,
	},
})

Tree.define("BadgeService", {
	methods = {
		UserHasBadgeAsync = Inert.answer("BadgeService.UserHasBadgeAsync", false),
		AwardBadge = Inert.answer("BadgeService.AwardBadge", true),
		AwardBadgeAsync = Inert.answer("BadgeService.AwardBadgeAsync", true),
	},
})

return Services
