# Saves at twice the experience's allowance, each tried six times.
platform: roblox
duration: 10m
vars: {size: 1000}
users: {concurrent: $size}
servers: {capacity: 10}
workloads:
  save: {per: user, rate: 40/min, call: SetAsync, retry: {attempts: 6, wait: 500ms, factor: 2, jitter: full}, deadline: 40s}
