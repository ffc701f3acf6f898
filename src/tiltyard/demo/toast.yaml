# Toast. The character starts in a bedroom and makes toast, with up to three things in the way.
# The toaster cannot be picked up, so toast by the bed cannot be solved.
world: household
title: Make toast
scene: apartment1  # for its node ids: tiltyard household apartment apartment1
setup:
  start: character INSIDE bedroom.48
  door: !ProcListLabelled  # the bedroom's only door
  - {label: door_open, value: door.61 OPEN}
  - {label: door_closed, value: door.61 CLOSED}
  bread: !ProcListLabelled
  - {label: bread_out, value: bread ON table.79}
  - {label: bread_shut_in, value: bread INSIDE cupboard}
  toaster: !ProcListLabelled
  - {label: plugged, value: toaster PLUGGED_IN}
  - {label: unplugged, value: toaster PLUGGED_OUT}
goal: !ProcListLabelled
- label: toast
  value: [bread INSIDE toaster, toaster ON]
- label: with_juice
  value: [bread INSIDE toaster, toaster ON, juice ON table.79, fridge CLOSED]
- label: by_the_bed
  value: [bread INSIDE toaster, toaster ON, toaster ON nightstand.52]
