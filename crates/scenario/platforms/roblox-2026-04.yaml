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
      note: "Open Cloud calls are assumed to use this limit instead of the limit that game servers share."
    OpenCloudWrite: *cloud
    OpenCloudOrderedRead: *cloud
    OpenCloudOrderedWrite: *cloud
    OpenCloudStoreDelete: *cloud
    OpenCloudReadBytes: {<<: *cloud, unit: bytes, base: 20MB}
    OpenCloudWriteBytes: {<<: *cloud, unit: bytes, base: 10MB}

calls:
  GetDataStoreEntry: {charges: [experience.OpenCloudRead, experience.OpenCloudReadBytes, store.requests, key.read]}
  ListDataStores: {charges: [experience.OpenCloudRead]}
  ListDataStoreEntries: &cloud_list {charges: [experience.OpenCloudRead, store.requests]}
  ListDataStoreEntryRevisions: *cloud_list
  CreateDataStoreEntry: &cloud_write {charges: [experience.OpenCloudWrite, experience.OpenCloudWriteBytes, store.requests, key.write]}
  UpdateDataStoreEntry: *cloud_write
  IncrementDataStoreEntry: *cloud_write
  DeleteDataStoreEntry: {charges: [experience.OpenCloudWrite, store.requests, key.write]}
  DeleteDataStore: &cloud_delete {charges: [experience.OpenCloudStoreDelete]}
  UndeleteDataStore: *cloud_delete
  GetOrderedDataStoreEntry: {charges: [experience.OpenCloudOrderedRead, store.requests, key.read]}
  ListOrderedDataStoreEntries: {charges: [experience.OpenCloudOrderedRead, store.requests]}
  CreateOrderedDataStoreEntry: &ordered_write {charges: [experience.OpenCloudOrderedWrite, store.requests, key.write]}
  UpdateOrderedDataStoreEntry: *ordered_write
  IncrementOrderedDataStoreEntry: *ordered_write
  DeleteOrderedDataStoreEntry: *ordered_write

storage_limit: {base: 100MB}
