world: household
title: Wash the bowl and the pan, and put them away
scene: apartment5
goal:
  - bowl CLEAN
  - fryingpan CLEAN
  - bowl INSIDE cupboard
  - fryingpan INSIDE cupboard
  - cupboard CLOSED
