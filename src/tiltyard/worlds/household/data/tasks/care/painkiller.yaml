world: household
title: Take a painkiller with some juice, and leave the rest by the bed
scene: apartment2
goal:
  - EAT painkillers
  - DRINK juice
  - painkillers ON nightstand.104
  - bathroom_cabinet CLOSED
