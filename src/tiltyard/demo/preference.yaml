# Choosing the larger reward. Either goal ends the episode, and only the larger one passes.
# A far goal cannot be reached within the short time limit.
!ArenaConfig
arenas:
  0: !Arena
    passMark: 2
    timeLimit: !ProcListLabelled [{label: hurried, value: 14}, {label: relaxed, value: 250}]
    items:
    - !Item
      name: Agent
      positions: [!Vector3 {x: 20, y: 0, z: 4}]
      rotations: [0]
    - !Item
      id: large
      name: GoodGoal
      positions:
      - !Vector3
        x: !ProcListLabelled [{label: left, value: 15}, {label: right, value: 25}]
        y: 0
        z: !ProcListLabelled [{label: near, value: 16}, {label: far, value: 36}]
      sizes: [!Vector3 {x: 3, y: 3, z: 3}]
    - !Item
      id: small
      name: GoodGoal
      positions:
      - !Vector3
        x: !ProcIf {value: large.positions.0.x, cases: [15, 25], then: [24, 16]}
        y: 0
        z: !ProcList [12, 22, 32]
      sizes: [!Vector3 {x: 1, y: 1, z: 1}]
