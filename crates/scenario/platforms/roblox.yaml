description: Roblox data stores, memory stores, messaging and HTTP as of 2026-10, from game servers and from Open Cloud.

# Figures are from Roblox's page unless a comment names one of these:
#   geode     github.com/qvyra/geode, docs/benchmarks.md (Open Cloud Luau Execution tasks, not game servers, 2026-10)
#   KeepBlox  github.com/XopoIII/KeepBlox, tests/fakes/Budget.luau (Studio, one player, 2026-09)
#   Mock      github.com/buildthomas/MockDataStoreService (black-box work, 2018)
vars:
  page: create.roblox.com/docs/cloud-services/data-stores/error-codes-and-limits
  date: 2026-10
  queue_length: 30
  memory_page: create.roblox.com/docs/cloud-services/memory-stores
  messaging_page: create.roblox.com/docs/reference/engine/classes/MessagingService
  http_page: create.roblox.com/docs/cloud-services/http-service
  prices_page: create.roblox.com/docs/cloud-services/extended-services

limits:
  server:
    StandardRead: &budget
      algorithm: token_bucket
      by: [server]
      period: 1m
      base: 60
      per_user: 40
      start: 120 # geode
      cap: 3x # Mock
      queue: get
      source: $page
      date: $date
      certainty: documented
      note: "The starting budget was measured by the geode project, in Luau Execution tasks rather than game servers. The maximum budget is assumed."
    StandardWrite: {<<: *budget, queue: set}
    # Which queue takes list, version and remove calls is assumed.
    StandardList: &list_budget {<<: *budget, base: 5, per_user: 2, start: 6}
    StandardRemove: {<<: *budget, queue: set}
    OrderedRead: {<<: *budget, queue: ordered_get}
    OrderedWrite: &ordered_budget {<<: *budget, base: 30, per_user: 5, start: 15, queue: ordered_set}
    OrderedList: {<<: *list_budget, queue: ordered_get}
    OrderedRemove: *ordered_budget
    RemoveVersion: {<<: *list_budget, queue: set}
  experience:
    StandardRead: &shared
      algorithm: sliding_log
      period: 1m
      base: 300
      per_user: 40
      error: StandardReadExperienceThrottled
      source: $page
      date: $date
      certainty: documented
      note: "Roblox does not say how it counts the minute, so a sliding window is assumed."
    StandardWrite: &shared_write {<<: *shared, per_user: 20, error: StandardWriteExperienceThrottled}
    StandardList: &shared_list {<<: *shared, per_user: 2, error: StandardListExperienceThrottled}
    StandardRemove: {<<: *shared, error: StandardRemoveExperienceThrottled}
    OrderedRead: {<<: *shared, error: OrderedReadExperienceThrottled}
    OrderedWrite: {<<: *shared_write, error: OrderedWriteExperienceThrottled}
    OrderedList: {<<: *shared_list, error: OrderedListExperienceThrottled}
    OrderedRemove: {<<: *shared, error: OrderedRemoveExperienceThrottled}
  open_cloud_v1:
    StandardRead: &v1
      algorithm: sliding_log
      period: 1m
      base: 300
      error: TooManyRequests
      source: create.roblox.com/docs/cloud/guides/data-stores/throttling
      date: 2026-08
      certainty: documented
      note: "Roblox does not say how it counts the minute, so a sliding window is assumed."
    StandardWrite: *v1
    ReadBytes: {<<: *v1, unit: bytes, base: 20MB}
    WriteBytes: {<<: *v1, unit: bytes, base: 10MB}
    OrderedRead: *v1
    OrderedWrite: *v1
  store:
    requests:
      algorithm: sliding_log
      by: [store]
      period: 1m
      base: unlimited
      error: DatastoreThrottled
      source: $page
      date: $date
      certainty: unpublished
      note: "Roblox throttles a busy data store, but does not publish the rate."
  key:
    read: &throughput
      algorithm: sliding_log
      by: [key]
      period: 1m
      unit: bytes
      round: 1KB
      base: 25MB
      error: KeyThrottled
      source: $page
      date: $date
      certainty: documented
    write: {<<: *throughput, base: 4MB}
  memory:
    requests: &memory_rate
      <<: &memory {source: $memory_page, date: 2026-08, certainty: documented}
      algorithm: sliding_log
      period: 1m
      base: 1000
      per_user: 120
      error: TotalRequestsOverLimit
      note: "In request units. Roblox does not say how it counts the minute, so a sliding window is assumed."
    size:
      <<: *memory
      algorithm: held
      unit: bytes
      base: 64KB
      per_user: 1.2KB
      users_peak: 8d
      error: TotalMemoryOverLimit
    structure_requests:
      <<: *memory_rate
      by: [store]
      base: 100000
      per_user: 0
      error: DataStructureRequestsOverLimit
      note: "Another page of Roblox's says that limits for each partition, which it does not publish, have replaced this one."
    structure_items: {<<: *memory, algorithm: held, by: [store], base: 1000000, error: DataStructureItemsOverLimit}
    structure_size: {<<: *memory, algorithm: held, by: [store], unit: bytes, base: 100MB, error: DataStructureMemoryOverLimit}
    key:
      <<: *memory
      algorithm: sliding_log
      period: 1m
      by: [key]
      base: unlimited
      error: PartitionRequestsOverLimit
      certainty: unpublished
      note: "Roblox throttles a busy key of a hash map, but does not publish the rate."
  messaging:
    sent: &messages
      <<: &messaging {source: $messaging_page, date: 2026-04, certainty: documented, error: MessagingThrottled}
      algorithm: sliding_log
      period: 1m
      by: [server]
      base: 600
      per_user: 240
      note: "Roblox does not say how it counts the minute, or what happens over the limit. A sliding window that refuses is assumed."
    topic: &received {<<: *messages, by: [key], unit: copies, base: 40, per_user: 0, per_server: 80}
    game: {<<: *received, by: [], base: 400, per_server: 200}
    subscribe: {<<: *messages, base: 240, per_user: 0}
    subscriptions: {<<: *messaging, algorithm: held, by: [server], base: 20, per_user: 8}
  http:
    requests: &http
      algorithm: sliding_log
      period: 1m
      by: [server]
      base: 500
      error: HttpRequestsExceeded
      source: $http_page
      date: 2026-07
      certainty: documented
      note: "Roblox does not say how it counts the minute, so a sliding window is assumed."
    open_cloud: {<<: *http, base: 2500, note: "Another page of Roblox's counts these requests among the 500 for other hosts."}

