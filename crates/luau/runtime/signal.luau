-- Deferred signals.
local Object = require("./object")
local Scheduler = require("./scheduler")

type Listener = { callback: any, once: boolean, isDropped: boolean, fields: any }
-- `listeners` is replaced and never changed, so that a loop over it may connect and disconnect.
export type Signal = { listeners: { Listener }, event: any, whenIdle: (() -> ())? }

local call, drain, enqueue = Scheduler.callInFrame, Scheduler.drain, Scheduler.enqueue
local Signal = {}

local function remove(signal: Signal, listener: Listener)
	local at = table.find(signal.listeners, listener)
	if at then
		signal.listeners = table.clone(signal.listeners)
		table.remove(signal.listeners, at)
		listener.fields.Connected = false
		if signal.whenIdle and #signal.listeners == 0 then
			signal.whenIdle()
		end
	end
end

local function disconnect(connection: any)
	connection._listener.isDropped = true
	remove(connection._signal, connection._listener)
end

local newConnection = Object.kind("RBXScriptConnection", { Disconnect = disconnect, disconnect = disconnect })

local function listen(signal: Signal, callback: any, once: boolean?): any
	local fields: any = { Connected = true, _signal = signal }
	fields._listener = { callback = callback, once = once or false, isDropped = false, fields = fields }
	signal.listeners = table.clone(signal.listeners)
	table.insert(signal.listeners, fields._listener)
	return newConnection(fields)
end

local function connect(event: any, callback: any): any
	if type(callback) ~= "function" then
		error("Attempt to connect failed: Passed value is not a function", 0)
	end
	return listen(event._signal, callback)
end

local function waitFor(event: any): ...any
	listen(event._signal, coroutine.running(), true)
	return coroutine.yield()
end

local newEvent = Object.kind("RBXScriptSignal", {
	Connect = connect,
	connect = connect,
	ConnectParallel = connect,
	Wait = waitFor,
	wait = waitFor,
	Once = function(event: any, callback: any): any
		return listen(event._signal, callback, true)
	end,
})

function Signal.new(): Signal
	local signal: any = { listeners = {} }
	signal.event = newEvent({ _signal = signal })
	return signal
end

-- Roblox calls the latest connection first.
function Signal.fire(signal: Signal?, ...: any)
	if not signal then
		return
	end
	local listeners = signal.listeners
	for index = #listeners, 1, -1 do
		local listener = listeners[index]
		if listener.once then
			remove(signal, listener)
		end
		enqueue(listener.callback, listener, ...)
	end
end

-- The same as firing and draining, without the queue. Frames spend most of their time here.
function Signal.fireNow(signal: Signal, first: any, second: any)
	local listeners = signal.listeners
	for index = #listeners, 1, -1 do
		local listener = listeners[index]
		if listener.once then
			remove(signal, listener)
			enqueue(listener.callback, listener, first, second)
		elseif not listener.isDropped then
			call(listener.callback, first, second)
		end
	end
	drain()
end

-- Handlers that are already queued still run.
function Signal.close(signal: Signal)
	for _, listener in signal.listeners do
		listener.fields.Connected = false
	end
	signal.listeners = {}
end

return Signal
