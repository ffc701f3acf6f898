world: household
title: Switch off the lights in the kitchen and the living room
scene: apartment3
goal:
  - ceilinglamp.48 OFF
  - light.49 OFF
  - floor_lamp OFF
  - ceilinglamp.95 OFF
  - light.96 OFF
