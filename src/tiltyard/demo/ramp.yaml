# Ramps. The goal stands on a platform, and the way up may lie at its far side.
# A ramp of height 0.5 is too low for the highest platform, which then cannot be solved.
!ArenaConfig
arenas:
  0: !Arena
    passMark: 0
    timeLimit: 250
    items:
    - !Item
      name: Agent
      positions: [!Vector3 {x: !ProcList [8, 20, 32], y: 0, z: 4}]
      rotations: [0]
    - !Item
      id: platform
      name: Wall
      positions: [!Vector3 {x: 20, y: 0, z: 22}]
      sizes: [!Vector3 {x: 8, y: !ProcList [0.5, 2, 5], z: 8}]
      rotations: [0]
      colors: [!RGB {r: 60, g: 90, b: 220}]
    - !Item
      id: ramp
      name: Ramp
      rotations:
      - !ProcListLabelled
        - {label: front, value: 180}
        - {label: side, value: 90}
        - {label: back, value: 0}
      positions:
      - !ProcIf
        value: ramp.rotations.0
        cases: [180, 90, 0]
        then:
        - !Vector3 {x: 20, y: 0, z: 15}
        - !Vector3 {x: 27, y: 0, z: 22}
        - !Vector3 {x: 20, y: 0, z: 29}
      sizes:
      - !Vector3
        x: 6
        y: !ProcIf {value: platform.sizes.0.y, cases: [2], then: [2], default: 0.5}
        z: 6
      colors: [!RGB {r: 200, g: 60, b: 200}]
    - !Item
      name: GoodGoal
      positions: [!Vector3 {x: 20, y: 5, z: 22}]
      sizes: [!Vector3 {x: 2, y: 2, z: 2}]
