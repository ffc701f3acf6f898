world: household
title: Get dressed to go out
scene: apartment1
goal:
  - clothes_shirt ON character
  - clothes_jacket ON character
  - shoes ON character
  - character HOLDS keys
