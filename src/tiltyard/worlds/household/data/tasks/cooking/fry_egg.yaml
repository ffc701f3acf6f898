world: household
title: Fry an egg
scene: apartment6
goal:
  - fryingpan ON oven
  - food_egg INSIDE fryingpan
  - oven ON
