world: household
title: Get ready to iron the shirt
scene: apartment7
setup:
  - iron PLUGGED_OUT
goal:
  - clothes_shirt ON ironing_board
  - iron ON ironing_board
  - iron ON
