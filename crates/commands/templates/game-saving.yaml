# Each workload says who runs it (`per`), what triggers it (`when`, `every`, `rate` or `at`) and what it calls.
workloads:
  load:
    per: user
    when: join
    role: load              # the roles give the figures on players: load times, lost saves and lost play
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
  autosave:
    per: user
    every: 2m
    role: save
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
  final-save:
    per: user
    when: leave
    role: final_save
    call: UpdateAsync
    key: "player_{user}"
    size: $profile
    retry: {attempts: 5, wait: 1s, factor: 2, jitter: full}
