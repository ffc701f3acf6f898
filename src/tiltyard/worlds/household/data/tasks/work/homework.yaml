world: household
title: Do the homework at the kitchen table
scene: apartment3
goal:
  - homework ON table.42
  - textbook ON table.42
  - character HOLDS pen
  - character ON chair.43
