# What the families' apartments are made of. Model-labelled. Any change here gives other tasks, so
# raise the families' version.
#
# A piece of furniture has:
#   size     width along the wall, height and depth, in centimetres. Width and depth are even
#   where    `middle`, or the piece that it stands on and its offset along that; or else a wall
#   basic    true if its room always has it. Basic pieces come first, the wide ones before the others
#   on, in   the things that belong there
format: 1

kitchen:
  kitchen_counter: {size: 210 90 60, basic: true, on: cutting_board spatula banana food_orange dish_soap tray}
  kitchen_table: {size: 130 75 80, where: middle, basic: true, on: apple salt napkin vase placemat}
  sink: {size: 50 10 38, where: kitchen_counter -70, basic: true}
  faucet: {size: 8 25 8, where: kitchen_counter -38, basic: true}
  microwave: {size: 50 30 38, where: kitchen_counter 75, in: food_pizza food_hamburger food_potato food_rice}
  toaster: {size: 28 20 18, where: kitchen_counter 25, in: bread}
  coffee_maker: {size: 22 35 28, where: kitchen_counter -10, in: mug}
  fridge: {size: 80 185 70, in: milk juice cheese egg food_butter food_jam carrot food_tomato soda cake food_lemon}
  cupboard: {size: 120 200 50, in: plate bowl mug drinking_glass wine_glass colander measuring_cup sauce_pan}
  pantry: {size: 70 200 56, in: cereal crackers pasta food_rice food_oatmeal food_sugar food_peanut_butter oil}
  oven: {size: 60 90 60, in: chicken fish food_turkey food_pizza food_steak}
  dishwasher: {size: 60 90 60, in: plate bowl fork spoon drinking_glass wine_glass}

living_room:
  sofa: {size: 200 85 90, basic: true, on: pillow blanket magazine tablet}
  tvstand: {size: 170 50 46, basic: true, on: remote_control video_game_controller cd}
  desk: {size: 150 75 70, basic: true, on: laptop pen pencil notebook stapler charger headset}
  coffee_table: {size: 110 45 60, where: middle, basic: true, on: newspaper candle deck_of_cards keys}
  television: {size: 100 70 10, where: tvstand -25, basic: true}
  dvd_player: {size: 40 8 28, where: tvstand 55, in: dvd}
  tablelamp: {size: 18 40 18, where: desk 55}
  bookshelf: {size: 120 150 36, on: book textbook board_game chessboard photoframe radio}
  filing_cabinet: {size: 56 120 56, in: folder document receipt envelope scissors tape glue camera}

bedroom:
  bed: {size: 200 55 100, basic: true, on: pillow pajamas toy comforter}
  bench: {size: 110 45 40, basic: true, on: slippers clothes_hat}
  wardrobe: {size: 120 200 60, in: shirt pants clothes_jacket clothes_dress clothes_scarf clothes_skirt sheets}
  nightstand: {size: 56 55 46, in: diary wristwatch spectacles painkillers cellphone alarm_clock}
  floor_lamp: {size: 36 160 36}
  chair: {size: 50 90 50}
  mirror: {size: 60 170 10}

bathroom:
  bathtub: {size: 170 60 76, basic: true}
  bathroom_counter: {size: 120 85 56, basic: true, on: soap toothbrush tooth_paste hairbrush}
  toilet: {size: 46 80 70, basic: true}
  bathroom_cabinet: {size: 60 170 36, in: shampoo conditioner comb deodorant perfume hairdryer mouthwash}
  washing_machine: {size: 60 85 60, in: clothes_socks shirt pants towel clothes_skirt pajamas}
  shower: {size: 90 210 90}
