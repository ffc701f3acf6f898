# Locks. The goal lies behind a locked door, and a second lock may tempt the hero to waste the key.
# The moat takes the raft from the north room. A key behind its own lock cannot be had.
world: zelda
rooms:
- [plain, null, null]
- - pillars
  - plain
  - !ProcListLabelled  # the goal room
    - {label: plain, value: plain}
    - {label: spiral, value: spiral}
    - {label: moat, value: moat}
- [plain, pillars, null]
start_room: [0, 1]
goal_room: [2, 1]
doors:
  north: {room: [0, 1], side: up}
  south: {room: [0, 1], side: down}
  cellar: {room: [0, 2], side: right}
  east: {room: [0, 1], side: right}
  gate: {room: [1, 1], side: right, kind: locked}
  shortcut: !ProcListLabelled
  - {label: one_lock, value: null}
  - {label: decoy_lock, value: {room: [1, 2], side: up, kind: locked}}
items:
  raft: {room: [0, 0], kind: raft, at: [3, 3]}
  key: !ProcListLabelled
  - {label: key_on_the_way, value: {room: [1, 1], kind: key, at: [7, 3]}}
  - {label: key_in_the_cellar, value: {room: [1, 2], kind: key, at: [7, 5]}}
  - {label: key_locked_in, value: {room: [2, 1], kind: key, at: [13, 2]}}
