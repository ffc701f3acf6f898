world: household
title: Read in bed, by the bedside lamp
scene: apartment7
setup:
  - tablelamp OFF
goal:
  - tablelamp.6 ON
  - character ON bed.3
  - character HOLDS book
  - READ book
