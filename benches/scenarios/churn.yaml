# Heavy churn: one-minute sessions on small servers, which open and close all the time.
platform: roblox
duration: 10m
vars: {size: 10000}
users: {concurrent: $size, session: {exponential: 1m}}
places:
  lobby: {share: 100%, capacity: 4, stay: {exponential: 40s}, next: match}
  match: {capacity: 6, lifetime: 1m, next: lobby}
workloads:
  load: {per: user, when: join, call: UpdateAsync, size: 10KB, retry: {attempts: 3, wait: 1s}}
  save: {per: user, when: leave, call: SetAsync, size: 10KB, retry: {attempts: 3, wait: 1s}}
  config: {per: server, when: start, call: GetAsync, key: config}
