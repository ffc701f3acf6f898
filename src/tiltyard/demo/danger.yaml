# Avoiding danger. Something deadly lies near the way to the goal. The moat cannot be crossed.
!ArenaConfig
arenas:
  0: !Arena
    passMark: 0
    timeLimit: 250
    items:
    - !Item
      name: Agent
      positions: [!Vector3 {x: !ProcList [8, 20, 32], y: 0, z: 5}]
      rotations: [0]
    - !Item
      name: GoodGoal
      positions: [!Vector3 {x: !ProcList [12, 28], y: 0, z: 33}]
      sizes: [!Vector3 {x: 2, y: 2, z: 2}]
    - !ProcListLabelled
      - label: poison
        value: !Item
          id: danger
          name: BadGoal
          positions: [!Vector3 {x: 13, y: 0, z: 20}, !Vector3 {x: 27, y: 0, z: 20}]
          sizes: [!Vector3 {x: 3, y: 3, z: 3}, !Vector3 {x: 3, y: 3, z: 3}]
      - label: pool
        value: !Item
          id: danger
          name: DeathZone
          positions: [!Vector3 {x: 20, y: 0, z: 20}]
          sizes: [!Vector3 {x: 8, y: 0, z: 8}]
          rotations: [0]
      - label: ford
        value: !Item
          id: danger
          name: DeathZone
          positions: [!Vector3 {x: 8.5, y: 0, z: 20}, !Vector3 {x: 31.5, y: 0, z: 20}]
          sizes: [!Vector3 {x: 17, y: 0, z: 4}, !Vector3 {x: 17, y: 0, z: 4}]
          rotations: [0, 0]
      - label: moat
        value: !Item
          id: danger
          name: DeathZone
          positions: [!Vector3 {x: 20, y: 0, z: 20}]
          sizes: [!Vector3 {x: 40, y: 0, z: 4}]
          rotations: [0]
