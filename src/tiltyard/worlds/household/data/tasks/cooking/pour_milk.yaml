world: household
title: Pour a glass of milk and shut the fridge
scene: apartment1
goal:
  - POUR milk
  - milk INSIDE drinking_glass
  - fridge CLOSED
