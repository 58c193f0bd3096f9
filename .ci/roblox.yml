# The Roblox globals that our Luau files use, for selene.
base: luau
globals:
  assert: {args: [{type: any}, {type: string, required: false}]}
  CFrame: {any: true}
  Color3: {any: true}
  DateTime: {any: true}
  Enum: {any: true}
  Instance: {any: true}
  Random: {any: true}
  TweenInfo: {any: true}
  Vector3: {any: true}
  game: {any: true}
  task: {any: true}
  warn: {any: true}
  workspace: {any: true}
