# Two calls in this made-up log were refused with 429. Which limit did it, and who had used it up?
name: A replayed morning
platform: nest-sandbox
duration: 2m
replay: logs/morning.csv
