world: household
title: Dry your hair, with a towel at hand
scene: apartment5
setup:
  - hairdryer PLUGGED_OUT
goal:
  - character HOLDS hairdryer
  - character HOLDS towel
  - hairdryer ON
