-- DataStoreService. This file checks arguments and shapes results; the host keeps the values.
local Enum = require("./enums")
local Inert = require("./inert")
local Requests = require("./requests")
local Tree = require("./instance")
local host = require("./host")

local LIMITS = host.limits
local MOST_USER_IDS = 4

local function checked(value: any, position: number, what: string, most: number, codes: { string }): string
	local text = Requests.text(value, position)
	if text == "" then
		error(`{codes[1]}{what} can't be empty.`, 0)
	elseif #text > most then
		error(`{codes[2]}{what} exceeds the {most} character limit.`, 0)
	end
	return text
end

local function keyed(store: any, key: any, arguments: { [string]: any }?): { [string]: any }
	local all = arguments or {}
	all.store, all.key = store._name, store._prefix .. checked(key, 1, "Key name", LIMITS.key, { "101: ", "102: " })
	return all
end

-- The user ids and the metadata that are written with a value.
local function attributes(userIds: any, metadata: any): { [string]: any }
	if metadata ~= nil and type(metadata) ~= "table" then
		error("513: Attribute metadata format is invalid.", 0)
	elseif metadata and next(metadata) and #(host.encodeJson(metadata) or "") > LIMITS.metadata then
		error(`511: Metadata attribute size exceeds {LIMITS.metadata} limit.`, 0)
	elseif userIds ~= nil and type(userIds) ~= "table" then
		error("Unable to cast to Array", 0)
	elseif userIds and #userIds > MOST_USER_IDS then
		error(`512: UserID size exceeds {MOST_USER_IDS} limit.`, 0)
	end
	for _, id in userIds or {} do
		if not tonumber(id) then
			error("513: Attribute userId format is invalid.", 0)
		end
	end
	return { userIds = userIds, metadata = metadata }
end

local function entry(store: any, reply: any): (any, any)
	if not reply or store._calls ~= "" then
		return reply and reply.value, nil
	end
	local written = reply.extra or {}
	return reply.value,
		Tree.make("DataStoreKeyInfo", {
			Version = reply.version,
			CreatedTime = reply.created,
			UpdatedTime = reply.updated,
			_userIds = written.userIds or {},
			_metadata = written.metadata or {},
		})
end

local function copyOf(field: string): (any) -> any
	return function(owner: any): any
		return table.clone(getmetatable(owner).properties[field])
	end
end

local function pageSize(size: number?, default: number): number
	return if size and size >= 1 then math.floor(size) else default
end

local global, standard, ordered, service = {}, {}, {}, {}

function global.GetAsync(store: any, key: any, options: any?): (any, any)
	local arguments = keyed(store, key, { skipsCache = options ~= nil and not options.UseCache })
	return entry(store, Requests.make(store._calls .. "GetAsync", arguments))
end

function global.SetAsync(store: any, key: any, value: any, userIds: any?, options: any?): string?
	local arguments = keyed(store, key, { extra = attributes(userIds, options and options:GetMetadata()) })
	if value == nil then
		error("Argument 2 missing or nil", 0)
	end
	local reply = Requests.make(store._calls .. "SetAsync", arguments, value)
	return if store._calls == "" then reply.version else nil
end

function global.IncrementAsync(store: any, key: any, delta: number?, userIds: any?, options: any?): (any, any)
	local arguments = keyed(store, key, { extra = attributes(userIds, options and options:GetMetadata()) })
	return entry(store, Requests.make(store._calls .. "IncrementAsync", arguments, delta or 1))
end

function global.UpdateAsync(store: any, key: any, transform: any): (any, any)
	if type(transform) ~= "function" then
		error("Unable to cast value to function", 0)
	end
	local function write(reply: any): (any, any)
		local _, value, userIds, metadata = Requests.withoutYielding(transform, entry(store, reply))
		return value, if value == nil then nil else attributes(userIds, metadata)
	end
	return entry(store, Requests.make(store._calls .. "UpdateAsync", keyed(store, key), nil, write))
end

function global.RemoveAsync(store: any, key: any): (any, any)
	return entry(store, Requests.make(store._calls .. "RemoveAsync", keyed(store, key)))
end

function global.OnUpdate(): any
	return Inert.member("GlobalDataStore", "OnUpdate")
end

function standard.GetVersionAsync(store: any, key: any, version: any): (any, any)
	return entry(store, Requests.make("GetVersionAsync", keyed(store, key, { version = Requests.text(version, 2) })))
end

function standard.GetVersionAtTimeAsync(store: any, key: any, timestamp: number): (any, any)
	return entry(store, Requests.make("GetVersionAtTimeAsync", keyed(store, key, { at = timestamp })))
end

function standard.RemoveVersionAsync(store: any, key: any, version: any)
	Requests.make("RemoveVersionAsync", keyed(store, key, { version = Requests.text(version, 2) }))
end

