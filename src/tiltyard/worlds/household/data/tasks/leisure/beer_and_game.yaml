world: household
title: Settle on the couch with a beer and the console running
scene: apartment6
goal:
  - video_game_console ON
  - television ON
  - DRINK beer
  - character ON couch
