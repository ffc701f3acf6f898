# Fetches ammunition, then charges at the enemy until it runs low.
states:
  find ammo:
    do: {Rotate: 1}
    transitions:
      - {to: search, unless: {AmmoLevelBellow: 0}}
      - {to: fetch, when: {RayHitObject: {targetGameObject: 3, side: 0}}}
  fetch:
    do: {MoveForward: 1}
    transitions:
      - {to: find ammo, unless: {RayHitObject: {targetGameObject: 3, side: 0}}}
      - {to: find ammo, after: 3}
  search:
    do: {Rotate: 2}
    transitions:
      - {to: charge, when: {RayHitObject: {targetGameObject: 0, side: 0}}}
  charge:
    do: [{MoveForward: 1}, Shoot]
    transitions:
      - {to: find ammo, when: {AmmoLevelBellow: 0}}
      - {to: search, after: 0.3, unless: {RayHitObject: {targetGameObject: 0, side: 0}}}
