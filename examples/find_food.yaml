# Find the food. The agent may face any way, and lava and a wall may hide the food from it.
# A new agent stumbles on the near food, and learns from that to look for the rest.
!ArenaConfig
arenas:
  0: !Arena
    passMark: 0
    timeLimit: 250
    items:
    - !Item
      name: Agent
      id: agent
      positions:
      - !Vector3 {x: !ProcList [4, 12, 20, 28, 36], y: 0, z: !ProcList [3, 7]}
      rotations: [!ProcList [0, 45, 90, 135, 180, 225, 270, 315]]
    - !Item
      name: DeathZone
      id: lava
      positions:
      - !Vector3 {x: !ProcList [10, 15, 20, 25, 30], y: 0, z: !ProcList [16, 19]}
      sizes:
      - !Vector3 {x: !ProcList [4, 8, 12], y: 0.5, z: 5}
      rotations: [0]
    - !Item
      name: Wall
      id: wall
      positions:
      - !Vector3 {x: !ProcList [8, 14, 20, 26, 32], y: 0, z: 29}
      sizes:
      - !Vector3 {x: !ProcList [6, 12], y: 3, z: 1}
      rotations: [0]
    - !Item
      name: GoodGoal
      id: food
      positions:
      - !Vector3
        x: !ProcList [4, 12, 20, 28, 36]
        y: 0
        z: !ProcListLabelled
        - {label: near, value: 10}
        - {label: past_lava, value: 25}
        - {label: past_wall, value: 35}
      sizes: [!ProcVector3Scaled {scales: [2, 3], labels: [small, big]}]