queues: {get: $queue_length, set: $queue_length, ordered_get: $queue_length, ordered_set: $queue_length}

calls:
  GetAsync:
    <<: &standard {caller: server, family: standard, retry_after: false} # A script gets only an error's text.
    charges: &read [server.StandardRead, experience.StandardRead, store.requests, key.read]
    effect: read
    cached: true
    queue_full: 301
  SetAsync: &set
    <<: *standard
    charges: &write [server.StandardWrite, experience.StandardWrite, store.requests, key.write]
    effect: write
    overwrites: true
    queue_full: 302
  IncrementAsync: {<<: *set, overwrites: false, cumulative: true, queue_full: 303}
  UpdateAsync: {<<: *standard, legs: [{charges: *read}, {charges: *write}], cumulative: true, queue_full: 304}
  GetSortedAsync:
    <<: &ordered {caller: server, family: ordered, retry_after: false}
    aliases: [OrderedDataStore.GetSortedAsync]
    charges: [server.OrderedList, experience.OrderedList, store.requests]
    page: 100
    default_page: 50 # Page sizes are from the reference of each class, and of Open Cloud.
    queue_full: 305
  RemoveAsync: {<<: *set, charges: [server.StandardRemove, experience.StandardRemove, store.requests, key.write], queue_full: 306}
  GetVersionAsync: {<<: *standard, charges: *read, queue_full: GetVersionAsyncThrottle}
  GetVersionAtTimeAsync: {<<: *standard, charges: *read, queue_full: GetVersionAtTimeAsyncThrottle}
  ListDataStoresAsync: &list
    <<: *standard
    charges: [server.StandardList, experience.StandardList]
    default_page: 32
    queue_full: ListDataStoresAsyncThrottle
  ListKeysAsync: {<<: *list, charges: [server.StandardList, experience.StandardList, store.requests], default_page: 50, queue_full: ListKeysAsyncThrottle}
  ListVersionsAsync:
    <<: *list
    charges: [server.StandardList, experience.StandardList, store.requests, key.read]
    default_page: 1024
    queue_full: ListVersionsAsyncThrottle
  RemoveVersionAsync: {<<: *standard, charges: [server.RemoveVersion, store.requests], queue_full: RemoveVersionAsyncThrottle}

  OrderedDataStore.GetAsync:
    <<: *ordered
    charges: &ordered_read [server.OrderedRead, experience.OrderedRead, store.requests, key.read]
    effect: read
    cached: true
    queue_full: 301
  BatchGetAsync:
    <<: *ordered
    aliases: [OrderedDataStore.BatchGetAsync]
    charges: [server.OrderedRead, experience.OrderedRead, store.requests]
    batch: 100
    queue_full: 301 # Assumed.
  OrderedDataStore.SetAsync: &ordered_set
    <<: *ordered
    charges: &ordered_write [server.OrderedWrite, experience.OrderedWrite, store.requests, key.write]
    effect: write
    overwrites: true
    queue_full: 302
  OrderedDataStore.IncrementAsync: {<<: *ordered_set, overwrites: false, cumulative: true, queue_full: 303}
  OrderedDataStore.UpdateAsync: {<<: *ordered, legs: [{charges: *ordered_read}, {charges: *ordered_write}], cumulative: true, queue_full: 304}
  OrderedDataStore.RemoveAsync:
    <<: *ordered_set
    charges: [server.OrderedRemove, experience.OrderedRemove, store.requests, key.write]
    queue_full: 306

  # Open Cloud has no server budget. Its refusals carry `retry-after` (create.roblox.com/docs/cloud/reference/rate-limits).
  GetDataStoreEntry: {family: standard, effect: read, charges: [experience.StandardRead, store.requests, key.read]}
  CreateDataStoreEntry: &cloud_write {family: standard, effect: write, charges: [experience.StandardWrite, store.requests, key.write]}
  UpdateDataStoreEntry: {<<: *cloud_write, overwrites: true}
  IncrementDataStoreEntry: {<<: *cloud_write, cumulative: true}
  DeleteDataStoreEntry: {<<: *cloud_write, charges: [experience.StandardRemove, store.requests, key.write]}
  DeleteDataStore: &cloud_delete {<<: *cloud_write, charges: [experience.StandardRemove], effect: none}
  UndeleteDataStore: *cloud_delete
  ListDataStores: &cloud_list {family: standard, page: 100, default_page: 10, charges: [experience.StandardList]}
  ListDataStoreEntries: {<<: *cloud_list, page: 256, charges: [experience.StandardList, store.requests]}
  ListDataStoreEntryRevisions: {<<: *cloud_list, charges: [experience.StandardList, store.requests]}
  GetOrderedDataStoreEntry: {family: ordered, effect: read, charges: [experience.OrderedRead, store.requests, key.read]}
  CreateOrderedDataStoreEntry: &cloud_ordered_write {family: ordered, effect: write, charges: [experience.OrderedWrite, store.requests, key.write]}
  UpdateOrderedDataStoreEntry: {<<: *cloud_ordered_write, overwrites: true}
  IncrementOrderedDataStoreEntry: {<<: *cloud_ordered_write, cumulative: true}
  DeleteOrderedDataStoreEntry: {<<: *cloud_ordered_write, charges: [experience.OrderedRemove, store.requests, key.write]}
  ListOrderedDataStoreEntries: {<<: *cloud_list, family: ordered, charges: [experience.OrderedList, store.requests]}

  # Open Cloud v1 has limits of its own, which do not grow with the users. Its standard lists have no published page size.
  v1.GetEntry: &v1_read {family: standard, effect: read, charges: [open_cloud_v1.StandardRead, open_cloud_v1.ReadBytes, store.requests, key.read]}
  v1.GetEntryVersion: *v1_read
  v1.SetEntry:
    <<: &v1_write {family: standard, effect: write, charges: [open_cloud_v1.StandardWrite, open_cloud_v1.WriteBytes, store.requests, key.write]}
    overwrites: true
  v1.IncrementEntry: {<<: *v1_write, cumulative: true}
  v1.DeleteEntry: {<<: *v1_write, charges: [open_cloud_v1.StandardWrite, store.requests, key.write]}
  v1.ListDataStores: &v1_list {family: standard, default_page: 10, charges: [open_cloud_v1.StandardRead]} # Assumed: as in v2.
  v1.ListEntries: &v1_store_list {<<: *v1_list, charges: [open_cloud_v1.StandardRead, store.requests]}
  v1.ListEntryVersions: *v1_store_list
  v1.GetOrderedEntry: {family: ordered, effect: read, charges: [open_cloud_v1.OrderedRead, store.requests, key.read]}
  v1.CreateOrderedEntry: &v1_ordered_write {family: ordered, effect: write, charges: [open_cloud_v1.OrderedWrite, store.requests, key.write]}
  v1.UpdateOrderedEntry: {<<: *v1_ordered_write, overwrites: true}
  v1.IncrementOrderedEntry: {<<: *v1_ordered_write, cumulative: true}
  v1.DeleteOrderedEntry: *v1_ordered_write
  v1.ListOrderedEntries: {<<: *cloud_list, family: ordered, charges: [open_cloud_v1.OrderedRead, store.requests]}

  # A batch costs a unit for each item that it returns, which a step gives as `keys`.
  MemoryStoreHashMap.GetAsync:
    <<: &hash {service: memory, caller: server, family: hash map}
    effect: read
    charges: &hash_read [memory.requests, memory.structure_requests, memory.key]
  MemoryStoreHashMap.SetAsync: &hash_set
    <<: *hash
    effect: write
    overwrites: true
    expires: &expires 45d
    charges: &hash_write [memory.requests, memory.structure_requests, memory.key, memory.size]
  MemoryStoreHashMap.UpdateAsync: {<<: *hash, legs: [{charges: *hash_read}, {charges: *hash_write}], cumulative: true, expires: *expires}
  MemoryStoreHashMap.RemoveAsync: {<<: *hash, effect: write, items: remove, charges: *hash_write}
  # Each partition that is scanned costs a unit too. Their number is not published, and one is assumed.
  MemoryStoreHashMap.ListItemsAsync: {<<: *hash, batch: 200, per_batch: 1, charges: &memory_read [memory.requests, memory.structure_requests]}
  MemoryStoreSortedMap.GetAsync:
    <<: &sorted {service: memory, caller: server, family: sorted map}
    effect: read
    charges: *memory_read
  MemoryStoreSortedMap.SetAsync:
    <<: *sorted
    effect: write
    overwrites: true
    expires: *expires
    charges: &memory_write [memory.requests, memory.structure_requests, memory.size, memory.structure_items, memory.structure_size]
  # Assumed: a read and a write, as for a hash map.
  MemoryStoreSortedMap.UpdateAsync: {<<: *sorted, legs: [{charges: *memory_read}, {charges: *memory_write}], cumulative: true, expires: *expires}
  MemoryStoreSortedMap.RemoveAsync: {<<: *sorted, effect: write, items: remove, charges: *memory_write}
  MemoryStoreSortedMap.GetRangeAsync: {<<: *sorted, batch: 200, charges: *memory_read}
  MemoryStoreSortedMap.GetSizeAsync: {<<: *sorted, charges: *memory_read}
  MemoryStoreQueue.AddAsync:
    <<: &queue {service: memory, caller: server, family: queue}
    items: push
    cumulative: true
    expires: *expires
    charges: *memory_write
  MemoryStoreQueue.ReadAsync: {<<: *queue, batch: 100, poll: 2s, charges: *memory_read}
  MemoryStoreQueue.RemoveAsync: {<<: *queue, items: pop, batch: 100, per_key: 0, charges: *memory_write}
  MemoryStoreQueue.GetSizeAsync: {<<: *queue, charges: *memory_read}

  # The key is the topic.
  PublishAsync:
    <<: &topic {service: messaging, caller: server}
    aliases: [MessagingService.PublishAsync]
    publishes: true
    charges: [messaging.sent, messaging.topic, messaging.game]
  SubscribeAsync: {<<: *topic, aliases: [MessagingService.SubscribeAsync], charges: [messaging.subscribe, messaging.subscriptions]}
  Unsubscribe: {<<: *topic, items: remove, latency: 0s, charges: [messaging.subscriptions]} # A connection's Disconnect.
  PublishUniverseMessage: {service: messaging, publishes: true, charges: [messaging.topic, messaging.game]}

  HttpService.RequestAsync: {service: http, caller: server, aliases: [RequestAsync, HttpService.GetAsync, HttpService.PostAsync], charges: [http.requests]}
  HttpService.OpenCloudRequest: {service: http, caller: server, charges: [http.open_cloud]}

