# The library loads, saves and retries like the real code. `quotasim show @LIBRARY@` prints its workloads and settings.
libraries:
  @LIBRARY@: {size: $profile}

# Each workload says who runs it (`per`), what triggers it (`when`, `every`, `rate` or `at`) and what it calls.
workloads:
