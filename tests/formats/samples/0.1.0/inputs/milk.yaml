world: household
scene: apartment1
setup: [milk ON kitchen_counter, character INSIDE bedroom]
goal: [milk INSIDE fridge]
max_steps: 10