errors:
  301: {label: GetAsync, colour: 1, aliases: [GetAsyncThrottle, StandardReadGameServerThrottled, OrderedReadGameServerThrottled]}
  302: {label: SetAsync, colour: 2, aliases: [SetAsyncThrottle, StandardWriteGameServerThrottled, OrderedWriteGameServerThrottled]}
  303: {label: IncrementAsync, colour: 3, aliases: [IncreAsyncThrottle, StandardWriteGameServerThrottled, OrderedWriteGameServerThrottled]}
  304: {label: UpdateAsync, colour: 4, aliases: [UpdateAsyncThrottle, TransformThrottle, StandardReadGameServerThrottled, StandardWriteGameServerThrottled]}
  305: {label: GetSortedAsync, colour: 5, aliases: [GetSortedThrottle, OrderedListGameServerThrottled]}
  306: {label: RemoveAsync, colour: 6, aliases: [RemoveAsyncThrottle, StandardRemoveGameServerThrottled, OrderedRemoveGameServerThrottled]}
  ListKeysAsyncThrottle: {aliases: [StandardListGameServerThrottled]}
  105: {label: value too large, aliases: [ValueTooLarge]}
  # The simulation never gives these. In a log they are failures that no limit caused.
  101: {aliases: [KeyNameEmpty]}
  102: {aliases: [KeyNameLimit]}
  103: {aliases: [ValueNotAllowed]}
  104: {aliases: [CantStoreValue]}
  106: {aliases: [MaxValueInvalid, MinValueInvalid, PageSizeGreater, PageSizeLesser]}
  107: {aliases: [MinMaxOrderInvalid]}
  401: {aliases: [DataModelNoAccess]}
  402: {aliases: [LuaWebSrvsNoAccess]}
  403: {aliases: [StudioAccessToApisNotAllowed]}
  501: {aliases: [InternalError]}
  502: {aliases: [RequestRejected]}
  503: {label: key not found}
  509: {aliases: [OperationNotAllowed]}
  511: {aliases: [AttributeSizeTooLarge]}
  512: {aliases: [UserIdLimitExceeded]}
  513: {aliases: [AttributeFormatError]}
  KeyNotFound: {}
  InvalidPlace: {}
  InvalidTarget: {}
  InvalidTimestamp: {}
  InvalidUniverse: {}
  InvalidUserIds: {}

