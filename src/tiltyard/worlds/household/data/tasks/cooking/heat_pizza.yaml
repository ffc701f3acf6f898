world: household
title: Heat the pizza in the microwave
scene: apartment2
goal:
  - food_pizza INSIDE microwave
  - microwave CLOSED
  - microwave ON
  - fridge CLOSED
