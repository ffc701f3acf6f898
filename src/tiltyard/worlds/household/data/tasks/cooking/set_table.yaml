world: household
title: Set the kitchen table for one
scene: apartment7
goal:
  - plate ON table.60
  - fork ON table.60
  - cup ON table.60
  - spoon ON table.60
