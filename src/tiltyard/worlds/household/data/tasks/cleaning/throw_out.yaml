world: household
title: Throw out the newspaper and the mail
scene: apartment4
goal:
  - newspaper INSIDE trashcan
  - mail INSIDE trashcan
  - trashcan CLOSED
