scene: apartment1
setup: [milk ON kitchen_counter]
goal: [OPEN fridge, milk INSIDE fridge, fridge CLOSED]
