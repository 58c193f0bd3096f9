# One limit, with a demand a little above its allowance.
duration: 10m
calls:
  get: {charges: [account.requests]}
limits:
  account:
    requests: {algorithm: token_bucket, by: [client], base: 50, period: 1m}
service: {latency: {exponential: 1m}}
vars: {size: 1000}
clients:
  app: {count: $size}
workloads:
  traffic: {per: app, rate: 1/s, call: get}