service:
  name: datastore
  # The medians follow geode; the tails are assumed.
  read_latency: {lognormal: {median: 50ms, p95: 100ms}}
  write_latency: {lognormal: {median: 220ms, p95: 450ms}}
  failure_rate: 0.1% # A guess.
  failure_error: InternalServerError
  cache: 4s
  # Roblox says that an update runs again after a conflict, but not whether that uses budget again. This file assumes
  # that it does, which is the cautious choice.
  on_conflict: rerun

# Roblox publishes no latency or failure rate for these services, so all of those are guesses.
services:
  memory:
    latency: {lognormal: {median: 20ms, p95: 50ms}}
    failure_rate: 0.1%
    failure_error: InternalError
    retry_after: false
    on_conflict: rerun
    data:
      key: {most: 128, error: InvalidRequest}
      id_length: 10
      value: {most: 32KB, error: ItemValueSizeTooLarge}
  messaging:
    latency: {lognormal: {median: 50ms, p95: 150ms}}
    failure_rate: 0.1%
    failure_error: MessagingUnavailable
    retry_after: false
    data:
      key: {most: 80}
      value: {most: 1KB, error: MessageTooLarge}
  http:
    latency: {lognormal: {median: 150ms, p95: 500ms}}
    refusal_latency: 0s # The server refuses by itself.
    failure_rate: 0.1%
    failure_error: HttpError
    retry_after: false

