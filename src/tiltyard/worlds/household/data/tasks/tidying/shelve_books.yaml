world: household
title: Put the books on the living room's shelf
scene: apartment3
goal:
  - book ON bookshelf.91
  - diary ON bookshelf.91
  - notebook ON bookshelf.91
