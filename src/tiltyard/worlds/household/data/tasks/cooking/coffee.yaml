world: household
title: Make coffee
scene: apartment4
setup:
  - ground_coffee INSIDE cupboard
goal:
  - coffee_filter INSIDE coffe_maker
  - ground_coffee INSIDE coffe_maker
  - coffe_maker CLOSED
  - coffe_maker ON
