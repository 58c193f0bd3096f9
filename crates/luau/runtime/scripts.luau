-- Starting scripts, and `require`.
local Scheduler = require("./scheduler")
local Tree = require("./instance")
local host = require("./host")

type Node = Tree.Node
type Module = { thread: thread?, waiters: { thread }, ok: boolean?, result: any }

local Scripts = {}
-- The module that each thread waits for.
local awaited: { [thread]: Module } = {}
-- Where each error of a module was raised, since `require` raises it again elsewhere.
local origins: { [any]: string? } = {}

-- Follows a path such as `./Sibling`, `../Uncle`, `@self/Child` or `@game/ServerStorage/Module`.
local function resolve(from: Node?, path: string): Node
	local node = from and from.parent
	for _, part in string.split(path, "/") do
		if part == "@self" or part == "@game" then
			node = if part == "@self" then from else Tree.root()
		elseif part ~= "." and node then
			node = if part == ".." then node.parent else Tree.child(node, part)
		end
	end
	return node or error(`could not resolve the module "{path}"`, 0)
end

local function wouldDeadlock(module: Module): boolean
	local thread = module.thread
	return thread == coroutine.running() or thread ~= nil and awaited[thread] ~= nil and wouldDeadlock(awaited[thread])
end

local function load(node: Node, module: Module)
	module.thread = coroutine.running()
	local results = table.pack(xpcall(function(): ...any
		return Scripts.compile(node.id, node)()
	end, function(problem: any): any
		origins[problem or false] = origins[problem or false] or Scheduler.location(coroutine.running())
		return problem
	end))
	module.thread, module.ok, module.result = nil, results[1], results[2]
	if module.ok and results.n ~= 2 then
		module.ok, module.result = false, `Module code did not return exactly one value: {Tree.fullName(node)}`
	end
	for _, thread in module.waiters do
		Scheduler.enqueue(thread)
	end
end

local function requireFrom(from: Node?, target: any): any
	local node = if type(target) == "string"
		then resolve(from, target)
		else typeof(target) == "Instance" and getmetatable(target)
	if type(target) == "number" then
		error(`require({target}) loads a module from Roblox's site, which is not available here`, 0)
	elseif not node or not node.class.isA.ModuleScript then
		error("Attempted to call require with invalid argument(s).", 0)
	end
	local module = node.module
	if not module then
		node.module = { waiters = {} }
		module = node.module
		load(node, module)
	elseif wouldDeadlock(module) then
		error(`Requested module was required recursively: {Tree.fullName(node)}`, 0)
	elseif module.thread then
		local thread = coroutine.running()
		table.insert(module.waiters, thread)
		awaited[thread] = module
		coroutine.yield()
		awaited[thread] = nil
	end
	return if module.ok then module.result else error(module.result, 0)
end

-- `source` is the number of a project's instance, or of one of the scenario's own scripts, which have no node.
function Scripts.compile(source: number?, node: Node?): Scheduler.Callback
	local chunk, problem = host.load(
		source,
		host.environment({
			script = node and node.instance,
			require = function(target: any): any
				return requireFrom(node, target)
			end,
		})
	)
	return if problem then error(problem, 0) else chunk or function() end
end

-- An error before the first yield means that the script cannot start.
function Scripts.start(work: Scheduler.Callback)
	local thread = coroutine.create(work)
	local ok, problem = coroutine.resume(thread)
	if not ok then
		host.fail(origins[problem or false] or Scheduler.location(thread), tostring(problem), true)
	end
end

function Scripts.run(id: number)
	local node = Tree.byId(id)
	Scripts.start(function()
		if node.class.isA.ModuleScript then
			requireFrom(nil, node.instance)
		else
			Scripts.compile(id, node)()
		end
	end)
end

return Scripts
