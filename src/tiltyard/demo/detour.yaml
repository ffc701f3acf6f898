# Detours. Can the agent go round what stands between it and the goal? The box cannot be solved.
!ArenaConfig
arenas:
  0: !Arena
    passMark: 0
    timeLimit: 250
    items:
    - !Item
      name: Agent
      positions: [!Vector3 {x: !ProcList [6, 20, 34], y: 0, z: 6}]
      rotations: [0]
    - !Item
      name: GoodGoal
      positions: [!Vector3 {x: 20, y: 0, z: 28}]
      sizes: [!ProcVector3Scaled {scales: [1, 3], labels: [small, large]}]
    - !ProcListLabelled
      - label: post
        value: !Item
          id: barrier
          name: Wall
          positions: [!Vector3 {x: 20, y: 0, z: 18}]
          sizes: [!Vector3 {x: 1, y: 3, z: 1}]
          rotations: [0]
      - label: fence
        value: !Item
          id: barrier
          name: Wall
          positions: [!Vector3 {x: 20, y: 0, z: 18}]
          sizes: [!Vector3 {x: 8, y: 3, z: 1}]
          rotations: [0]
      - label: glass
        value: !Item
          id: barrier
          name: WallTransparent
          positions: [!Vector3 {x: 20, y: 0, z: 22}]
          sizes: [!Vector3 {x: 24, y: 3, z: 1}]
          rotations: [0]
      - label: cup
        value: !Item
          id: barrier
          name: Wall
          positions:
          - !Vector3 {x: 20, y: 0, z: 22.5}
          - !Vector3 {x: 14.5, y: 0, z: 28}
          - !Vector3 {x: 25.5, y: 0, z: 28}
          sizes:
          - !Vector3 {x: 12, y: 3, z: 1}
          - !Vector3 {x: 1, y: 3, z: 10}
          - !Vector3 {x: 1, y: 3, z: 10}
          rotations: [0, 0, 0]
      - label: box
        value: !Item
          id: barrier
          name: Wall
          positions:
          - !Vector3 {x: 20, y: 0, z: 22.5}
          - !Vector3 {x: 14.5, y: 0, z: 28}
          - !Vector3 {x: 25.5, y: 0, z: 28}
          - !Vector3 {x: 20, y: 0, z: 33.5}
          sizes:
          - !Vector3 {x: 12, y: 3, z: 1}
          - !Vector3 {x: 1, y: 3, z: 10}
          - !Vector3 {x: 1, y: 3, z: 10}
          - !Vector3 {x: 12, y: 3, z: 1}
          rotations: [0, 0, 0, 0]
