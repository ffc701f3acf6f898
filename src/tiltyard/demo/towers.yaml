# Towers. The builder raises a tower before a red wall of 16 blocks. There are 20 blocks of each
# colour, so the tall red tower cannot be solved.
world: voxel
max_steps: 400
start: &wall
- [-4..3, -1..0, -4, red]  # x, y, z and colour; y = -1 lies on the floor, and a..b is a range
target:  # the whole final world, in parts with any names
  wall: *wall
  tower:
  - - 0
    - !ProcListLabelled [{label: low, value: -1..0}, {label: tall, value: -1..4}]
    - -1
    - !ProcListLabelled [{label: blue, value: blue}, {label: red, value: red}]
  extra: !ProcListLabelled
  - {label: plain, value: []}
  - {label: steps, value: [[1, -1..0, -1, green], [2, -1, -1, green]]}
  - {label: floating, value: [[3, 2, 1, yellow]]}  # needs scaffolding, which must then go
