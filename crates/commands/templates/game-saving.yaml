# Each workload says who runs it (`per`), what triggers it (`when`, `every`, `rate` or `at`) and what it calls.
workloads:
  load:
    per: user
    when: join
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
  autosave:
    per: user
    every: 2m
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
  final-save:
    per: user
    when: leave
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
