world: household
title: Lay out a towel and start the shower behind a closed door
scene: apartment3
goal:
  - towel ON towel_rack
  - door.16 CLOSED
  - shower ON
  - character INSIDE bathroom
