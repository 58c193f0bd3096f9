-- The methods of every instance, and the classes that only hold things or pass messages.
local Inert = require("./inert")
local Scheduler = require("./scheduler")
local Signal = require("./signal")
local Tree = require("./instance")
local host = require("./host")

type Node = Tree.Node

local task = Scheduler.task
local methods = {}

local function nodeOf(instance: any): Node
	if typeof(instance) ~= "Instance" then
		error("Expected ':' not '.' calling member function", 0)
	end
	return getmetatable(instance)
end

local function find(node: Node, matches: (Node) -> boolean, isRecursive: boolean?): any
	for _, child in Tree.children(node) do
		local found = if matches(child) then child.instance else isRecursive and find(child, matches, true)
		if found then
			return found
		end
	end
	return nil
end

local tests: { [string]: (Node, string) -> boolean } = {
	[""] = function(node, name)
		return node.properties.Name == name
	end,
	OfClass = function(node, name)
		return node.class.name == name
	end,
	WhichIsA = function(node, name)
		return node.class.isA[name] == true
	end,
}

for suffix, test in tests do
	methods["FindFirstChild" .. suffix] = function(instance: any, name: any, isRecursive: boolean?): any
		local wanted = if name == nil then error("Argument 1 missing or nil", 0) else tostring(name)
		return find(nodeOf(instance), function(child: Node): boolean
			return test(child, wanted)
		end, isRecursive)
	end
	methods["FindFirstAncestor" .. suffix] = function(instance: any, name: string): any
		local ancestor = nodeOf(instance).parent
		while ancestor and not test(ancestor, name) do
			ancestor = ancestor.parent
		end
		return ancestor and ancestor.instance
	end
end

function methods.WaitForChild(instance: any, wanted: any, timeout: number?): any
	local node, name, thread = nodeOf(instance), tostring(wanted), coroutine.running()
	if not Tree.child(node, name) then
		local connection = Tree.signal(node, "child " .. name).event:Once(function()
			Scheduler.wake(thread)
		end)
		local timer = task.delay(timeout or 5, function()
			if timeout then
				connection:Disconnect()
				Scheduler.wake(thread)
			elseif not node.class.isA.Player then
				host.warn(
					Scheduler.location(thread),
					`Infinite yield possible on '{Tree.fullName(node)}:WaitForChild("{name}")'`
				)
			end
		end)
		coroutine.yield()
		task.cancel(timer)
	end
	local child = Tree.child(node, name)
	return child and child.instance
end

local function collect(node: Node, isRecursive: boolean, found: { any }): { any }
	for _, child in Tree.children(node) do
		table.insert(found, child.instance)
		if isRecursive then
			collect(child, true, found)
		end
	end
	return found
end

function methods.GetChildren(instance: any): { any }
	return collect(nodeOf(instance), false, {})
end

function methods.GetDescendants(instance: any): { any }
	return collect(nodeOf(instance), true, {})
end

function methods.IsA(instance: any, className: string): boolean
	return nodeOf(instance).class.isA[className] == true
end

function methods.IsDescendantOf(instance: any, ancestor: any): boolean
	return Tree.isBelow(nodeOf(instance), ancestor and getmetatable(ancestor))
end

function methods.IsAncestorOf(instance: any, descendant: any): boolean
	return typeof(descendant) == "Instance" and Tree.isBelow(nodeOf(descendant), nodeOf(instance))
end

function methods.GetFullName(instance: any): string
	return Tree.fullName(nodeOf(instance))
end

function methods.Clone(instance: any): any
	return Tree.clone(nodeOf(instance)).instance
end

function methods.Destroy(instance: any)
	local node = nodeOf(instance)
	Tree.fire(node, "Destroying")
	Tree.setParent(node, nil)
	node.isDestroyed = true
	for _, child in table.clone(node.children or {}) do
		methods.Destroy(child.instance)
	end
	node.children = {}
	for _, signal in node.signals or {} do
		Signal.close(signal)
	end
end

function methods.Remove(instance: any)
	instance.Parent = nil
end

function methods.ClearAllChildren(instance: any)
	for _, child in instance:GetChildren() do
		child:Destroy()
	end
end

function methods.GetPropertyChangedSignal(instance: any, name: string): any
	return Tree.signal(nodeOf(instance), "property " .. name).event
end

local function attributesOf(instance: any): { [string]: any }
	local node = nodeOf(instance)
	if not node.attributes then
		node.attributes = {}
		for name, value in node.id and host.attributes(node.id) or {} do
			node.attributes[name] = Tree.import(value)
		end
	end
	return node.attributes
end

function methods.GetAttribute(instance: any, name: string): any
	return attributesOf(instance)[name]
end

function methods.GetAttributes(instance: any): { [string]: any }
	return table.clone(attributesOf(instance))
end

