# A support desk answers chats with a language model, and summarises old tickets with the same workers. Do tokens or workers run out first?
name: LLM pipeline
duration: 1h
warmup: 5m

# The limits and prices are made up.
calls:
  chat: {charges: [org.requests, org.input, org.output], latency: {lognormal: {median: 4s, p95: 12s}}}
limits:
  org:
    requests: &rate {algorithm: token_bucket, base: 1000, period: 1m, error: RateLimited}
    input: {<<: *rate, base: 800000, unit: input_tokens}
    output: {<<: *rate, base: 160000, unit: output_tokens}
service: {refusal_latency: 100ms}
prices:
  input: {calls: [chat], unit: input_tokens, price: 3, per: 1000000}
  output: {calls: [chat], unit: output_tokens, price: 15, per: 1000000}

clients: {desk: {}}
pools:
  workers: {workers: 20, queue: 500}

workloads:
  answer:
    per: desk
    rate: 120/min
    pool: workers
    priority: 1
    deadline: 60s
    call: chat
    amounts:
      input_tokens: {lognormal: {median: 2500, p95: 9000}}
      output_tokens: {uniform: [100, 700]}
    retry: &retry {attempts: 4, wait: 1s, factor: 2, jitter: full, quota: {retries: 100, per_success: 0.2}}
  summarise:
    per: desk
    rate: 40/min
    pool: workers
    call: chat
    amounts: {input_tokens: {uniform: [2000, 12000]}, output_tokens: 300}
    retry: *retry

thresholds:
  - workloads.answer.p95 < 20s
  - loss_rate < 0.1%

plan: {maximize: workloads.answer.rate, between: [10/min, 1000/min]}
