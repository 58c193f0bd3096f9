-- The scenario's side of a server: what each player does, and the values that are audited.
local Members = require("./members")
local Players = require("./players")
local Scheduler = require("./scheduler")
local Scripts = require("./scripts")
local Tree = require("./instance")

type Reader = (any) -> any

local task = Scheduler.task
local Play = {}
local play: Scheduler.Callback? = nil
local readers: { Reader } = {}
local playing: { [any]: thread } = {}

local function expect(value: any, className: string, position: number)
	if typeof(value) ~= "Instance" or not getmetatable(value).class.isA[className] then
		error(`argument {position} must be a {className}, and is {tostring(value)}`, 0)
	end
end

local sim = {}

function sim.fire(remote: any, player: any, ...: any)
	expect(remote, "BaseRemoteEvent", 1)
	expect(player, "Player", 2)
	if playing[player] then
		Scheduler.actor = player.UserId
		Tree.fire(getmetatable(remote), "OnServerEvent", player, Members.copies(...))
	end
end

function sim.invoke(remote: any, player: any, ...: any): ...any
	expect(remote, "RemoteFunction", 1)
	expect(player, "Player", 2)
	local caller, arguments, results = coroutine.running(), table.pack(...), {}
	if playing[player] then
		Scheduler.actor = player.UserId
		-- The server's handler goes on if the player leaves, so it has a thread of its own.
		task.defer(function()
			task.defer(function(handler: thread)
				while coroutine.status(handler) ~= "dead" do
					task.wait()
				end
				Scheduler.wake(caller)
			end, coroutine.running())
			results =
				table.pack(Members.invoke(remote, "OnServerInvoke", player, table.unpack(arguments, 1, arguments.n)))
		end)
	end
	coroutine.yield()
	return table.unpack(results, 1, results.n)
end

function sim.purchase(player: any, product: number?)
	expect(player, "Player", 1)
	if playing[player] then
		Scheduler.actor = player.UserId
		Players.purchase(player, product or 1)
	end
end

-- Each part of a path is a child, or else an attribute. A value object stands for its value.
local function pathReader(path: { string }): Reader
	return function(player: any): any
		local found = player
		for _, name in path do
			if typeof(found) ~= "Instance" then
				return nil
			end
			local child = Tree.child(getmetatable(found), name)
			if child then
				found = child.instance
			elseif name ~= "Value" or not found:IsA("ValueBase") then
				found = found:GetAttribute(name)
			end
		end
		return found
	end
end

-- A folder stands for the values in it, by name.
local function contents(value: any): any
	if typeof(value) ~= "Instance" then
		return value
	elseif value:IsA("ValueBase") then
		return value.Value
	end
	local values = value:GetAttributes()
	for _, child in value:GetChildren() do
		local name = child.Name
		while values[name] ~= nil do
			name ..= "+"
		end
		values[name] = contents(child)
	end
	return values
end

local function ownFunction(source: any): Scheduler.Callback
	local result = Scripts.compile(source.id)()
	return if type(result) == "function" then result else error(`{source.name} must return a function`, 0)
end

function Play.load(playSource: any, values: { any })
	Scripts.start(function()
		for index, value in values do
			readers[index] = if value.path then pathReader(value.path) else ownFunction(value)
		end
		play = playSource and ownFunction(playSource)
	end)
end

function Play.start(id: number)
	local player = Players.find(id)
	if play then
		playing[player] = coroutine.create(play)
		task.spawn(playing[player], player, sim)
	end
end

function Play.stop(id: number)
	local player = Players.find(id)
	if playing[player] then
		task.cancel(playing[player])
		playing[player] = nil
	end
end

-- A function that fails or yields has found no value yet. Its message is kept, in case it never finds one.
function Play.read(id: number): (string?, ...any)
	local values, problem = {}, nil
	for index, reader in readers do
		local thread = coroutine.create(reader)
		local ok, value = coroutine.resume(thread, Players.find(id))
		if ok and coroutine.status(thread) == "dead" then
			values[index] = contents(value)
		else
			problem = if ok then "the function of an audited value yields" else tostring(value)
			coroutine.close(thread)
		end
	end
	return problem, table.unpack(values, 1, #readers)
end

local function expression(node: Tree.Node): string
	if not node.parent then
		return "game"
	end
	local name = node.properties.Name
	return expression(node.parent)
		.. if string.match(name, "^[%a_][%w_]*$") then `.{name}` else string.format("[%q]", name)
end

-- What an audit or a `play` script could use: the paths of a player's values, and the remotes that have a handler.
function Play.survey(id: number): ({ string }, { string })
	local player, values, remotes = Players.find(id), {}, {}
	for _, found in player:GetDescendants() do
		if found:IsA("ValueBase") and not found:IsA("ObjectValue") then
			table.insert(values, string.sub(found:GetFullName(), #player:GetFullName() + 2))
		end
	end
	for name in player:GetAttributes() do
		table.insert(values, name)
	end
	local function search(node: Tree.Node)
		local event = node.signals and node.signals.OnServerEvent
		if event and event.listeners[1] or rawget(node.properties, "OnServerInvoke") then
			table.insert(remotes, `{if event then "fire" else "invoke"} {expression(node)}`)
		end
		for _, child in node.children or {} do
			search(child)
		end
	end
	search(Tree.root())
	return values, remotes
end

return Play
