world: household
title: ''
dialect: strict
scene: apartment1
setup:
- milk ON kitchen_counter
max_steps: 60
goal:
- OPEN freezer
- milk INSIDE freezer
- freezer CLOSED
