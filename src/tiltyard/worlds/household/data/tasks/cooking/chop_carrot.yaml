world: household
title: Chop the carrot into the pot
scene: apartment7
goal:
  - CUT food_carrot
  - food_carrot INSIDE pot
