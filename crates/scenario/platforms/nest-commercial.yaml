description: Google Nest Device Access for commercial partners, with no account caps and the sandbox's rates as assumed values.
extends: nest-sandbox

accounts: null

limits:
  api: &assumed
    "*": {certainty: assumed, note: Google publishes no commercial rate. This is the sandbox's; override it with your own.}
  command: *assumed
