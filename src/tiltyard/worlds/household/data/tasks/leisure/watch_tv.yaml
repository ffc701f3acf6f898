world: household
title: Watch television from the couch
scene: apartment2
setup:
  - television PLUGGED_OUT
goal:
  - television ON
  - character HOLDS remote_control
  - character ON couch
  - WATCH television
