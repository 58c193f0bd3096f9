-- MemoryStoreService: hash maps, sorted maps and queues.
local Enum = require("./enums")
local Requests = require("./requests")
local Scheduler = require("./scheduler")
local Tree = require("./instance")

local LONGEST_EXPIRY = 3_888_000
local LONGEST_KEY = 128
local POLL_SECONDS = 2

local function refuse(isWrong: boolean, message: string)
	if isWrong then
		error(message, 0)
	end
end

local function expiry(seconds: any): number
	local isValid = type(seconds) == "number" and seconds >= 0 and seconds <= LONGEST_EXPIRY
	refuse(not isValid, `InvalidExpirationTime: The field 'expiration' time must be between 0 and {LONGEST_EXPIRY}.`)
	return seconds
end

local function count(number: any, most: number): number
	refuse(
		type(number) ~= "number" or number < 1 or number > most,
		`InvalidRequest: The count must be from 1 to {most}.`
	)
	return number
end

local function keyed(map: any, key: any, expires: number?): { [string]: any }
	local text = Requests.text(key, 1)
	refuse(text == "" or #text > LONGEST_KEY, `InvalidRequest: A key must have from 1 to {LONGEST_KEY} characters.`)
	return { store = map.Name, key = text, expires = expires }
end

local function item(reply: any): (any, any)
	if reply then
		return reply.value, reply.extra
	end
	return nil, nil
end

local function mapMethods(className: string): { [string]: any }
	local methods = {}

	function methods.GetAsync(map: any, key: any): (any, any)
		return item(Requests.make(className .. ".GetAsync", keyed(map, key)))
	end

	function methods.SetAsync(map: any, key: any, value: any, seconds: number, sortKey: any?): boolean
		refuse(value == nil, "Argument 2 missing or nil")
		local arguments = keyed(map, key, expiry(seconds))
		arguments.extra = sortKey
		return Requests.make(className .. ".SetAsync", arguments, value).isNew
	end

	function methods.UpdateAsync(map: any, key: any, transform: any, seconds: number): (any, any)
		local function write(reply: any): (any, any)
			local ok, value, sortKey = Requests.withoutYielding(transform, item(reply))
			refuse(not ok, "TransformCallbackFailed: Failed to invoke transformation callback.")
			return value, sortKey
		end
		return item(Requests.make(className .. ".UpdateAsync", keyed(map, key, expiry(seconds)), nil, write))
	end

	function methods.RemoveAsync(map: any, key: any)
		Requests.make(className .. ".RemoveAsync", keyed(map, key))
	end

	return methods
end

local hashMap, sortedMap, queue = mapMethods("MemoryStoreHashMap"), mapMethods("MemoryStoreSortedMap"), {}

function hashMap.ListItemsAsync(map: any, size: number): any
	local arguments = { store = map.Name, count = count(size, 200) }
	return Requests.pages("MemoryStoreHashMapPages", "MemoryStoreHashMap.ListItemsAsync", arguments)
end

function sortedMap.GetRangeAsync(map: any, direction: any, size: number, above: any?, below: any?): { any }
	return Requests.make("MemoryStoreSortedMap.GetRangeAsync", {
		store = map.Name,
		descending = direction == Enum.SortDirection.Descending,
		count = count(size, 200),
		above = if type(above) == "string" then { key = above } else above,
		below = if type(below) == "string" then { key = below } else below,
	}).items
end

function sortedMap.GetSizeAsync(map: any): number
	return Requests.make("MemoryStoreSortedMap.GetSizeAsync", { store = map.Name })
end

function queue.AddAsync(self: any, value: any, seconds: number, priority: number?)
	refuse(value == nil, "Argument 1 missing or nil")
	Requests.make(
		"MemoryStoreQueue.AddAsync",
		{ store = self.Name, expires = expiry(seconds), priority = priority },
		value
	)
end

function queue.ReadAsync(self: any, size: number, allOrNothing: boolean?, timeout: number?): (any, string?)
	local arguments = { store = self.Name, count = count(size, 100), allOrNothing = allOrNothing, hides = self._hides }
	local deadline = if timeout and timeout >= 0 then Scheduler.now() + timeout else math.huge
	while true do
		local reply = Requests.make("MemoryStoreQueue.ReadAsync", arguments)
		if reply then
			return reply.items, reply.id
		elseif Scheduler.now() >= deadline then
			return nil, nil
		end
		Scheduler.task.wait(math.min(POLL_SECONDS, deadline - Scheduler.now()))
	end
end

function queue.RemoveAsync(self: any, id: string)
	Requests.make("MemoryStoreQueue.RemoveAsync", { store = self.Name, id = Requests.text(id, 1) })
end

function queue.GetSizeAsync(self: any, skipsHidden: boolean?): number
	return Requests.make("MemoryStoreQueue.GetSizeAsync", { store = self.Name, skipsHidden = skipsHidden })
end

local service = {}
for getter, methods in { HashMap = hashMap, SortedMap = sortedMap, Queue = queue } do
	Tree.define("MemoryStore" .. getter, { isComplete = true, methods = methods })
	service["Get" .. getter] = function(_: any, name: any, hides: number?): any
		return Tree.make("MemoryStore" .. getter, { Name = Requests.text(name, 1), _hides = hides or 30 })
	end
end
Tree.define("MemoryStoreService", { isComplete = true, methods = service })

return nil
