-- MessagingService.
local Requests = require("./requests")
local Signal = require("./signal")
local Tree = require("./instance")
local host = require("./host")

local LONGEST_TOPIC = 80

local topics: { [string]: Signal.Signal } = {}

local function topicOf(value: any): string
	local topic = Requests.text(value, 1)
	if topic == "" or #topic > LONGEST_TOPIC then
		error(`MessagingService: A topic cannot be empty, and cannot be more than {LONGEST_TOPIC} characters.`, 0)
	end
	return topic
end

Tree.define("MessagingService", {
	isComplete = true,
	methods = {
		PublishAsync = function(_: any, topic: any, message: any)
			Requests.make("PublishAsync", { key = topicOf(topic) }, message)
		end,
		SubscribeAsync = function(_: any, name: any, callback: any): any
			local topic = topicOf(name)
			Requests.make("SubscribeAsync", { key = topic })
			topics[topic] = topics[topic] or Signal.new()
			host.subscribe(topic, true)
			topics[topic].whenIdle = function()
				topics[topic] = nil
				host.subscribe(topic, false)
			end
			return topics[topic].event:Connect(callback)
		end,
	},
})

return function(topic: string, message: any)
	Signal.fire(topics[topic], message)
end
