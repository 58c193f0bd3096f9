description: Google Nest Device Access for commercial partners, with no account caps and the sandbox's rates as assumed values.
extends: nest-sandbox

accounts: null

limits:
  api: &assumed
    "*": {certainty: assumed, note: "Google publishes no commercial rates, so this is the sandbox rate. Override it with the rate in your agreement."}
  command: *assumed
