# Everyday things, in VirtualHome's spelling. Model-labelled: written by a language model from
# general knowledge, and not checked by people.
#
# `groups` holds, under each category, classes that are alike:
#   has       their properties. GRABBABLE implies MOVABLE.
#   washable  whether they can be CLEAN or DIRTY. Other states follow from the properties.
#   on, in    their usual places. `table@dining_room` is a table in that room only.
format: 1

groups:
  Rooms:
  - {classes: bathroom bedroom dining_room home_office}

  Characters:
  - {classes: character}
  - {classes: child man woman, has: PERSON LOOKABLE}
  - {classes: cat dog, has: GRABBABLE LOOKABLE, washable: true}
  - {classes: fly, has: LOOKABLE}

  Body:
  - classes: arms_both arms_left arms_right eyes_both eyes_left eyes_right face feet_both feet_left
      feet_right hair hands_both hands_left hands_right legs_both legs_left legs_right teeth
    has: BODY_PART
    washable: true

  Floors:
  - {classes: floor, has: SURFACES SITTABLE LIEABLE, washable: true}
  Walls:
  - {classes: wall, washable: true}
  Ceiling:
  - {classes: ceiling, washable: true}
  Doors:
  - {classes: door, has: CAN_OPEN}
  - {classes: doorjamb}
  Windows:
  - {classes: window, has: CAN_OPEN LOOKABLE, washable: true}

  Lamps:
  - {classes: light ceilinglamp walllamp, has: HAS_SWITCH}
  - {classes: floor_lamp tablelamp, has: HAS_SWITCH HAS_PLUG MOVABLE}

  Furniture:
  - {classes: bed, has: SURFACES SITTABLE LIEABLE, washable: true}
  - {classes: couch, has: SURFACES SITTABLE LIEABLE MOVABLE, washable: true}
  - {classes: bench chair piano_bench stool, has: SURFACES SITTABLE MOVABLE, washable: true}
  - {classes: desk table tvstand, has: SURFACES MOVABLE, washable: true}
  - {classes: bathroom_counter kitchen_counter shelf towel_rack wallshelf, has: SURFACES, washable: true}
  - {classes: bookshelf shoe_rack, has: SURFACES CONTAINERS, washable: true}
  - classes: bathroom_cabinet cupboard dresser filing_cabinet nightstand pantry
    has: SURFACES CAN_OPEN CONTAINERS
    washable: true
  - {classes: closetdrawer, has: CAN_OPEN CONTAINERS}
  - {classes: drying_rack ironing_board music_stand, has: SURFACES GRABBABLE}
  - {classes: bathtub, has: CONTAINERS RECIPIENT SITTABLE LIEABLE, washable: true}
  - {classes: sink, has: CONTAINERS RECIPIENT, washable: true}
  - {classes: shower, has: HAS_SWITCH CONTAINERS, washable: true}
  - {classes: toilet, has: CAN_OPEN CONTAINERS RECIPIENT SITTABLE, washable: true}
  - {classes: faucet, has: HAS_SWITCH, washable: true}
  - {classes: curtain, has: CAN_OPEN COVER_OBJECT HANGABLE MOVABLE, washable: true}
  - {classes: instrument_piano, has: SURFACES CAN_OPEN, washable: true}

  Appliances:
  - {classes: freezer, has: CAN_OPEN CONTAINERS HAS_PLUG, washable: true}
  - {classes: microwave, has: CAN_OPEN CONTAINERS HAS_SWITCH HAS_PLUG, washable: true}
  - {classes: oven, has: SURFACES CAN_OPEN CONTAINERS HAS_SWITCH HAS_PLUG, washable: true}
  - classes: dishwasher dryer washing_machine
    has: CAN_OPEN CONTAINERS RECIPIENT HAS_SWITCH HAS_PLUG
    washable: true
  - {classes: coffe_maker, has: CAN_OPEN CONTAINERS RECIPIENT HAS_SWITCH HAS_PLUG MOVABLE, washable: true}
  - {classes: toaster, has: CONTAINERS HAS_SWITCH HAS_PLUG MOVABLE, washable: true}
  - classes: blender kettle
    has: GRABBABLE CAN_OPEN RECIPIENT POURABLE HAS_SWITCH HAS_PLUG
    washable: true
    on: kitchen_counter
    in: cupboard
  - {classes: iron, has: GRABBABLE HAS_SWITCH HAS_PLUG, on: ironing_board, in: dresser}
  - {classes: vacuum_cleaner, has: GRABBABLE HAS_SWITCH HAS_PLUG, on: floor@home_office floor@bedroom}
  - {classes: electric_shaver hairdryer, has: GRABBABLE HAS_SWITCH HAS_PLUG, on: bathroom_counter, in: bathroom_cabinet}
  - {classes: ceilingfan stovefan, has: HAS_SWITCH}

  Electronics:
  - {classes: computer cpuscreen television, has: HAS_SWITCH HAS_PLUG LOOKABLE, washable: true}
  - classes: laptop
    has: GRABBABLE CAN_OPEN HAS_SWITCH HAS_PLUG LOOKABLE
    on: desk table@home_office bed
  - {classes: cellphone tablet, has: GRABBABLE HAS_SWITCH HAS_PLUG LOOKABLE, on: nightstand desk table couch}
  - {classes: phone, has: GRABBABLE HAS_SWITCH HAS_PLUG}
  - {classes: keyboard mouse, has: GRABBABLE HAS_PLUG, washable: true}
  - {classes: fax_machine printer shredder, has: CAN_OPEN CONTAINERS HAS_SWITCH HAS_PLUG MOVABLE, on: desk}
  - classes: cd_player dvd_player stereo video_game_console
    has: CAN_OPEN CONTAINERS HAS_SWITCH HAS_PLUG MOVABLE
    on: tvstand bookshelf
  - {classes: radio alarm_clock, has: GRABBABLE HAS_SWITCH HAS_PLUG LOOKABLE, on: nightstand bookshelf}
  - {classes: remote_control video_game_controller, has: GRABBABLE HAS_SWITCH, on: couch tvstand table@home_office}
  - {classes: headset, has: GRABBABLE CLOTHES HAS_PLUG, on: desk nightstand}
  - {classes: microphone, has: GRABBABLE HAS_SWITCH HAS_PLUG, on: desk}
  - {classes: camera laser_pointer, has: GRABBABLE HAS_SWITCH, on: desk bookshelf, in: filing_cabinet}
  - {classes: charger, has: GRABBABLE HAS_PLUG, on: desk nightstand}
  - {classes: light_bulb, has: GRABBABLE HAS_SWITCH, in: filing_cabinet}
  - {classes: electrical_outlet, has: CONTAINERS HAS_SWITCH}
  - {classes: button, has: HAS_SWITCH}

  Decor:
  - {classes: drawing photoframe picture, has: GRABBABLE HANGABLE LOOKABLE, washable: true}
  - {classes: wall_clock, has: GRABBABLE HANGABLE LOOKABLE}
  - {classes: mirror, has: LOOKABLE, washable: true}
  - {classes: mat, has: GRABBABLE SURFACES SITTABLE LIEABLE COVER_OBJECT, washable: true}
  - {classes: orchid plant vase, has: GRABBABLE RECIPIENT, on: table tvstand bookshelf}
  - {classes: centerpiece, has: GRABBABLE, on: table@dining_room}
  - {classes: candle, has: GRABBABLE HAS_SWITCH, on: table nightstand bathroom_counter}

  Food:
  - classes: food_apple food_banana food_fruit food_kiwi food_lemon food_lime food_orange food_peach
    has: GRABBABLE EATABLE CUTTABLE
    washable: true
    on: kitchen_counter table@dining_room
    in: freezer
  - classes: food_carrot food_onion food_potato food_tomato food_vegetable
    has: GRABBABLE EATABLE CUTTABLE
    washable: true
    in: freezer pantry
  - classes: dough food_bacon food_butter food_cake food_cheese food_chicken food_dessert food_egg food_fish
      food_food food_hamburger food_pizza food_steak food_turkey
    has: GRABBABLE EATABLE CUTTABLE
    in: freezer
  - {classes: food_bread food_donut, has: GRABBABLE EATABLE CUTTABLE, on: kitchen_counter, in: cupboard pantry}
  - {classes: food_ice_cream food_jam, has: GRABBABLE EATABLE CAN_OPEN CREAM, in: freezer}
  - {classes: food_peanut_butter, has: GRABBABLE EATABLE CAN_OPEN CREAM, in: cupboard pantry}
  - classes: crackers dry_pasta food_cereal food_noodles food_oatmeal food_rice food_snack pasta
    has: GRABBABLE EATABLE POURABLE CAN_OPEN
    in: cupboard pantry
  - {classes: food_salt food_sugar, has: GRABBABLE EATABLE POURABLE, on: table@dining_room, in: cupboard}
  - {classes: oil sauce, has: GRABBABLE POURABLE CAN_OPEN, on: kitchen_counter, in: cupboard}
  - {classes: ground_coffee, has: GRABBABLE POURABLE CAN_OPEN, in: cupboard pantry}
  - {classes: tea_bag, has: GRABBABLE, in: cupboard pantry}
  - {classes: groceries, has: GRABBABLE EATABLE, on: kitchen_counter table@dining_room}
  - {classes: ice, has: GRABBABLE EATABLE POURABLE, in: freezer}
  - {classes: beer juice milk soda, has: GRABBABLE DRINKABLE POURABLE CAN_OPEN, in: freezer}
  - {classes: alcohol wine, has: GRABBABLE DRINKABLE POURABLE CAN_OPEN, on: kitchen_counter, in: cupboard}
  - {classes: coffee tea water, has: GRABBABLE DRINKABLE POURABLE}

  Kitchenware:
  - classes: bowl cup drinking_glass wine_glass
    has: GRABBABLE RECIPIENT POURABLE
    washable: true
    on: kitchen_counter table@dining_room
    in: cupboard dishwasher
  - classes: colander measuring_cup fryingpan sauce_pan
    has: GRABBABLE RECIPIENT POURABLE
    washable: true
    on: kitchen_counter
    in: cupboard
  - {classes: pot, has: GRABBABLE RECIPIENT POURABLE CAN_OPEN, washable: true, on: oven, in: cupboard}
  - {classes: coffee_pot, has: GRABBABLE RECIPIENT POURABLE CAN_OPEN, washable: true, on: kitchen_counter}
  - classes: plate
    has: GRABBABLE SURFACES RECIPIENT
    washable: true
    on: kitchen_counter table@dining_room
    in: cupboard dishwasher
  - {classes: cutting_board tray, has: GRABBABLE SURFACES, washable: true, on: kitchen_counter}
  - {classes: fork knife, has: GRABBABLE, washable: true, on: kitchen_counter table@dining_room, in: cupboard}
  - {classes: spoon, has: GRABBABLE RECIPIENT, washable: true, on: table@dining_room, in: cupboard}
  - {classes: chef_knife spatula wooden_spoon, has: GRABBABLE, washable: true, on: kitchen_counter}
  - {classes: dishrack knifeblock, has: CONTAINERS MOVABLE, on: kitchen_counter}
  - {classes: coffee_filter, has: GRABBABLE RECIPIENT HAS_PAPER, in: cupboard}
  - {classes: oven_mitts, has: GRABBABLE CLOTHES HANGABLE, washable: true, on: kitchen_counter}
  - classes: placemat table_cloth
    has: GRABBABLE SURFACES COVER_OBJECT
    washable: true
    on: table@dining_room
    in: cupboard
  - {classes: cloth_napkin, has: GRABBABLE COVER_OBJECT, washable: true, on: table@dining_room, in: cupboard}
  - {classes: napkin paper_towel, has: GRABBABLE COVER_OBJECT CUTTABLE HAS_PAPER, on: kitchen_counter}

  Cleaning:
  - {classes: dish_soap, has: GRABBABLE POURABLE CAN_OPEN CREAM, on: kitchen_counter}
  - classes: cleaning_bottle cleaning_solution detergent laundry_detergent
    has: GRABBABLE POURABLE CAN_OPEN
    on: bathroom_counter
    in: bathroom_cabinet
  - {classes: rag sponge, has: GRABBABLE RECIPIENT, washable: true, on: kitchen_counter bathroom_counter}
  - {classes: brush duster shoe-shine_kit, has: GRABBABLE, washable: true, in: filing_cabinet bathroom_cabinet}
  - {classes: broom mop, has: GRABBABLE, washable: true, on: floor@dining_room floor@bathroom}
  - {classes: dustpan mop_bucket, has: GRABBABLE RECIPIENT POURABLE, washable: true, on: floor@dining_room floor@bathroom}
  - {classes: trashcan, has: GRABBABLE CAN_OPEN CONTAINERS RECIPIENT, washable: true}
  - {classes: basket_for_clothes, has: GRABBABLE CAN_OPEN CONTAINERS, on: floor@bathroom floor@bedroom}
  - {classes: dirt, has: GRABBABLE POURABLE}

  Toiletries:
  - classes: after_shave conditioner face_cream facial_cleanser foundation nail_polish shampoo shaving_cream
      tooth_paste
    has: GRABBABLE POURABLE CAN_OPEN CREAM
    on: bathroom_counter
    in: bathroom_cabinet
  - {classes: deodorant perfume, has: GRABBABLE CAN_OPEN, on: bathroom_counter, in: bathroom_cabinet}
  - {classes: mouthwash, has: GRABBABLE POURABLE DRINKABLE CAN_OPEN, on: bathroom_counter, in: bathroom_cabinet}
  - {classes: face_soap soap, has: GRABBABLE POURABLE CREAM, on: bathroom_counter}
  - {classes: comb hairbrush razor, has: GRABBABLE, washable: true, on: bathroom_counter, in: bathroom_cabinet}
  - {classes: toothbrush, has: GRABBABLE RECIPIENT, washable: true, on: bathroom_counter, in: toothbrush_holder}
  - {classes: toothbrush_holder, has: GRABBABLE CONTAINERS, washable: true, on: bathroom_counter}
  - {classes: toilet_paper, has: GRABBABLE HANGABLE CUTTABLE HAS_PAPER, on: bathroom_counter, in: bathroom_cabinet}
  - {classes: band-aids, has: GRABBABLE CUTTABLE, in: bathroom_cabinet}
  - {classes: painkillers, has: GRABBABLE EATABLE CAN_OPEN, in: bathroom_cabinet nightstand}
  - {classes: towel, has: GRABBABLE HANGABLE COVER_OBJECT, washable: true, on: towel_rack, in: dresser}

  Clothes:
  - classes: clothes_dress clothes_gloves clothes_hat clothes_jacket clothes_pants clothes_scarf clothes_shirt
      clothes_skirt clothes_socks clothes_underwear pajamas
    has: GRABBABLE CLOTHES HANGABLE
    washable: true
    on: bed
    in: dresser basket_for_clothes
  - {classes: shoes slippers, has: GRABBABLE CLOTHES, washable: true, on: shoe_rack floor@bedroom}
  - {classes: spectacles wristwatch, has: GRABBABLE CLOTHES, washable: true, on: nightstand desk}
  - {classes: hanger, has: GRABBABLE HANGABLE SURFACES, in: dresser}
  - {classes: blanket comforter sheets, has: GRABBABLE COVER_OBJECT, washable: true, on: bed, in: dresser}
  - {classes: pillow, has: GRABBABLE, washable: true, on: bed couch}

  Papers:
  - classes: address_book book diary notebook textbook
    has: GRABBABLE READABLE CAN_OPEN HAS_PAPER
    on: bookshelf desk nightstand
  - {classes: magazine newspaper, has: GRABBABLE READABLE CAN_OPEN CUTTABLE HAS_PAPER, on: table couch}
  - classes: bills check document form homework note_pad notes paper printing_paper receipt
    has: GRABBABLE READABLE CUTTABLE HAS_PAPER
    on: desk
    in: filing_cabinet
  - {classes: mail, has: GRABBABLE READABLE CAN_OPEN HAS_PAPER, on: desk table}
  - {classes: envelope folder, has: GRABBABLE CAN_OPEN CONTAINERS HAS_PAPER, on: desk, in: filing_cabinet}
  - {classes: bookmark stamp, has: GRABBABLE HAS_PAPER, on: desk bookshelf}

  Props:
  - {classes: crayon highlighter pen pencil scissors stapler, has: GRABBABLE, on: desk, in: filing_cabinet}
  - {classes: glue, has: GRABBABLE POURABLE CAN_OPEN CREAM, on: desk, in: filing_cabinet}
  - {classes: tape thread, has: GRABBABLE CUTTABLE, in: filing_cabinet nightstand}
  - {classes: lighter, has: GRABBABLE HAS_SWITCH, in: filing_cabinet nightstand}
  - {classes: needle, has: GRABBABLE, in: filing_cabinet nightstand}
  - {classes: mousepad, has: GRABBABLE SURFACES}
  - {classes: coin creditcard keys, has: GRABBABLE, on: desk nightstand table@home_office, in: purse}
  - {classes: bag purse wallet, has: GRABBABLE CAN_OPEN CONTAINERS, on: table couch bed}
  - {classes: box, has: GRABBABLE CAN_OPEN CONTAINERS, on: bookshelf floor@home_office}
  - {classes: board_game scrabble, has: GRABBABLE CAN_OPEN SURFACES, on: bookshelf table@home_office}
  - {classes: chessboard, has: GRABBABLE SURFACES, on: bookshelf table@home_office}
  - {classes: cd deck_of_cards dice dvd, has: GRABBABLE, on: bookshelf tvstand, in: filing_cabinet}
  - {classes: toy, has: GRABBABLE, washable: true, on: bed bookshelf floor@bedroom}
  - {classes: balanceball, has: GRABBABLE SITTABLE, on: floor@bedroom floor@home_office}
  - {classes: instrument_guitar instrument_violin longboard, has: GRABBABLE, on: floor@bedroom floor@home_office}

