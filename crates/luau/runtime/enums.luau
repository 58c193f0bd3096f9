-- `Enum`, from Roblox's reflection data.
local Object = require("./object")
local host = require("./host")

local newItem = Object.kind("EnumItem", {
	IsA = function(item: any, name: string): boolean
		return item.EnumType._name == name
	end,
}, {
	__tostring = function(item: any): string
		return `Enum.{item.EnumType._name}.{item.Name}`
	end,
})

local function finder(field: string): (any, any) -> any
	return function(enum: any, wanted: any): any
		for _, item in enum._items do
			if item[field] == wanted then
				return item
			end
		end
		return nil
	end
end

local newEnum = Object.kind("Enum", {
	FromName = finder("Name"),
	FromValue = finder("Value"),
	GetEnumItems = function(enum: any): { any }
		return table.clone(enum._items)
	end,
}, {
	__tostring = function(enum: any): string
		return enum._name
	end,
})

return Object.kind("Enums", {}, nil, function(known: any, name: any): any
	local items = host.enum(tostring(name)) or error(`{name} is not a valid member of "Enum"`, 0)
	local fields: any = { _name = name, _items = {} }
	local enum = newEnum(fields)
	for index, item in items do
		fields[item.name] = newItem({ Name = item.name, Value = item.value, EnumType = enum })
		fields._items[index] = fields[item.name]
	end
	known[name] = enum
	return enum
end)({})
