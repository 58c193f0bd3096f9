# Every server restarts at once.
platform: roblox
duration: 2m
vars: {size: 1000000}
users: {concurrent: $size}
servers: {capacity: 50}
events:
  update: {at: 30s, restart: 100%}
workloads:
  load: {per: user, when: join, call: UpdateAsync, size: 20KB, retry: {attempts: 4, wait: 1s, factor: 2}}
  final-save: {per: user, when: leave, call: UpdateAsync, size: 20KB, retry: {attempts: 4, wait: 1s, factor: 2}}
