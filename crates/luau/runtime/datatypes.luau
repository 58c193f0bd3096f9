-- The value types that games keep in saved data. The other types are inert.
local Inert = require("./inert")
local Object = require("./object")
local host = require("./host")

local Types: { [string]: any } = {}

local function library(name: string, members: { [string]: any })
	Types[name] = setmetatable(members, {
		__index = function(_: any, key: any): any
			return Inert.member(name, key)
		end,
	})
end

-- A type that is a list of named components, and is equal to another with the same components.
local function record(name: string, components: { string }, methods: any?, operators: any?): (...any) -> any
	local meta = table.clone(operators or {})
	function meta.__eq(left: any, right: any): boolean
		return tostring(left) == tostring(right)
	end
	function meta.__tostring(value: any): string
		local texts = {}
		for index, component in components do
			texts[index] = tostring(value[component])
		end
		return table.concat(texts, ", ")
	end
	local new = Object.kind(name, methods or {}, meta, function(_: any, key: any): any
		return Inert.member(name, key)
	end)
	return function(...: any): any
		local fields = {}
		for index, component in components do
			fields[component] = select(index, ...) or 0
		end
		return new(fields)
	end
end

local function vector3(x: number?, y: number?, z: number?): vector
	return vector.create(x or 0, y or 0, z or 0)
end

local vectorMethods = { Dot = vector.dot, Cross = vector.cross, Abs = vector.abs, Floor = vector.floor }
vectorMethods.Min, vectorMethods.Max = vector.min, vector.max
function vectorMethods.Lerp(from: vector, to: vector, alpha: number): vector
	return from + (to - from) * alpha
end

host.setVectorMetatable({
	__type = "Vector3",
	__index = function(value: vector, key: string): any
		if key == "Magnitude" or key == "magnitude" then
			return vector.magnitude(value)
		elseif key == "Unit" or key == "unit" then
			return vector.normalize(value)
		end
		return vectorMethods[key] or Inert.member("Vector3", key)
	end,
})

local X, Y, Z = vector3(1, 0, 0), vector3(0, 1, 0), vector3(0, 0, 1)
library("Vector3", { new = vector3, zero = vector.zero, one = vector.one, xAxis = X, yAxis = Y, zAxis = Z })

local frameMethods, frameOperators = {}, {}
local newFrame: (...any) -> any

local function frame(position: vector, x: vector, y: vector, z: vector): any
	local value = newFrame(position, x, y, z)
	local fields = Object.fields(value)
	fields.X, fields.Y, fields.Z, fields.p = position.x, position.y, position.z, position
	fields.RightVector, fields.UpVector, fields.LookVector = x, y, -z
	return value
end

local function rotate(by: any, direction: vector): vector
	return by.XVector * direction.x + by.YVector * direction.y + by.ZVector * direction.z
end

function frameOperators.__mul(left: any, right: any): any
	if type(right) == "vector" then
		return left.Position + rotate(left, right)
	end
	local x, y, z = rotate(left, right.XVector), rotate(left, right.YVector), rotate(left, right.ZVector)
	return frame(left * right.Position, x, y, z)
end

function frameOperators.__add(left: any, offset: vector): any
	return frame(left.Position + offset, left.XVector, left.YVector, left.ZVector)
end

function frameOperators.__sub(left: any, offset: vector): any
	return left + -offset
end

newFrame = record("CFrame", { "Position", "XVector", "YVector", "ZVector" }, frameMethods, frameOperators)

function frameMethods.GetComponents(of: any): ...number
	local x, y, z = of.XVector, of.YVector, of.ZVector
	return of.X, of.Y, of.Z, x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z
end

function frameMethods.Inverse(of: any): any
	local x, y, z = of.XVector, of.YVector, of.ZVector
	local turn = frame(vector.zero, vector3(x.x, y.x, z.x), vector3(x.y, y.y, z.y), vector3(x.z, y.z, z.z))
	return turn - rotate(turn, of.Position)
end

frameMethods.ToWorldSpace = frameOperators.__mul
function frameMethods.ToObjectSpace(origin: any, other: any): any
	return origin:Inverse() * other
end