# Extended Services. A scenario buys one by giving it a `budget`.
prices:
  StandardRead: &price {beyond: experience.StandardRead, price: 0.08, per: 1000000, source: $prices_page, date: 2026-08, certainty: documented}
  StandardWrite: {<<: *price, beyond: experience.StandardWrite, price: 0.80}
  StandardList: {<<: *price, beyond: experience.StandardList, price: 0.60}
  StandardRemove: {<<: *price, beyond: experience.StandardRemove, price: 0.80}
  OrderedRead: {<<: *price, beyond: experience.OrderedRead}
  OrderedWrite: {<<: *price, beyond: experience.OrderedWrite, price: 0.25}
  OrderedList: {<<: *price, beyond: experience.OrderedList, price: 0.32}
  OrderedRemove: {<<: *price, beyond: experience.OrderedRemove, price: 0.25}
  Storage: {<<: *price, beyond: storage, price: 0.12, per: 1GB, each: 30d}
  MemoryRequests: {<<: *price, beyond: memory.requests, price: 0.003}
  MemorySize: {<<: *price, beyond: memory.size, price: 0.10, per: 1GB, each: 1h}

hosting:
  close_deadline: 30s # Documented for BindToClose.
  rejoin: 5s # Assumed.

scripts:
  failed_writes_applied: 50% # A guess.
  message_delay: {uniform: [1s, 2s]} # The usual time, by Roblox's page on MessagingService.
  receipts_repeated: 10% # A guess, made high so that a short run meets some.

