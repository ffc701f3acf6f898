world: household
title: ''
dialect: strict
scene: apartment1
setup:
- milk ON kitchen_counter
- character INSIDE bedroom
max_steps: 10
goal:
- milk INSIDE freezer
