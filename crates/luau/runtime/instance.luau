-- The tree of instances. An instance is userdata, and its metatable is its node. The project's instances get their
-- nodes only when a script looks at them, so a large place costs little on each server.
local Enum = require("./enums")
local Inert = require("./inert")
local Signal = require("./signal")
local Types = require("./datatypes")
local host = require("./host")

-- What the runtime adds to a class. Reflection data has properties, but no methods or events.
export type Definition = {
	methods: { [string]: any }?,
	-- Properties that are computed on each read.
	getters: { [string]: (any) -> any }?,
	-- Lists of names, separated by spaces.
	events: string?,
	callbacks: string?,
	inert: string?,
	-- An unknown member is an error, as on Roblox. In other classes it is inert.
	isComplete: boolean?,
}

export type Node = {
	instance: any,
	class: any,
	properties: { [any]: any },
	parent: Node?,
	-- The number of the project's instance that it is, or is a clone of.
	id: number?,
	[string]: any,
}

local Tree = {}
local NODE = table.freeze({})
local definitions: { [string]: Definition } = {}
local classes: { [string]: any } = {}
local byId: { [number]: Node } = {}

function Tree.define(className: string, definition: Definition)
	definitions[className] = definition
end

function Tree.class(name: string): any
	if classes[name] then
		return classes[name]
	end
	local facts, own = host.class(name), definitions[name] or {}
	local base = name ~= "Instance" and Tree.class(facts and facts.superclass or "Instance")
	local class =
		{ name = name, facts = facts, properties = {}, isComplete = own.isComplete or base and base.isComplete }
	for _, part in { "methods", "getters", "events", "callbacks", "inert", "isA" } do
		class[part] = if base then table.clone(base[part]) else {}
		if type(own[part]) == "string" then
			for member in string.gmatch(own[part], "%w+") do
				class[part][member] = true
			end
		else
			for member, value in own[part] or {} do
				class[part][member] = value
			end
		end
	end
	class.isA[name], class.isA.Object = true, true
	classes[name] = class
	return class
end

local function propertyOf(class: any, key: any): any
	if class.properties[key] == nil then
		class.properties[key] = type(key) == "string" and host.property(class.name, key) or false
	end
	return class.properties[key]
end

function Tree.children(node: Node): { Node }
	if not node.children then
		node.children = {}
		for index, id in host.children(node.id) do
			local child = Tree.new(table.unpack(host.describe(id)))
			child.id, child.parent, child.properties.Parent, child.children = id, node, node.instance, nil
			byId[id] = if byId[node.id :: number] == node then child else byId[id]
			node.children[index] = child
		end
	end
	return node.children
end

function Tree.byId(id: number): Node
	if not byId[id] then
		Tree.children(Tree.byId(host.parent(id)))
	end
	return byId[id]
end

-- A value of the project or of the reflection data. The host gives those that are not plain as a list: a kind and parts.
function Tree.import(value: any, enum: string?): any
	if type(value) ~= "table" then
		return if enum and value then Enum[enum]:FromValue(value) else value
	elseif value[1] == "Instance" then
		return Tree.byId(value[2]).instance
	end
	return if Types[value[1]] then Types[value[1]].new(table.unpack(value, 2)) else Inert.nothing
end

function Tree.child(node: Node, name: any): Node?
	for _, child in Tree.children(node) do
		if child.properties.Name == name then
			return child
		end
	end
	return nil
end

function Tree.fullName(node: Node): string
	local parent = node.parent
	return if parent and parent.class.name ~= "DataModel"
		then `{Tree.fullName(parent)}.{node.properties.Name}`
		else node.properties.Name
end

function Tree.signal(node: Node, name: string): Signal.Signal
	node.signals = node.signals or {}
	node.signals[name] = node.signals[name] or Signal.new()
	return node.signals[name]
end

function Tree.fire(node: Node, name: string, ...: any)
	if node.signals then
		Signal.fire(node.signals[name], ...)
	end
end

local function notAMember(node: Node, key: any)
	error(`{key} is not a valid member of {node.class.name} "{Tree.fullName(node)}"`, 0)
end

local lookup = {}

function lookup.__index(properties: any, key: any): any
	local node = properties[NODE]
	local class = node.class
	if class.methods[key] then
		properties[key] = class.methods[key]
		return class.methods[key]
	elseif class.getters[key] then
		return class.getters[key](node.instance)
	elseif class.events[key] then
		properties[key] = Tree.signal(node, key).event
		return properties[key]
	elseif key == "Parent" or class.callbacks[key] or node.cleared and node.cleared[key] then
		return nil
	end
	local property = propertyOf(class, key)
	if property then
		local stored = node.id and host.stored(node.id, key)
		local value = Tree.import(if stored == nil then property.default else stored, property.enum)
		rawset(properties, key, value)
		return value
	end
	local child = Tree.child(node, key)
	if child then
		node.knownChildren = node.knownChildren or {}
		node.knownChildren[key], properties[key] = true, child.instance
		return child.instance
	end
	local service = class.findService and class.findService(key)
	if service then
		return service.instance
	elseif class.isComplete and not class.inert[key] then
		notAMember(node, key)
	end
	return Inert.member(class.name, key)
end

-- A child that a script has found by its name is kept among the properties, until it leaves or that name is given anew.
local function forgetChild(node: Node, name: any)
	if node.knownChildren and node.knownChildren[name] then
		node.knownChildren[name], node.properties[name] = nil, nil
	end
end

local function eachBelow(node: Node, visit: (Node) -> ())
	visit(node)
	-- An instance without a node yet has no listeners.
	for _, child in node.children or {} do
		eachBelow(child, visit)
	end
