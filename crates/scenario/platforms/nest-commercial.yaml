description: Google Nest Device Access for commercial partners, with no account caps and the sandbox's rates as assumed values.
extends: nest-sandbox

accounts: null

limits:
  project:
    requests:
      algorithm: anchored_window
      by: [project]
      period: 1m
      base: unlimited
      calls: [nest]
      error: RESOURCE_EXHAUSTED
      source: developers.google.com/nest/device-access/project/limits
      date: 2025-07
      certainty: unpublished
      note: "Google publishes no quota for a whole commercial project. If your agreement has one, set its `base`."
  api: &assumed
    "*": {certainty: assumed, note: "Google publishes no commercial rates, so this is the sandbox rate. Override it with the rate in your agreement."}
  command: *assumed
