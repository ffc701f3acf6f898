world: zelda
rooms: [[plain, plain]]
start_room: [0, 0]
goal_room: [1, 0]
doors: [{room: [0, 0], side: right, kind: locked}]
items: [{room: [0, 0], kind: key, at: [8, 3]}]
