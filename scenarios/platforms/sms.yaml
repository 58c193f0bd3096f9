description: A made-up SMS gateway.

calls:
  SendText: {charges: [sms.account]}

limits:
  sms:
    account: {algorithm: token_bucket, base: 200, period: 1s, error: TooManyRequests}

service:
  latency: {lognormal: {median: 250ms, p95: 800ms}}
  failure_rate: 0.2%

prices:
  texts: {calls: [SendText], price: 0.008}
