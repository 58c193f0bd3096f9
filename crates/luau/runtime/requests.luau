-- Calls to Roblox's services: a thread asks the host, and yields until the answer.
local Scheduler = require("./scheduler")
local Tree = require("./instance")
local host = require("./host")

-- Takes the reply to an update's read. Returns the value to write, or nil to cancel, and what goes with the value.
type Transform = (any) -> (any, any)
type Pending = { thread: thread, actor: number | false, transform: Transform?, problem: string? }

local Requests = {}
local pending: { [number]: Pending } = {}
-- For each thread whose last request failed, the first of its failures in a row.
local failedSince: { [thread]: number } = setmetatable({}, { __mode = "k" }) :: any

-- `arguments` has the `store`, the `key` and whatever else the call takes.
function Requests.make(call: string, arguments: { [string]: any }, value: any, transform: Transform?): any
	local thread = coroutine.running()
	local tag, problem =
		host.request(call, Scheduler.location(thread), Scheduler.actor, failedSince[thread], arguments, value)
	if not tag then
		error(problem, 0)
	end
	pending[tag] = { thread = thread, actor = Scheduler.actor, transform = transform }
	local ok, reply = coroutine.yield()
	failedSince[thread] = if ok then nil else failedSince[thread] or tag
	if not ok then
		error(reply, 0)
	end
	return reply
end

function Requests.answer(tag: number, ok: boolean, reply: any)
	local request = pending[tag]
	pending[tag] = nil
	Scheduler.actor = request.actor
	Scheduler.wake(request.thread, ok and not request.problem, request.problem or reply)
end

function Requests.transform(tag: number, reply: any)
	local request = pending[tag]
	local ok, value, extra = pcall(request.transform :: Transform, reply)
	if ok then
		request.problem = host.write(tag, value, extra)
	else
		request.problem = value
		host.write(tag, nil, nil)
	end
end

-- Runs a script's transform function, which may not yield. If it fails, that is reported and nothing is returned.
function Requests.withoutYielding(callback: Scheduler.Callback, ...: any): (boolean, ...any)
	local thread = coroutine.create(callback)
	local results = table.pack(coroutine.resume(thread, ...))
	if results[1] and coroutine.status(thread) == "dead" then
		return table.unpack(results, 1, results.n)
	end
	local problem = if results[1] then "Callbacks cannot yield" else tostring(results[2])
	host.fail(Scheduler.location(thread), `Transform function error: {problem}`, false)
	coroutine.close(thread)
	return false
end

function Requests.text(value: any, position: number): string
	if type(value) ~= "string" and type(value) ~= "number" then
		error(if value == nil then `Argument {position} missing or nil` else "Unable to cast value to std::string", 0)
	end
	return tostring(value)
end

local function turnPage(pages: any)
	local fields = getmetatable(pages).properties
	local reply = Requests.make(fields._call, fields._arguments)
	fields._page, fields.IsFinished, fields.Cursor = reply.items, reply.cursor == nil, reply.cursor or ""
	fields._arguments.cursor = reply.cursor
	for index, item in reply.items do
		reply.items[index] = if fields._itemClass then Tree.make(fields._itemClass, item) else item
	end
end

-- Fetches the first page of a list. Items are tables, unless they have a class.
function Requests.pages(className: string, call: string, arguments: { [string]: any }, itemClass: string?): any
	local pages = Tree.make(className, { _call = call, _arguments = arguments, _itemClass = itemClass or false })
	turnPage(pages)
	return pages
end

Tree.define("Pages", {
	isComplete = true,
	methods = {
		GetCurrentPage = function(pages: any): { any }
			return table.clone(pages._page)
		end,
		AdvanceToNextPageAsync = function(pages: any)
			if pages.IsFinished then
				error("No pages to advance to", 0)
			end
			turnPage(pages)
		end,
	},
})

return Requests
