!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 40
    items:
    - !Item {name: Agent, positions: [!Vector3 {x: 20, y: 0, z: 20}], rotations: [0]}
    - !Item {name: GoodGoal, positions: [!Vector3 {x: -1, y: 0, z: 24}]}