function standard.ListVersionsAsync(
	store: any,
	key: any,
	direction: any?,
	from: number?,
	to: number?,
	size: number?
): any
	local arguments = keyed(store, key, {
		descending = direction == Enum.SortDirection.Descending,
		least = from,
		most = if to ~= 0 then to else nil,
		count = pageSize(size, 1024),
	})
	return Requests.pages("DataStoreVersionPages", "ListVersionsAsync", arguments, "DataStoreObjectVersionInfo")
end

function standard.ListKeysAsync(
	store: any,
	prefix: string?,
	size: number?,
	cursor: string?,
	skipsDeleted: boolean?
): any
	return Requests.pages("DataStoreKeyPages", "ListKeysAsync", {
		store = store._name,
		scope = store._prefix,
		prefix = prefix,
		count = pageSize(size, 50),
		cursor = cursor,
		skipsDeleted = skipsDeleted,
	}, "DataStoreKey")
end

function ordered.GetSortedAsync(store: any, ascending: boolean, size: number, least: number?, most: number?): any
	if type(size) ~= "number" or size < 1 or size > 100 then
		error("106: PageSize must be within a predefined range.", 0)
	elseif (least or 0) % 1 ~= 0 or (most or 0) % 1 ~= 0 then
		error(`106: {if (least or 0) % 1 ~= 0 then "MinValue" else "MaxValue"} must be an integer.`, 0)
	elseif least and most and most < least then
		error("107: MaxValue must be greater than or equal to MinValue.", 0)
	end
	local arguments = { store = store._name, scope = store._prefix, descending = not ascending, count = size }
	arguments.least, arguments.most = least, most
	return Requests.pages("DataStorePages", "GetSortedAsync", arguments)
end

function ordered.BatchGetAsync(store: any, keys: { string }): { [string]: any }
	return Requests.make("BatchGetAsync", { store = store._name, scope = store._prefix, keys = keys, count = #keys })
end

local opened: { [string]: any } = setmetatable({}, { __mode = "v" }) :: any

-- `calls` is what the names of the store's calls begin with.
local function open(className: string, calls: string, name: any, scope: any, hasAllScopes: boolean?): any
	local store = checked(name, 1, "DataStore name", LIMITS.store, { "", "" })
	local prefix = ""
	if not hasAllScopes then
		prefix = checked(scope or LIMITS.defaultScope, 2, "DataStore scope", LIMITS.scope, { "", "" }) .. "/"
	end
	local identity = `{calls}\0{store}\0{prefix}`
	local instance = opened[identity]
		or Tree.make(className, { Name = store, _name = store, _prefix = prefix, _calls = calls })
	opened[identity] = instance
	return instance
end

function service.GetDataStore(_: any, name: any, scope: any?, options: any?): any
	return open("DataStore", "", name, scope, options and options.AllScopes)
end

function service.GetOrderedDataStore(_: any, name: any, scope: any?): any
	return open("OrderedDataStore", "OrderedDataStore.", name, scope)
end

function service.GetGlobalDataStore(): any
	return open("DataStore", "", "__global__", "u")
end

function service.ListDataStoresAsync(_: any, prefix: string?, size: number?, cursor: string?): any
	local arguments = { prefix = prefix, count = pageSize(size, 32), cursor = cursor }
	return Requests.pages("DataStoreListingPages", "ListDataStoresAsync", arguments, "DataStoreInfo")
end

local function requestType(value: any): string
	local types = Enum.DataStoreRequestType
	local item = if typeof(value) == "EnumItem" then value else types:FromName(value) or types:FromValue(value)
	return (item or error("Unable to cast value to DataStoreRequestType", 0)).Name
end

function service.GetRequestBudgetForRequestType(_: any, kind: any): number
	return host.budget(requestType(kind))
end

function service.SetRateLimitForRequestType(_: any, kind: any, base: number, perPlayer: number)
	local problem = host.setRateLimit(requestType(kind), tonumber(base) or -1, tonumber(perPlayer) or -1)
	if problem then
		error(problem, 0)
	end
end

local withMetadata = {
	isComplete = true,
	methods = {
		SetMetadata = function(options: any, metadata: any)
			getmetatable(options).metadata = table.clone(metadata)
		end,
		GetMetadata = function(options: any): any
			return table.clone(getmetatable(options).metadata or {})
		end,
	},
}

Tree.define("DataStoreService", { isComplete = true, methods = service })
Tree.define("GlobalDataStore", { isComplete = true, methods = global })
Tree.define("DataStore", { methods = standard })
Tree.define("OrderedDataStore", { methods = ordered })
-- The reflection data has no default for this property.
Tree.define("DataStoreGetOptions", {
	isComplete = true,
	getters = {
		UseCache = function(): boolean
			return true
		end,
	},
})
Tree.define("DataStoreSetOptions", withMetadata)
Tree.define("DataStoreIncrementOptions", withMetadata)
Tree.define("DataStoreOptions", { isComplete = true, methods = { SetExperimentalFeatures = function() end } })
Tree.define("DataStoreKeyInfo", {
	isComplete = true,
	methods = { GetUserIds = copyOf("_userIds"), GetMetadata = copyOf("_metadata") },
})

return nil