# A class, then other names for it. Scenes call a fridge `freezer` and a kitchen `dining_room`.
other_names:
  bedroom: kids_bedroom
  dining_room: kitchen
  home_office: entrance_hall living_room livingroom
  basket_for_clothes: clothespile laundry_basket
  bathroom_cabinet: bathroomcabinet
  bathroom_counter: bathroomcounter
  book: novel
  bowl: dishbowl
  clothes_pants: clothespants pants
  clothes_shirt: clothesshirt shirt
  coffe_maker: coffee_maker coffeemaker
  coffee_pot: coffeepot
  couch: love_seat loveseat sofa
  cup: coffee_cup mug
  cupboard: kitchen_cabinet kitchencabinets
  curtain: curtains
  deck_of_cards: cards
  dish_soap: dishwashingliquid
  door: maindoor
  drawing: painting wallpictureframe
  dresser: closet wardrobe
  drinking_glass: glass water_glass waterglass
  electrical_outlet: powersocket
  face_cream: facecream
  filing_cabinet: cabinet
  floor_lamp: lamp
  food_apple: apple
  food_banana: banana bananas
  food_bread: bread breadslice
  food_cake: cake cupcake
  food_carrot: carrot
  food_cereal: cereal
  food_cheese: cheese
  food_chicken: chicken
  food_dessert: creamybuns pie whippedcream
  food_egg: egg
  food_fish: fish salmon
  food_food: food
  food_fruit: fruit plum
  food_jam: jelly
  food_lime: lime
  food_peach: peach
  food_salt: condimentshaker salt
  food_snack: candybar chips
  food_vegetable: bellpepper vegetable
  fork: cutleryfork
  freezer: fridge refrigerator
  hairdryer: blow_dryer
  instrument_guitar: guitar
  instrument_piano: piano
  kitchen_counter: kitchencounter
  knife: cutleryknife
  light: lighting lightswitch
  mat: carpet rug
  mirror: standingmirror
  mop_bucket: bucket
  mousepad: mousemat
  oven: stove
  pencil: mechanical_pencil
  phone: telephone wallphone
  pot: cookingpot
  remote_control: controller remotecontrol
  sauce: chocolatesyrup condimentbottle
  shampoo: hairproduct
  shower: stall
  soap: barsoap
  spectacles: glasses
  sponge: washingsponge
  table: coffee_table coffeetable dining_table kitchen_table kitchentable
  television: tv
  tooth_paste: toothpaste
  towel_rack: towelrack
  trashcan: garbage_can garbagecan
  tray: oventray
  video_game_console: console
  wall_clock: clock
  washing_machine: washingmachine
  wine_glass: wineglass

# A class, then the classes that will do where a program or a goal asks for it.
stand_ins:
  alcohol: beer wine
  blanket: comforter
  book: textbook
  brush: hairbrush
  computer: laptop
  cleaning_solution: cleaning_bottle detergent
  detergent: dish_soap laundry_detergent
  drinking_glass: wine_glass
  floor_lamp: tablelamp
  food_dessert: food_cake food_donut food_ice_cream
  food_food: food_apple food_bread food_cheese food_chicken food_egg food_fish food_pizza food_steak
  food_fruit: food_apple food_banana food_kiwi food_orange food_peach
  food_snack: crackers
  food_vegetable: food_carrot food_onion food_potato food_tomato
  knife: chef_knife
  napkin: cloth_napkin paper_towel
  paper: printing_paper
  pasta: dry_pasta food_noodles
  phone: cellphone
  picture: drawing photoframe
  pot: sauce_pan
  shelf: bookshelf wallshelf
  soap: face_soap
  stereo: cd_player radio