local function lookAt(position: vector, target: vector): any
	local z = vector.normalize(position - target)
	local x = vector.normalize(vector.cross(Y, z))
	return frame(position, x, vector.cross(z, x), z)
end

local function angles(x: number, y: number, z: number): any
	local sin, cos, origin = math.sin, math.cos, vector.zero
	return frame(origin, X, vector3(0, cos(x), sin(x)), vector3(0, -sin(x), cos(x)))
		* frame(origin, vector3(cos(y), 0, -sin(y)), Y, vector3(sin(y), 0, cos(y)))
		* frame(origin, vector3(cos(z), sin(z), 0), vector3(-sin(z), cos(z), 0), Z)
end

library("CFrame", {
	identity = frame(vector.zero, X, Y, Z),
	lookAt = lookAt,
	Angles = angles,
	fromEulerAnglesXYZ = angles,
	new = function(...: any): any
		local n = { ... }
		if type(n[1]) == "vector" then
			return if n[2] then lookAt(n[1], n[2]) else frame(n[1], X, Y, Z)
		elseif #n < 12 then
			return frame(vector3(...), X, Y, Z)
		end
		return frame(vector3(...), vector3(n[4], n[7], n[10]), vector3(n[5], n[8], n[11]), vector3(n[6], n[9], n[12]))
	end,
})

local color = record("Color3", { "R", "G", "B" }, {
	ToHex = function(of: any): string
		return string.format("%02x%02x%02x", math.round(of.R * 255), math.round(of.G * 255), math.round(of.B * 255))
	end,
})

local function fromRGB(red: number?, green: number?, blue: number?): any
	return color((red or 0) / 255, (green or 0) / 255, (blue or 0) / 255)
end

library("Color3", {
	new = color,
	fromRGB = fromRGB,
	fromHex = function(hex: string): any
		local number = tonumber((string.gsub(hex, "#", "")), 16)
			or error("Unable to convert characters to hex value", 0)
		return fromRGB(number // 65536, number // 256 % 256, number % 256)
	end,
})
library("Vector2", { new = record("Vector2", { "X", "Y" }) })
library("UDim", { new = record("UDim", { "Scale", "Offset" }) })
library("BrickColor", { new = record("BrickColor", { "Name" }) })

local range = record("NumberRange", { "Min", "Max" })
library("NumberRange", {
	new = function(least: number, most: number?): any
		return range(least, most or least)
	end,
})

local INERT = [[Axes CatalogSearchParams ColorSequence ColorSequenceKeypoint Content Faces Font NumberSequence
	NumberSequenceKeypoint OverlapParams PathWaypoint PhysicalProperties Ray RaycastParams Rect Region3 Region3int16
	SharedTable TweenInfo UDim2 Vector2int16 Vector3int16]]
for name in string.gmatch(INERT, "%w+") do
	library(name, {})
end

local randomMethods = {}
local newRandom = Object.kind("Random", randomMethods)

-- Marsaglia's 32-bit xorshift.
local function draw(random: any): number
	local state = random._state
	state = bit32.bxor(state, bit32.lshift(state, 13))
	state = bit32.bxor(state, bit32.rshift(state, 17))
	state = bit32.bxor(state, bit32.lshift(state, 5))
	Object.fields(random)._state = state
	return state / 2 ^ 32
end

function randomMethods.NextNumber(random: any, least: number?, most: number?): number
	return (least or 0) + draw(random) * ((most or 1) - (least or 0))
end

function randomMethods.NextInteger(random: any, least: number, most: number): number
	return least + math.floor(draw(random) * (most - least + 1))
end

function randomMethods.NextUnitVector(random: any): vector
	return vector.normalize(vector3(draw(random) - 0.5, draw(random) - 0.5, draw(random) - 0.5))
end

function randomMethods.Shuffle(random: any, list: { any })
	for index = #list, 2, -1 do
		local other = random:NextInteger(1, index)
		list[index], list[other] = list[other], list[index]
	end
end

function randomMethods.Clone(random: any): any
	return newRandom({ _state = random._state })
end

Types.Random = {
	new = function(seed: number?): any
		return newRandom({ _state = math.floor(seed or math.random(2 ^ 21)) % 2 ^ 21 * 2654435761 % (2 ^ 32 - 1) + 1 })
	end,
}

return Types
