world: household
title: Load the printer and start it
scene: apartment2
goal:
  - paper INSIDE printer
  - printer CLOSED
  - printer ON
