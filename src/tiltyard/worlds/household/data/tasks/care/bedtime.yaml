world: household
title: Go to sleep in the dark
scene: apartment6
setup:
  - tablelamp ON
  - character INSIDE kitchen
goal:
  - ceilinglamp.107 OFF
  - tablelamp OFF
  - character ON bed
  - character LYING
  - SLEEP
