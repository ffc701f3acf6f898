# Towers. The builder raises a tower before a red wall of 16 blocks. There are 20 blocks of each
# colour, so a tall tower on a red foot cannot be solved.
world: voxel
max_steps: 400
start: &wall
- [-4..3, -1..0, -4, red]  # x, y, z and colour; y = -1 lies on the floor, and a..b is a range
target:  # the whole final world, in parts with any names
  wall: *wall
  foot: !ProcListLabelled
  - {label: blue_foot, value: [[0, -1..0, -1, blue]]}
  - {label: red_foot, value: [[0, -1..0, -1, red]]}
  top: !ProcListLabelled
  - {label: low, value: [[0, 1, -1, red]]}
  - {label: tall, value: [[0, 1..4, -1, red]]}
  extra: !ProcListLabelled
  - {label: plain, value: []}
  - {label: steps, value: [[1, -1..0, -1, green], [2, -1, -1, green]]}
  - {label: floating, value: [[3, 2, 1, yellow]]}  # needs scaffolding, which must then go
