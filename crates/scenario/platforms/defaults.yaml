# What a scenario with servers uses when its platform does not say. The figures are Roblox's.
hosting:
  close_deadline: 30s # Documented for BindToClose.
  rejoin: 5s # Assumed.
  fill_time: 0s # Assumed: an instant fill is the cautious choice.