setter:
  function: SetRateLimitForRequestType
  code: "DataStoreService:SetRateLimitForRequestType(Enum.DataStoreRequestType.{name}, {base}, {per_user})"
  level: server
  base: [0, 10000]
  per_user: [0, 200]
  narrower: {RemoveVersion: {base: [0, 5], per_user: [0, 2]}}

data:
  store: {most: 50}
  scope: {most: 50}
  key: {most: 50, error: 102}
  empty_key_error: 101
  default_scope: global
  id_length: 10 # Accounts that are made today have ids of ten digits or more.
  value: {most: 4194304, error: 105}
  metadata: {most: 300, error: 511}
  metadata_key: {most: 50, error: 511}
  metadata_value: {most: 250, error: 511}

storage_limit: {base: 500MB, per_user: 1MB, deleted_stores_count_for: 30d, source: $page, date: $date}

assumptions:
  startup_burst:
    description: "Roblox does not say how much budget a new server starts with."
    choices:
      live: {description: "A new server starts with the budget that the geode project measured in Luau Execution tasks."}
      studio:
        description: "A new server starts with about five times that budget, as the KeepBlox project measured in Studio."
        set:
          limits:
            server:
              "*": {start: 600}
              OrderedWrite: &studio_ordered {start: 120}
              OrderedRemove: *studio_ordered
              StandardList: &studio_list {start: 35}
              OrderedList: *studio_list
              RemoveVersion: *studio_list
  budget_cap:
    description: "Roblox does not say how much unused budget a server can save."
    choices:
      three_minutes: {description: "A server can save up to three minutes of unused budget, as in MockDataStoreService. This is the cautious choice."}
      unlimited:
        description: "A server can save any amount of unused budget. The KeepBlox project saw a budget still rising after 18 minutes."
        set: {limits: {server: {"*": {cap: unlimited}}}}
  queues:
    description: "It is not certain how many request queues a server has."
    choices:
      four: {description: "Each server has four request queues, as Roblox documents."}
      per_request_type:
        description: "Each server has one queue for each request type."
        set:
          queues: {list: $queue_length, remove: $queue_length, ordered_list: $queue_length, ordered_remove: $queue_length, remove_version: $queue_length}
          limits:
            server:
              StandardList: {queue: list}
              StandardRemove: {queue: remove}
              OrderedList: {queue: ordered_list}
              OrderedRemove: {queue: ordered_remove}
              RemoveVersion: {queue: remove_version}
  queue_order:
    description: "Roblox does not say in which order requests leave a queue."
    choices:
      per_limit: {description: "A queued request waits only for earlier requests of the same type."}
      strict: {description: "A queued request waits for all earlier requests in its queue.", set: {service: {queue_order: strict}}}
  experience_throttle:
    description: "Roblox gives two answers about what happens to a request over the experience's limit."
    choices:
      fail: {description: "A request over the experience's limit fails, as Roblox's table of errors says."}
      queue:
        description: "A request over the experience's limit goes back to its server's queue, as Roblox's section on queues says."
        set: {limits: {experience: {"*": {when_full: send_back}}}}
  server_fill:
    description: "It is not known how fast a new server fills with players."
    choices:
      at_once: {description: "A new server can fill with players immediately. This is the cautious choice for join storms."}
      gradual: {description: "A new server takes ten seconds to fill with players.", set: {hosting: {fill_time: 10s}}}
  failures:
    description: "Roblox does not say how often a valid request fails with an internal error."
    choices:
      rare: {description: "One request in 1,000 fails with an internal error. This is a guess."}
      none: {description: "Requests never fail with an internal error.", set: {service: {failure_rate: 0%}, services: {"*": {failure_rate: 0%}}}}
  experience_window:
    description: "Roblox does not say how the experience's limit counts a minute."
    choices:
      sliding: {description: "The experience's limit counts the requests of the last 60 seconds."}
      fixed: {description: "The experience's limit resets at the start of each minute.", set: {limits: {experience: {"*": {algorithm: fixed_window}}}}}
      bucket: {description: "The experience's budget refills continuously, up to one minute of requests.", set: {limits: {experience: {"*": {algorithm: token_bucket}}}}}
  user_count:
    description: "Roblox does not say how soon the experience's limit follows the number of players."
    choices:
      current: {description: "The experience's limit changes immediately when the number of players changes."}
      lagged: {description: "The experience's limit follows the number of players once a minute.", set: {limits: {experience: {"*": {users_lag: 1m}}}}}
  key_throttle:
    description: "Roblox gives two answers about what happens to a request over a key's throughput limit."
    choices:
      fail: {description: "A request over a key's throughput limit fails, as Roblox's section on throughput says."}
      queue:
        description: "A request over a key's throughput limit goes back to its server's queue, where other requests can pass it, as Roblox's section on queues says."
        set: {limits: {key: {"*": {when_full: send_back}}}}
  update_read:
    description: "It is not certain whether UpdateAsync always uses read budget."
    choices:
      charged: {description: "UpdateAsync always uses read budget, as Roblox documents."}
      cached:
        description: "UpdateAsync uses no read budget when the key is in the cache, as the geode project measured."
        set:
          calls:
            UpdateAsync: &cached_update {legs: {0: {cached: true}}}
            OrderedDataStore.UpdateAsync: *cached_update
  message_copies:
    description: "Roblox does not say whether each subscriber's copy of a message counts as received."
    choices:
      counted: {description: "A message counts once for each server that receives it. This is the cautious choice."}
      once:
        description: "A message counts once, however many servers receive it."
        set: {limits: {messaging: {topic: {unit: requests}, game: {unit: requests}}}}
  failed_writes:
    description: "Roblox says that a write that fails may have taken effect, but not how often."
    choices:
      half: {description: "Half of a script's failed writes take effect. This is a guess."}
      never: {description: "A script's failed write never takes effect.", set: {scripts: {failed_writes_applied: 0%}}}
      always: {description: "A script's failed write always takes effect.", set: {scripts: {failed_writes_applied: 100%}}}
  repeated_receipts:
    description: "Roblox says that a granted receipt may be offered again, but not how often."
    choices:
      some: {description: "One granted receipt in ten is offered again. This is a guess, made high so that a short run meets some."}
      none: {description: "A receipt that is granted while its player is present is never offered again.", set: {scripts: {receipts_repeated: 0%}}}
