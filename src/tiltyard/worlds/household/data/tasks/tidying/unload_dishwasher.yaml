world: household
title: Empty the dishwasher
scene: apartment2
goal:
  - cup INSIDE cupboard
  - drinking_glass INSIDE cupboard
  - dishwasher CLOSED
  - cupboard CLOSED
