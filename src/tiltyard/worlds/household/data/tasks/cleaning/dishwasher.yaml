world: household
title: Run the dishwasher with the dirty cutlery
scene: apartment4
goal:
  - fork INSIDE dishwasher
  - knife INSIDE dishwasher
  - spoon INSIDE dishwasher
  - dishwasher CLOSED
  - dishwasher ON
