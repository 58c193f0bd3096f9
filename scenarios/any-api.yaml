# Our product calls a search service for each customer. How many customers fit, and which limit is reached first?
name: Search API
platform: platforms/search-api.yaml
duration: 2h

users: {concurrent: 300}

workloads:
  search: {per: user, rate: 3/min, call: search}
  export: {per: user, rate: 2/h, call: export, retry: {attempts: 5, wait: 1s, until_room: true}}

thresholds:
  - loss_rate < 0.1%

plan: {maximize: users.concurrent, between: [10, 5000]}
