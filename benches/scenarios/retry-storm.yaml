# Saves beyond the experience's allowance, each tried six times.
platform: roblox
duration: 10m
vars: {size: 3000}
users: {concurrent: $size}
servers: {capacity: 10}
workloads:
  save: {per: user, rate: 22/min, call: SetAsync, retry: {attempts: 6, wait: 500ms, factor: 2, jitter: full}, deadline: 40s}
