world: household
title: Give the cat a bowl of milk
scene: apartment1
setup:
  - cat ON couch
goal:
  - POUR milk
  - milk INSIDE bowl
  - bowl ON floor.2
  - TOUCH cat
