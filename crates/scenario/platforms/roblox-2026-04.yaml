description: Roblox data stores as of 2026-04, with lower experience limits and separate limits for Open Cloud.
extends: roblox

vars: {date: 2026-04}

limits:
  experience:
    StandardRead: &read_or_write {base: 250}
    StandardWrite: *read_or_write
    OrderedRead: *read_or_write
    OrderedWrite: *read_or_write
    StandardList: {base: 10}
    OrderedList: {base: 100}
    StandardRemove: &remove {base: 100}
    OrderedRemove: *remove
    OpenCloudRead: &cloud
      algorithm: sliding_log
      period: 1m
      base: 300
      error: TooManyRequests
      source: $page
      date: $date
      certainty: documented
      note: "Open Cloud reads and writes are assumed to use this limit instead of the limit that game servers share."
    OpenCloudWrite: *cloud
    OpenCloudReadBytes: {<<: *cloud, unit: bytes, base: 20MB}
    OpenCloudWriteBytes: {<<: *cloud, unit: bytes, base: 10MB}

calls:
  GetDataStoreEntry: &cloud_read {charges: [experience.OpenCloudRead, experience.OpenCloudReadBytes, store.requests, key.read]}
  GetOrderedDataStoreEntry: *cloud_read
  CreateDataStoreEntry: &cloud_write {charges: [experience.OpenCloudWrite, experience.OpenCloudWriteBytes, store.requests, key.write]}
  UpdateDataStoreEntry: *cloud_write
  IncrementDataStoreEntry: *cloud_write
  CreateOrderedDataStoreEntry: *cloud_write
  UpdateOrderedDataStoreEntry: *cloud_write
  IncrementOrderedDataStoreEntry: *cloud_write

storage_limit: {base: 100MB}
