# How generated apartments are furnished. Lengths are in metres.
#
# A room gets its arrangements in order, each with its `chance` (1), `where` there is space:
# at a `wall` (the default), at an `outer_wall`, in the `middle`, or at the `ceiling`. A piece has:
#   size    width along the wall, height, depth
#   at      its centre: along the wall, then away from it (by default its back is at the wall)
#   on      the earlier piece that bears it; or `lift`, its height above the floor
#   turned  true if it faces the wall
format: 1

every_room:
- {where: ceiling, pieces: [{is: ceilinglamp, size: 0.4 0.2 0.4, lift: 2.4}]}
- {pieces: [{is: light, size: 0.1 0.1 0.04, lift: 1.2}]}
- where: outer_wall
  pieces:
  - {is: window, size: 1.0 1.1 0.06, lift: 1.0}
  - {is: curtain, size: 1.2 1.4 0.04, at: 0 0.1, lift: 0.9}

rooms:
  bathroom:
  - pieces:
    - {is: bathroom_counter, size: 1.4 0.85 0.55}
    - {is: sink, size: 0.45 0.1 0.35, at: 0 0.33, on: bathroom_counter}
    - {is: faucet, size: 0.08 0.2 0.08, at: 0 0.1, on: bathroom_counter}
    - {is: mirror, size: 0.8 0.7 0.04, lift: 1.2}
  - {chance: 0.6, pieces: [{is: bathtub, size: 1.7 0.6 0.75}]}
  - {pieces: [{is: shower, size: 0.9 2.1 0.9}]}
  - {pieces: [{is: toilet, size: 0.45 0.8 0.7}]}
  - {pieces: [{is: washing_machine, size: 0.6 0.85 0.6}]}
  - {pieces: [{is: bathroom_cabinet, size: 0.6 1.7 0.35}]}
  - {pieces: [{is: towel_rack, size: 0.6 0.05 0.15, lift: 1.1}]}

  bedroom:
  - pieces:
    - {is: bed, size: 1.6 0.55 2.05}
    - {is: pillow, size: 0.6 0.12 0.4, at: 0.35 0.3, on: bed}
    - {is: nightstand, size: 0.6 0.55 0.45, at: 1.15 0.23}
    - {is: tablelamp, size: 0.18 0.4 0.18, at: 1.05 0.12, on: nightstand}
  - {pieces: [{is: dresser, size: 1.5 2.0 0.6}]}
  - {chance: 0.5, pieces: [{is: bookshelf, size: 0.9 1.2 0.35}]}
  - {chance: 0.6, pieces: [{is: chair, size: 0.5 0.9 0.5}]}
  - {chance: 0.5, pieces: [{is: mirror, size: 0.5 1.5 0.04, lift: 0.4}]}
  - {chance: 0.6, pieces: [{is: drawing, size: 0.7 0.5 0.04, lift: 1.4}]}
  - {chance: 0.4, pieces: [{is: ironing_board, size: 1.2 0.9 0.4}]}

  dining_room:
  - pieces:
    - {is: kitchen_counter, size: 2.4 0.9 0.6}
    - {is: sink, size: 0.55 0.1 0.38, at: 0.6 0.36, on: kitchen_counter}
    - {is: faucet, size: 0.08 0.25 0.08, at: 0.6 0.1, on: kitchen_counter}
    - {is: dishwasher, size: 0.6 0.9 0.6, at: 1.5 0.3}
    - {is: oven, size: 0.6 0.9 0.6, at: -1.5 0.3}
  - pieces:
    - {is: kitchen_counter, size: 1.8 0.9 0.6}
    - {is: microwave, size: 0.5 0.3 0.38, at: -0.6 0.22, on: kitchen_counter}
    - {is: toaster, size: 0.28 0.2 0.18, at: 0.05 0.15, on: kitchen_counter}
    - {is: coffe_maker, size: 0.22 0.35 0.28, at: 0.6 0.18, on: kitchen_counter}
  - {pieces: [{is: freezer, size: 0.8 1.85 0.7}]}
  - {pieces: [{is: cupboard, size: 1.2 2.0 0.5}]}
  - where: middle
    pieces:
    - {is: table, size: 1.5 0.75 0.9, at: 0 0}
    - {is: chair, size: 0.45 0.9 0.45, at: 0 -0.7}
    - {is: chair, size: 0.45 0.9 0.45, at: 0 0.7, turned: true}
  - {pieces: [{is: trashcan, size: 0.35 0.6 0.35}]}
  - {chance: 0.5, pieces: [{is: pantry, size: 0.7 2.0 0.55}]}
  - {chance: 0.7, pieces: [{is: wall_clock, size: 0.3 0.3 0.05, lift: 1.9}]}

  home_office:
  - pieces:
    - {is: tvstand, size: 1.7 0.5 0.45}
    - {is: television, size: 1.1 0.7 0.1, at: 0 0.12, on: tvstand}
    - {is: table, size: 1.1 0.45 0.6, at: 0 1.6}
    - {is: couch, size: 2.1 0.85 0.9, at: 0 2.7, turned: true}
  - pieces:
    - {is: desk, size: 1.6 0.75 0.7}
    - {is: computer, size: 0.55 0.45 0.15, at: 0 0.2, on: desk}
    - {is: keyboard, size: 0.42 0.03 0.14, at: 0 0.52, on: desk}
    - {is: mouse, size: 0.07 0.04 0.11, at: 0.35 0.52, on: desk}
    - {is: phone, size: 0.18 0.1 0.2, at: -0.55 0.4, on: desk}
    - {is: chair, size: 0.5 1.0 0.5, at: 0 0.97, turned: true}
  - {pieces: [{is: bookshelf, size: 1.3 1.5 0.35}]}
  - {pieces: [{is: filing_cabinet, size: 0.55 1.2 0.55}]}
  - {pieces: [{is: floor_lamp, size: 0.35 1.6 0.35}]}
  - {chance: 0.6, pieces: [{is: shoe_rack, size: 0.8 0.45 0.3}]}
  - {chance: 0.7, pieces: [{is: drawing, size: 0.9 0.6 0.04, lift: 1.4}]}

# Every apartment has these. Its other small things are drawn from the whole catalogue.
staples: basket_for_clothes book bowl cellphone clothes_jacket clothes_pants clothes_shirt cup dish_soap
  drinking_glass food_apple food_bread food_cereal food_cheese food_egg fork fryingpan juice keys knife
  laundry_detergent milk paper pen plate pot remote_control shoes soap sponge spoon tooth_paste toothbrush
  towel
