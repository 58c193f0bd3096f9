-- Userdata with a type name, as Roblox's own values are. Fields that begin with `_` are the runtime's.
local host = require("./host")

local Object = {}

-- Returns a constructor that takes the fields. `fallback` answers for a member that is neither a field nor a method.
function Object.kind(
	name: string,
	methods: { [string]: any },
	metamethods: { [string]: any }?,
	fallback: ((any, any) -> any)?
): ({ [string]: any }) -> any
	local template = table.clone(metamethods or {})
	template.__type = name
	template.__tostring = template.__tostring or function(): string
		return name
	end
	local lookup = {
		__index = function(fields: any, key: any): any
			local member = methods[key]
			if member == nil and fallback then
				return fallback(fields, key)
			elseif member == nil then
				error(`{key} is not a valid member of {name}`, 0)
			end
			return member
		end,
	}
	return function(fields: { [string]: any }): any
		local meta = table.clone(template)
		meta.__index = setmetatable(fields, lookup)
		return host.newuserdata(meta)
	end
end

function Object.fields(object: any): { [string]: any }
	return getmetatable(object).__index
end

return Object
