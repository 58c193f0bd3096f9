-- Stands in for whatever has nothing to do with data. It takes any use, does nothing, and is listed in the report.
local Scheduler = require("./scheduler")
local host = require("./host")

local meta = {}
local nothing = setmetatable({}, meta)

local function itself(): any
	return nothing
end

local function forever()
	coroutine.yield()
end

function meta.__index(_: any, key: any): any
	if key == "Wait" or key == "wait" then
		return forever
	end
	return if type(key) == "string" then nothing else nil
end

function meta.__newindex() end

function meta.__tostring(): string
	return "inert"
end

function meta.__concat(left: any, right: any): string
	return tostring(left) .. tostring(right)
end

for _, operator in { "__call", "__add", "__sub", "__mul", "__div", "__idiv", "__mod", "__pow", "__unm" } do
	meta[operator] = itself
end

local function yielding(): any
	Scheduler.task.wait()
	return nothing
end

local Inert = { nothing = nothing }
local listed: { [string]: boolean } = {}

function Inert.list(name: string)
	if not listed[name] then
		listed[name] = true
		host.inert(name)
	end
end

function Inert.member(owner: string, key: any): any
	Inert.list(`{owner}.{key}`)
	return if string.sub(tostring(key), -5) == "Async" then yielding else nothing
end

-- A method that always gives the same answer.
function Inert.answer(name: string, answer: any): () -> any
	return function(): any
		Inert.list(name)
		return if type(answer) == "table" then table.clone(answer) else answer
	end
end

return Inert