end

local function tellAncestors(first: Node?, event: string, node: Node)
	local ancestor = first
	while ancestor do
		if ancestor.signals and ancestor.signals[event] then
			local signal = ancestor.signals[event]
			eachBelow(node, function(moved: Node)
				Signal.fire(signal, moved.instance)
			end)
		end
		ancestor = ancestor.parent
	end
end

function Tree.isBelow(node: Node, ancestor: Node?): boolean
	return node.parent ~= nil and (node.parent == ancestor or Tree.isBelow(node.parent, ancestor))
end

function Tree.setParent(node: Node, parent: Node?)
	local old, instance = node.parent, node.instance
	if old == parent then
		return
	elseif node.isDestroyed then
		error(`The Parent property of {node.properties.Name} is locked`, 0)
	elseif parent and (parent == node or Tree.isBelow(parent, node)) then
		error(`Attempt to set parent of {Tree.fullName(node)} would result in circular reference`, 0)
	end
	if old then
		tellAncestors(old, "DescendantRemoving", node)
		table.remove(old.children, table.find(old.children, node))
		forgetChild(old, node.properties.Name)
		Tree.fire(old, "ChildRemoved", instance)
	end
	node.parent, node.properties.Parent = parent, parent and parent.instance
	if parent then
		table.insert(Tree.children(parent), node)
		Tree.fire(parent, "ChildAdded", instance)
		Tree.fire(parent, "child " .. node.properties.Name)
		tellAncestors(parent, "DescendantAdded", node)
	end
	eachBelow(node, function(moved: Node)
		Tree.fire(moved, "AncestryChanged", instance, parent and parent.instance)
	end)
	Tree.fire(node, "property Parent")
end

local function coerce(property: any, key: string, value: any): any
	local kind = property.kind
	if kind == "integer" or kind == "number" then
		local number = tonumber(value) or 0
		return if kind == "integer" then math.round(number) else number
	elseif kind == "boolean" then
		return not not value
	elseif kind == "string" and type(value) ~= "string" and type(value) ~= "number" and value ~= Inert.nothing then
		error(`Unable to assign property {key}. string expected, got {typeof(value)}`, 0)
	end
	return if kind == "string" then tostring(value) else value
end

local function assign(instance: any, key: any, value: any)
	local node = getmetatable(instance)
	local class, properties = node.class, node.properties
	if key == "Parent" then
		if value ~= nil and value ~= Inert.nothing and typeof(value) ~= "Instance" then
			error(`invalid argument #3 (Instance expected, got {typeof(value)})`, 0)
		end
		Tree.setParent(node, if typeof(value) == "Instance" then getmetatable(value) else nil)
		return
	end
	local property = propertyOf(class, key)
	if property then
		value = coerce(property, key, value)
		if properties[key] == value then
			return
		end
	elseif class.isComplete and not class.callbacks[key] and not class.inert[key] then
		notAMember(node, key)
	else
		forgetChild(node, key)
	end
	if key == "Name" and node.parent then
		forgetChild(node.parent, properties.Name)
		forgetChild(node.parent, value)
	end
	properties[key] = value
	if value == nil then
		node.cleared = node.cleared or {}
		node.cleared[key] = true
	elseif key == "Name" and node.parent then
		Tree.fire(node.parent, "child " .. value)
	end
	if node.signals then
		Tree.fire(node, "property " .. key)
		if not class.isA.ValueBase then
			Tree.fire(node, "Changed", key)
		elseif key == "Value" then
			Tree.fire(node, "Changed", value)
		end
	end
end

local function nameOf(instance: any): string
	return instance.Name
end

function Tree.new(className: string, name: string?, parent: Node?): Node
	local properties = setmetatable({ Name = name or className, ClassName = className }, lookup)
	local node: any = {
		__index = properties,
		__newindex = assign,
		__tostring = nameOf,
		__type = "Instance",
		class = Tree.class(className),
		properties = properties,
		children = {},
	}
	properties[NODE], node.instance = node, host.newuserdata(node)
	Tree.setParent(node, parent)
	return node
end

-- An instance that the runtime hands to a script, with these properties and private fields.
function Tree.make(className: string, properties: { [string]: any }): any
	local node = Tree.new(className)
	for key, value in properties do
		node.properties[key] = value
	end
	return node.instance
end

function Tree.clone(node: Node, parent: Node?): Node
	local copy = Tree.new(node.class.name, node.properties.Name, parent)
	for key, value in next, node.properties do
		local isChild = node.knownChildren and node.knownChildren[key]
		if key ~= NODE and key ~= "Parent" and not node.class.events[key] and not isChild then
			copy.properties[key] = value
		end
	end
	copy.id, copy.cleared = node.id, node.cleared and table.clone(node.cleared)
	copy.attributes, copy.children = node.attributes and table.clone(node.attributes), node.children and {}
	for _, child in node.children or {} do
		Tree.clone(child, copy)
	end
	return copy
end

function Tree.root(): Node
	if not byId[0] then
		byId[0] = Tree.new("DataModel", "Game")
		byId[0].id, byId[0].children = 0, nil
	end
	return byId[0]
end

-- Finds a service, or makes it. Returns nil if Roblox has no such service.
function Tree.service(name: any): Node?
	local root = Tree.root()
	for _, child in Tree.children(root) do
		if child.class.name == name then
			return child
		end
	end
	local facts = type(name) == "string" and host.class(name)
	return if facts and facts.isService then Tree.new(name, name, root) else nil
end

return Tree
