world: household
title: Hang up a fresh towel
scene: apartment7
goal:
  - towel ON towel_rack
  - dresser.7 CLOSED
