world: household
title: Sit down at the computer and type
scene: apartment1
goal:
  - computer ON
  - keyboard PLUGGED_IN
  - character ON chair.12
  - TYPE keyboard
