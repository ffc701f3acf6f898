world: household
title: Make the bed
scene: apartment5
goal:
  - sheets ON bed
  - comforter ON bed
  - dresser CLOSED
