world: household
title: Wash the shirt and the jacket
scene: apartment3
goal:
  - clothes_shirt INSIDE washing_machine
  - clothes_jacket INSIDE washing_machine
  - washing_machine CLOSED
  - washing_machine ON
