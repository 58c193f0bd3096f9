# An imaginary search service, from the guide to planning for any API.
calls:
  search: {charges: [customer.rate, account.credits]}
  export:
    charges: [customer.rate, account.exports, account.credits: 25]
    latency: {exponential: 4s}
limits:
  customer:
    rate: {algorithm: token_bucket, by: [user], base: 10, period: 1s, cap: 50, error: RateLimited}
  account:
    exports: {algorithm: concurrency, base: 6, error: TooManyExports}
    credits: {algorithm: fixed_window, base: 100000, period: 1h, error: OutOfCredits}
service:
  latency: {lognormal: {median: 80ms, p95: 300ms}}