function methods.SetAttribute(instance: any, name: string, value: any)
	local attributes = attributesOf(instance)
	if type(value) == "table" and value ~= Inert.nothing then
		error("Dictionary is not a supported attribute type", 0)
	elseif attributes[name] ~= value then
		attributes[name] = value
		Tree.fire(nodeOf(instance), "attribute " .. name)
		Tree.fire(nodeOf(instance), "AttributeChanged", name)
	end
end

function methods.GetAttributeChangedSignal(instance: any, name: string): any
	return Tree.signal(nodeOf(instance), "attribute " .. name).event
end

local tagged: { [string]: { any } } = {}

local function withTag(tag: string): { any }
	if not tagged[tag] then
		tagged[tag] = {}
		for index, id in host.tagged(tag) do
			tagged[tag][index] = Tree.byId(id).instance
		end
	end
	return tagged[tag]
end

function methods.HasTag(instance: any, tag: string): boolean
	return table.find(withTag(tag), instance) ~= nil
end

function methods.AddTag(instance: any, tag: string)
	if not methods.HasTag(instance, tag) then
		table.insert(withTag(tag), instance)
		Tree.fire(Tree.service("CollectionService") :: Node, "added " .. tag, instance)
	end
end

function methods.RemoveTag(instance: any, tag: string)
	if methods.HasTag(instance, tag) then
		table.remove(withTag(tag), table.find(withTag(tag), instance))
		Tree.fire(Tree.service("CollectionService") :: Node, "removed " .. tag, instance)
	end
end

local collection = {
	GetTagged = function(_: any, tag: string): { any }
		local found = {}
		for _, instance in withTag(tag) do
			if Tree.isBelow(nodeOf(instance), Tree.root()) then
				table.insert(found, instance)
			end
		end
		return found
	end,
	GetInstanceAddedSignal = function(service: any, tag: string): any
		return Tree.signal(nodeOf(service), "added " .. tag).event
	end,
	GetInstanceRemovedSignal = function(service: any, tag: string): any
		return Tree.signal(nodeOf(service), "removed " .. tag).event
	end,
}
for _, name in { "HasTag", "AddTag", "RemoveTag" } do
	collection[name] = function(_: any, instance: any, tag: string): any
		return typeof(instance) == "Instance" and methods[name](instance, tag)
	end
end
Tree.define("CollectionService", { methods = collection })

for name in string.gmatch("FindFirstChild GetChildren IsA IsDescendantOf Clone Destroy Remove", "%w+") do
	methods[string.lower(string.sub(name, 1, 1)) .. string.sub(name, 2)] = methods[name]
end
methods.children = methods.GetChildren

Tree.define("Instance", {
	methods = methods,
	events = "AncestryChanged AttributeChanged Changed ChildAdded ChildRemoved DescendantAdded DescendantRemoving Destroying",
	inert = "GetActor GetDebugId GetTags",
})

for name in
	string.gmatch(
		"Folder Configuration ValueBase LuaSourceContainer ServerStorage ServerScriptService ReplicatedStorage",
		"%w+"
	)
do
	Tree.define(name, { isComplete = true })
end

-- Bindables and remotes pass copies of tables, without their metatables.
local function copied(value: any, depth: number): any
	if type(value) ~= "table" or value == Inert.nothing then
		return value
	elseif depth > 100 then
		error("tables cannot be cyclic", 0)
	end
	local copy = {}
	for key, item in next, value do
		copy[key] = copied(item, depth + 1)
	end
	return copy
end

local function copies(...: any): ...any
	if select("#", ...) == 0 then
		return
	end
	local values = table.pack(...)
	for index = 1, values.n do
		values[index] = copied(values[index], 0)
	end
	return table.unpack(values, 1, values.n)
end

local function invoke(instance: any, callback: string, ...: any): ...any
	while not instance[callback] do
		instance:GetPropertyChangedSignal(callback):Wait()
	end
	return copies(instance[callback](copies(...)))
end

local function toClients() end

Tree.define("BindableEvent", {
	isComplete = true,
	events = "Event",
	methods = {
		Fire = function(event: any, ...: any)
			Tree.fire(nodeOf(event), "Event", copies(...))
		end,
	},
})
Tree.define("BindableFunction", {
	isComplete = true,
	callbacks = "OnInvoke",
	methods = {
		Invoke = function(bindable: any, ...: any): ...any
			return invoke(bindable, "OnInvoke", ...)
		end,
	},
})
Tree.define("BaseRemoteEvent", {
	isComplete = true,
	events = "OnServerEvent OnClientEvent",
	methods = { FireClient = toClients, FireAllClients = toClients },
})
Tree.define("RemoteFunction", {
	isComplete = true,
	callbacks = "OnServerInvoke",
	methods = { InvokeClient = Inert.answer("RemoteFunction.InvokeClient", nil) },
})

return { copies = copies, invoke = invoke }
