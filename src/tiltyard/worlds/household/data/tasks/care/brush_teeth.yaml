world: household
title: Put toothpaste on the brush, and run the tap
scene: apartment4
goal:
  - POUR tooth_paste
  - tooth_paste INSIDE toothbrush
  - character HOLDS toothbrush
  - faucet.157 ON
