-- One server: the globals that its scripts see, and the functions through which the host runs it.
local Clock = require("./clock")
local Enum = require("./enums")
local Play = require("./play")
local Players = require("./players")
local Requests = require("./requests")
local Scheduler = require("./scheduler")
local Scripts = require("./scripts")
local Services = require("./services")
local Tree = require("./instance")
local Types = require("./datatypes")
local deliver = require("./messaging")
local host = require("./host")
require("./data_stores")
require("./memory_stores")

local task = Scheduler.task
local setTime, drain, beginFrame, nextWait =
	Scheduler.setTime, Scheduler.drain, Scheduler.beginFrame, Scheduler.nextFrame
local runFrame, needsEveryFrame = Services.frame, Services.needsEveryFrame

-- `wait`, `spawn` and `delay` run at half the frame rate.
local SHORTEST_OLD_WAIT = 0.029

local function nothing() end

local function oldWait(seconds: number?): (number, number)
	return task.wait(math.max(tonumber(seconds) or 0, SHORTEST_OLD_WAIT)), Services.age()
end

local function oldDelay(seconds: number?, callback: Scheduler.Callback)
	task.delay(math.max(tonumber(seconds) or 0, SHORTEST_OLD_WAIT), callback)
end

local game = Tree.root().instance
local workspace = game.Workspace
local globals = table.clone(Types)
for name, value in
	{
		_G = {},
		shared = {},
		game = game,
		Game = game,
		workspace = workspace,
		Workspace = workspace,
		task = task,
		os = Clock.os,
		tick = Clock.unixTime,
		time = Services.age,
		elapsedTime = Services.age,
		DateTime = Clock.DateTime,
		Enum = Enum,
		wait = oldWait,
		Wait = oldWait,
		delay = oldDelay,
		ypcall = pcall,
		print = nothing,
		collectgarbage = gcinfo,
		debug = {
			info = debug.info,
			traceback = debug.traceback,
			profilebegin = nothing,
			profileend = nothing,
			setmemorycategory = nothing,
			resetmemorycategory = nothing,
		},
		Instance = {},
	}
do
	globals[name] = value
end

function globals.spawn(callback: Scheduler.Callback)
	oldDelay(0, callback)
end

function globals.loadstring()
	error("loadstring() is not available", 0)
end

function globals.warn(...: any)
	local texts = {}
	for index = 1, select("#", ...) do
		texts[index] = tostring((select(index, ...)))
	end
	host.warn(Scheduler.location(coroutine.running()), table.concat(texts, " "))
end

-- Only the low half of an address is the same in every run.
function globals.tostring(value: any): string
	local text, kind = tostring(value), type(value)
	if kind == "number" or kind == "string" then
		return text
	end
	return (string.gsub(text, "^(%a+: 0x)%x%x%x%x%x%x%x%x", "%100000000"))
end

function globals.Instance.new(className: any, parent: any?): any
	local facts = type(className) == "string" and Tree.class(className).facts
	if not facts or not facts.isCreatable then
		error(`Unable to create an Instance of type "{className}"`, 0)
	end
	local instance = Tree.new(className).instance
	instance.Parent = parent
	return instance
end

-- Returns the next frame that the server needs: 0 for every frame, and nil for none.
local function entry(work: Scheduler.Callback): (number, ...any) -> number?
	return function(now: number, ...: any): number?
		setTime(now)
		work(...)
		drain()
		return if needsEveryFrame() then 0 else nextWait()
	end
end

return {
	globals = globals,
	read = Play.read,
	survey = Play.survey,
	start = entry(function(seed: number, scripts: { number }, play: any, values: { any })
		math.randomseed(seed)
		Services.open()
		for _, id in scripts do
			Scripts.run(id)
		end
		Play.load(play, values)
	end),
	frame = function(now: number, frame: number): number?
		beginFrame(now, frame)
		return if runFrame() then 0 else nextWait()
	end,
	join = entry(Players.join),
	leave = entry(Players.leave),
	play = entry(Play.start),
	stop = entry(Play.stop),
	close = entry(Services.close),
	answer = entry(Requests.answer),
	transform = entry(Requests.transform),
	deliver = entry(deliver),
}
