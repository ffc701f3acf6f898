# Turns to the ball and runs at it. A blocked player keeps its speed, so it stops to back off.
states:
  look:
    do: {Rotate: 1}
    transitions:
      - {to: run, when: {RayHitObject: {targetGameObject: 2, side: 0}}}
      - {to: back off, after: 3}
  run:
    do: [{MoveForward: 1}, {MoveSide: 3}]
    transitions:
      - {to: look, after: 0.5, unless: {RayHitObject: {targetGameObject: 2, side: 0}}}
      - {to: stop, after: 2}
  stop:
    transitions:
      - {to: back off, after: 0.5}
  back off:
    do: {MoveForward: 2}
    transitions:
      - {to: look, after: 0.9}
