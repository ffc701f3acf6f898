# Looks all round for the target, and moves to another spot if it is out of sight.
states:
  look:
    do: {Rotate: 1}
    transitions:
      - {to: fetch, when: {RayHitObject: {targetGameObject: 2, side: 0}}}
      - {to: move on, after: 2.7}
  fetch:
    do: {MoveForward: 1}
    transitions:
      - {to: look, unless: {RayHitObject: {targetGameObject: 2, side: 0}}}
      - {to: sidestep, after: 2}
  sidestep:
    do: [{MoveForward: 2}, {Rotate: 2}]
    transitions:
      - {to: move on, after: 0.4}
  move on:
    do: {MoveForward: 1}
    transitions:
      - {to: look, after: 0.7}
