world: voxel
instruction: put a red block on the blue block
start: [[0, -1, -2, blue]]
target: [[0, -1, -2, blue], [0, 0, -2, red]]
max_steps: 60
