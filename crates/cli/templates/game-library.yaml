# The library loads, saves and retries as the real one does. `quotasim show @LIBRARY@` prints it, with its settings.
libraries:
  @LIBRARY@: {size: $profile}

# Each workload says whose it is (`per`), what sets it off (`when`, `every`, `rate` or `at`) and what it calls.
workloads:
