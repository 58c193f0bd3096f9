-- Loads the runtime's modules, sets the scripts' globals, and returns the functions that the host calls.
local host, globals, facts = ...

for name, fact in facts do
	host[name] = fact
end

local modules: { [string]: any } = { ["./host"] = host }
local toGlobals = { __index = globals }

function host.environment(names: { [string]: any }): { [string]: any }
	return setmetatable(names, toGlobals)
end

local function requireModule(name: string): any
	if modules[name] == nil then
		modules[name] = assert(host.loadModule(name, host.environment({ require = requireModule })))() or false
	end
	return modules[name]
end

local server = requireModule("./server")
for name, value in server.globals do
	globals[name] = value
end

local entries = {}
for index, name in host.entries do
	entries[index] = server[name]
end
return table.unpack(entries)
