world: household
title: Take the vacuum cleaner to the bedroom and start it
scene: apartment6
setup:
  - vacuum_cleaner PLUGGED_OUT
  - door.21 CLOSED
goal:
  - character HOLDS vacuum_cleaner
  - character INSIDE bedroom
  - vacuum_cleaner ON
