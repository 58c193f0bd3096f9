-- The task scheduler: the clock, waits that end on frames, and the queue of deferred work.
local host = require("./host")

local create, resume, running, status, yield =
	coroutine.create, coroutine.resume, coroutine.running, coroutine.status, coroutine.yield

export type Callback = (...any) -> ...any
type Job = { work: thread | Callback, connection: any, since: number?, n: number, [number]: any }

local RATE: number = host.frameRate

local Scheduler = {
	-- The id of the player whose join, leave or remote event is being handled.
	actor = false :: number | false,
}

local now = 0
local deferred: { Job } = {}
local jobsAt: { [number]: { Job } } = {}
-- The keys of `jobsAt`, as a binary heap.
local frames: { number } = {}
local cancelled: { [thread]: boolean } = setmetatable({}, { __mode = "k" }) :: any

function Scheduler.now(): number
	return now
end

function Scheduler.setTime(time: number)
	now = time
end

-- The innermost line of the game's own code on a thread's stack.
function Scheduler.location(thread: thread): string?
	for level = 0, 50 do
		local source, line = debug.info(thread, level, "sl")
		if source and line > 0 and source ~= host.runtimeSource then
			return `{source}:{line}`
		end
	end
	return nil
end

local function report(thread: thread, problem: any)
	host.fail(Scheduler.location(thread), tostring(problem), false)
end

local function run(thread: thread, ...: any)
	local ok, problem = resume(thread, ...)
	if not ok then
		report(thread, problem)
	end
end

-- Resumes a thread that waits for the runtime, unless it has been cancelled.
function Scheduler.wake(thread: thread, ...: any)
	if status(thread) == "suspended" and not cancelled[thread] then
		run(thread, ...)
	end
end

-- Most handlers never yield, so one thread serves them all until a handler keeps it.
local idle: thread? = nil
local DONE = table.freeze({})

local function invoke(callback: Callback, ...: any)
	callback(...)
end

local function serve(...: any)
	invoke(...)
	while true do
		invoke(yield(DONE))
	end
end

function Scheduler.call(callback: Callback, ...: any)
	local thread = idle
	idle = nil
	if not thread or status(thread) ~= "suspended" then
		thread = create(serve)
	end
	local ok, result = resume(thread :: thread, callback, ...)
	if result == DONE then
		idle = thread
	elseif not ok then
		report(thread :: thread, result)
	end
end

-- The same for a frame's handlers, which take two arguments and are most of all calls.
local idleInFrames: thread? = nil

local function serveFrames(callback: Callback, first: any, second: any)
	while true do
		callback(first, second)
		callback, first, second = yield(DONE)
	end
end

function Scheduler.callInFrame(callback: Callback, first: any, second: any)
	local thread = idleInFrames
	if not thread or status(thread) ~= "suspended" then
		thread = create(serveFrames)
	end
	local ok, result = resume(thread :: thread, callback, first, second)
	idleInFrames = if result == DONE then thread else nil
	if not ok then
		report(thread :: thread, result)
	end
end

local function perform(job: Job)
	local work = job.work
	if job.since then
		Scheduler.wake(work :: thread, now - job.since)
	elseif type(work) == "thread" then
		Scheduler.wake(work, table.unpack(job, 1, job.n))
	elseif not job.connection or not job.connection.isDropped then
		Scheduler.call(work, table.unpack(job, 1, job.n))
	end
end

-- Queues work for the end of the current resumption. Disconnecting `connection` drops it.
function Scheduler.enqueue(work: thread | Callback, connection: any, ...: any)
	table.insert(deferred, { work = work, connection = connection, n = select("#", ...), ... })
end

function Scheduler.drain()
	while deferred[1] do
		local jobs = deferred
		deferred = {}
		for _, job in jobs do
			perform(job)
		end
	end
	Scheduler.actor = false
end

local function pushFrame(frame: number)
	local at = #frames + 1
	while at > 1 and frames[at // 2] > frame do
		frames[at] = frames[at // 2]
		at //= 2
	end
	frames[at] = frame
end

local function popFrame()
	local last = table.remove(frames) :: number
	local at, count = 1, #frames
	while at * 2 <= count do
		local child = at * 2
		if child < count and frames[child + 1] < frames[child] then
			child += 1
		end
		if frames[child] >= last then
			break
		end
		frames[at] = frames[child]
		at = child
	end
	if count > 0 then
		frames[at] = last
	end
end

local function schedule(seconds: any, job: Job)
	local delay = tonumber(seconds) or 0
	-- The margins keep rounding from moving a time that is exactly on a frame.
	local frame = math.floor(now * RATE + 1e-4) + 1
	if delay > 0 then
		frame = math.max(frame, math.ceil((now + math.min(delay, 1e9)) * RATE - 1e-4))
	end
	if jobsAt[frame] then
		table.insert(jobsAt[frame], job)
	else
		jobsAt[frame] = { job }
		pushFrame(frame)
	end
end

function Scheduler.nextFrame(): number?
	return frames[1]
end

-- Sets the clock, and resumes the waits that have ended.
function Scheduler.beginFrame(time: number, frame: number)
	now = time
	while frames[1] and frames[1] <= frame do
		local jobs = jobsAt[frames[1]]
		jobsAt[frames[1]] = nil
		popFrame()
		for _, job in jobs do
			perform(job)
			Scheduler.drain()
		end
	end
end

local function threadOf(work: thread | Callback): thread
	if type(work) == "thread" then
		return work
	elseif type(work) ~= "function" then
		error("invalid argument #1 (function or thread expected)", 0)
	end
	return create(work)
end

local task = { synchronize = function() end, desynchronize = function() end }
Scheduler.task = task

function task.spawn(work: thread | Callback, ...: any): thread
	local thread = threadOf(work)
	run(thread, ...)
	return thread
end

function task.defer(work: thread | Callback, ...: any): thread
	local thread = threadOf(work)
	Scheduler.enqueue(thread, nil, ...)
	return thread
end

function task.delay(seconds: number?, work: thread | Callback, ...: any): thread
	local thread = threadOf(work)
	schedule(seconds, { work = thread, n = select("#", ...), ... })
	return thread
end

function task.wait(seconds: number?): number
	schedule(seconds, { work = running(), since = now, n = 0 })
	return yield()
end

function task.cancel(thread: thread)
	if status(thread) == "running" or status(thread) == "normal" then
		cancelled[thread] = true
	else
		coroutine.close(thread)
	end
end

return Scheduler
