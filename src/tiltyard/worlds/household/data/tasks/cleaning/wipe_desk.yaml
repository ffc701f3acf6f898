world: household
title: Wipe the desk clean, with the sponge in hand
scene: apartment2
setup:
  - desk DIRTY
goal:
  - WIPE desk
  - desk CLEAN
  - character HOLDS sponge
