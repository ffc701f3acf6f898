version: 1
start: look
states:
  look:
    do: [{Rotate: right}]
    transitions:
      - {to: go, when: [{RayHitObject: {targetGameObject: 0, side: centre}}]}
      - {to: go, after: 1.5, unless: [{RayHitObject: {targetGameObject: 0, side: left}}]}
  go:
    do: [{MoveForward: forward}]
    transitions:
      - {to: look, after: 1}
