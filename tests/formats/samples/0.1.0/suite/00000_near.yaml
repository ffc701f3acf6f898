!ArenaConfig
arenas:
  0: !Arena
    passMark: 0
    timeLimit: 60
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 10}
      rotations: [0]
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 14}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: -1, y: 0, z: 24}
      sizes:
      - !Vector3 {x: 3, y: 1, z: 1}
