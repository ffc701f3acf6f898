world: household
title: Put the groceries away
scene: apartment1
setup:
  - milk ON table.79
  - food_cheese ON table.79
  - food_cereal ON table.79
goal:
  - milk INSIDE fridge
  - food_cheese INSIDE fridge
  - food_cereal INSIDE cupboard
  - fridge CLOSED
  - cupboard CLOSED
