# Two calls in this made-up log were refused with 429. Which limit refused them, and who had used up its allowance?
name: A replayed morning
platform: nest-sandbox
duration: 2m
replay: logs/morning.csv
