world: household
title: Roast the chicken
scene: apartment4
setup:
  - oven PLUGGED_OUT
goal:
  - food_chicken INSIDE oven
  - oven CLOSED
  - oven ON
