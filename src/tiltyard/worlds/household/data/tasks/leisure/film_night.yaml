world: household
title: Put a film on
scene: apartment5
goal:
  - dvd INSIDE dvd_player
  - dvd_player CLOSED
  - dvd_player ON
  - television ON
  - character ON couch
