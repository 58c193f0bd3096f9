-- The date and time that scripts see. It is simulated, and always UTC.
local Inert = require("./inert")
local Object = require("./object")
local Scheduler = require("./scheduler")
local host = require("./host")

local now, date, toTimestamp = Scheduler.now, os.date, os.time
local EPOCH: number = host.epoch

local function unixTime(): number
	return EPOCH + now()
end

local function calendar(moment: any): { [string]: number }
	local parts = date("!*t", moment.UnixTimestamp)
	return {
		Year = parts.year,
		Month = parts.month,
		Day = parts.day,
		Hour = parts.hour,
		Minute = parts.min,
		Second = parts.sec,
		Millisecond = moment.UnixTimestampMillis % 1000,
	}
end

local function isoDate(moment: any): string
	return date("!%Y-%m-%dT%H:%M:%SZ", moment.UnixTimestamp)
end

local function formatted(moment: any): string
	Inert.list("DateTime formats")
	return isoDate(moment)
end

local newMoment = Object.kind("DateTime", {
	ToUniversalTime = calendar,
	ToLocalTime = calendar,
	ToIsoDate = isoDate,
	FormatUniversalTime = formatted,
	FormatLocalTime = formatted,
}, {
	__eq = function(left: any, right: any): boolean
		return left.UnixTimestampMillis == right.UnixTimestampMillis
	end,
})

local DateTime = {}

function DateTime.fromUnixTimestampMillis(milliseconds: number): any
	return newMoment({ UnixTimestamp = milliseconds // 1000, UnixTimestampMillis = math.floor(milliseconds) })
end

function DateTime.fromUnixTimestamp(seconds: number): any
	return DateTime.fromUnixTimestampMillis(seconds * 1000)
end

function DateTime.now(): any
	return DateTime.fromUnixTimestamp(unixTime())
end

function DateTime.fromUniversalTime(...: any): any
	local year, month, day, hour, minute, second, millisecond = ...
	local day1 = toTimestamp({ year = year or 1970, month = month or 1, day = day or 1, hour = 0 })
	return DateTime.fromUnixTimestamp(
		day1 + (hour or 0) * 3600 + (minute or 0) * 60 + (second or 0) + (millisecond or 0) / 1000
	)
end
DateTime.fromLocalTime = DateTime.fromUniversalTime

function DateTime.fromIsoDate(text: string): any
	local year, month, day, rest = string.match(text, "^(%d+)-(%d+)-(%d+)(.*)")
	return year and DateTime.fromUniversalTime(year, month, day, string.match(rest or "", "^T(%d+):(%d+):(%d+)"))
end

return {
	unixTime = unixTime,
	DateTime = DateTime,
	os = {
		clock = now,
		difftime = os.difftime,
		time = function(parts: any?): number
			return if parts then toTimestamp(parts) else math.floor(unixTime())
		end,
		date = function(format: string?, time: number?): any
			return date("!" .. string.gsub(format or "%c", "^!", ""), time or unixTime())
		end,
	},
}
