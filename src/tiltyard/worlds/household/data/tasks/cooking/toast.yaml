world: household
title: Toast some bread
scene: apartment3
setup:
  - toaster PLUGGED_OUT
goal:
  - food_bread INSIDE toaster
  - toaster ON
