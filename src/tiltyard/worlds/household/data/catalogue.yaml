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

# The rest is what the dialect `strict` knows. A list names classes and whole categories, and `-`
# leaves a class out. Another name of a class goes with it, unless it is listed itself.

# Classes of other people's graphs, Unity's above all, under the class that they are like.
alike:
  bag: backpack briefcase handbag suitcase
  bathtub: bath tub
  cellphone: mobile_phone smartphone
  chair: armchair seat
  closetdrawer: drawer kitchen_counter_drawer
  computer: pc
  cpuscreen: monitor screen
  cup: teacup tumbler
  eyes_left: eye_left
  eyes_right: eye_right
  faucet: tap
  food_apple: mango pear
  food_bread: bagel bun toast waffle
  food_cake: cookie muffin pancake poundcake pudding sundae
  food_steak: cutlet ham meat minced_meat sandwich sausage
  food_vegetable: cabbage cucumber lettuce salad
  freezer: mini_fridge
  fryingpan: pan skillet wok
  hands_both: hand
  juice: lemonade milkshake
  kettle: teapot
  kitchen_counter: counter countertop
  oven: cooker stove_top
  pillow: cushion
  rag: cloth dishcloth washcloth
  remote_control: remote
  sink: basin
  stereo: amplifier speaker
  toilet_paper: tissue
  toy: doll teddy_bear
  trashcan: bin dustbin wastebasket

# From the smallest up, as a thing is when folded or handled. Dry goods count as one helping.
sizes:
  tiny: band-aids coffee coin creditcard dice dirt fly ice keys needle receipt stamp tea tea_bag thread
    water check bills button
  small: bookmark candybar coffee_filter comb crayon food_egg food_kiwi food_lemon food_lime food_salt
    food_sugar fork ground_coffee highlighter knife laser_pointer lighter nail_polish napkin painkillers
    pen pencil plum razor scissors soap face_soap sponge spoon spatula wooden_spoon tape tooth_paste
    toothbrush wristwatch spectacles brush hairbrush candle food_ice_cream food_butter food_carrot glue
    charger cloth_napkin rag
  handheld: after_shave alarm_clock camera cd cellphone chef_knife clothes_gloves clothes_socks
    clothes_underwear crackers cup cupcake deck_of_cards deodorant dough drinking_glass dry_pasta dvd
    electric_shaver electrical_outlet envelope face_cream facial_cleanser food_apple food_bacon food_banana
    food_bread food_cereal food_cheese food_chicken food_dessert food_donut food_fish food_food food_fruit
    food_hamburger food_jam food_noodles food_oatmeal food_onion food_orange food_peach food_peanut_butter
    food_potato food_rice food_snack food_steak food_tomato food_vegetable foundation light_bulb mail
    measuring_cup microphone mouse note_pad notes paper_towel pasta perfume remote_control shaving_cream
    stapler toilet_paper toothbrush_holder toy video_game_controller wallet wine_glass
  medium: Body address_book alcohol beer book bowl centerpiece cleaning_bottle cleaning_solution
    clothes_dress clothes_hat clothes_pants clothes_scarf clothes_shirt clothes_skirt coffee_pot conditioner
    detergent diary dish_soap document duster folder food_cake food_pizza food_turkey form hairdryer hanger headset
    homework iron juice knifeblock laundry_detergent magazine milk mousepad mouthwash newspaper notebook oil
    orchid oven_mitts pajamas paper phone photoframe placemat plate printing_paper purse radio sauce shampoo
    shoe-shine_kit shoes slippers soda table_cloth tablet textbook towel vase wine faucet light
  large: bag blanket blender board_game box cat cd_player chessboard clothes_jacket clothespile coffe_maker
    colander comforter cutting_board dishrack drawing dustpan dvd_player fryingpan groceries
    kettle keyboard laptop picture pillow plant pot sauce_pan scrabble sheets tablelamp toaster tray
    video_game_console wall_clock walllamp curtain
  bulky: balanceball basket_for_clothes broom ceilingfan ceilinglamp chair child computer cpuscreen dog
    drying_rack fax_machine floor_lamp instrument_guitar instrument_violin ironing_board longboard mat
    microwave mirror mop mop_bucket music_stand printer shredder stereo stool stovefan television towel_rack
    trashcan vacuum_cleaner
  furniture: Rooms Floors Walls Ceiling Doors Windows character man woman bathroom_cabinet bathroom_counter
    bathtub bed bench bookshelf closetdrawer couch cupboard desk dishwasher dresser dryer filing_cabinet
    freezer instrument_piano kitchen_counter nightstand oven pantry piano_bench shelf shoe_rack shower sink
    table toilet tvstand wallshelf washing_machine

# The largest thing that goes inside. Other classes hold nothing, unless a node has CONTAINERS.
holds:
  tiny: spoon wallet
  small: coffee_filter cup drinking_glass kettle coffee_pot measuring_cup toothbrush_holder vase wine_glass
    electrical_outlet orchid plant
  handheld: blender bowl cd_player dustpan dvd_player knifeblock purse stereo toaster video_game_console
  medium: coffe_maker colander desk envelope fax_machine folder fryingpan microwave nightstand plate
    pot printer sauce_pan shoe_rack shredder toilet tray
  large: bag basket_for_clothes bathroom_cabinet bookshelf box closetdrawer dishrack dishwasher dryer
    filing_cabinet freezer oven shelf sink trashcan tvstand wallshelf washing_machine
  bulky: bathtub cupboard dresser mop_bucket pantry shower

# A class may be of several kinds. One that is not listed is of the kind `other`.
kinds:
  food: Food painkillers -alcohol -beer -juice -milk -soda -wine
  drink: alcohol beer coffee juice milk soda tea water wine
  bread: food_bread
  coffee: coffee coffee_filter ground_coffee water
  water: mop_bucket water
  dish: bowl coffee_pot cup cutting_board drinking_glass measuring_cup plate wine_glass wooden_spoon blender
    dishrack vase
  metal: chef_knife colander fork fryingpan kettle knife pot sauce_pan spatula spoon tray
  laundry: Clothes clothespile cloth_napkin curtain mat oven_mitts placemat rag table_cloth towel toy
    -hanger -spectacles -wristwatch
  cleaner: cleaning_bottle cleaning_solution detergent dish_soap laundry_detergent soap
  toiletry: Toiletries -towel
  paper: Papers drawing picture
  disc: cd dvd
  hanging: drawing hanger mirror photoframe picture wall_clock
  living: cat child dog
  electric: Electronics Lamps electric_shaver hairdryer iron toaster vacuum_cleaner
  waste: dirt toilet_paper
  # Tools
  knife: chef_knife knife
  scissors: razor scissors
  cloth: cloth_napkin duster napkin paper_towel rag sponge toilet_paper towel
  brush: brush shoe-shine_kit toothbrush
  mop: mop
  broom: broom vacuum_cleaner

# The kinds that go inside. Any other container takes all that is not living.
takes:
  - {classes: basket_for_clothes box, kinds: any}
  - {classes: bathtub shower sink, kinds: any -electric -paper}
  - {classes: blender coffee_filter kettle coffee_pot, kinds: food coffee}
  - {classes: colander fryingpan pot sauce_pan, kinds: food dish metal cloth brush}
  - {classes: cd_player dvd_player stereo video_game_console, kinds: disc}
  - {classes: coffe_maker, kinds: coffee dish}
  - {classes: dishrack, kinds: dish metal cloth brush cleaner}
  - {classes: dishwasher, kinds: dish metal cleaner}
  - {classes: dryer washing_machine, kinds: laundry cleaner}
  - {classes: electrical_outlet, kinds: electric}
  - {classes: envelope fax_machine folder printer shredder, kinds: paper}
  - {classes: knifeblock, kinds: knife scissors}
  - {classes: microwave, kinds: food drink dish}
  - {classes: mop_bucket, kinds: mop cloth brush cleaner laundry food drink waste}
  - {classes: oven, kinds: food drink dish metal}
  - {classes: toaster, kinds: bread}
  - {classes: toilet, kinds: waste cleaner brush}

# The kinds that go on top, where not all do.
bears:
  - {classes: coffe_maker, kinds: coffee dish}
  - {classes: drying_rack, kinds: laundry cloth dish metal hanging}
  - {classes: hanger towel_rack, kinds: laundry cloth hanging}
  - {classes: food_bread food_cake food_hamburger food_pizza, kinds: food}
  - {classes: wall, kinds: hanging}

# The kinds that are poured in, where not all are. Any cup or pan may be emptied into these.
receives:
  - {classes: Food coffe_maker, kinds: food drink}
  - {classes: dishwasher dryer washing_machine, kinds: cleaner}
  - {classes: orchid plant vase, kinds: water}
  - {classes: toothbrush, kinds: toiletry water}

# These join a node's properties.
traits:
  BATTERY: alarm_clock camera cellphone electric_shaver headset laptop laser_pointer remote_control tablet
    video_game_controller wall_clock
  STARTS_CLOSED: blender cd_player coffe_maker dishwasher dryer dvd_player fax_machine kettle microwave oven
    printer shredder stereo video_game_console washing_machine
  STAYS_CLOSED: blender coffe_maker dishwasher dryer microwave washing_machine
  WASHER: dishwasher washing_machine
  TAP: bathtub faucet shower sink
  DISPENSER: coffe_maker
  SCREEN: cellphone computer cpuscreen laptop tablet television
  KEYS: cellphone computer fax_machine keyboard laptop phone tablet
  COMPUTER: computer laptop
  PERIPHERAL: cpuscreen keyboard
  REMOTE: remote_control
  REMOTE_CONTROLLED: cd_player dvd_player stereo television
  VESSEL: blender bowl coffee_pot colander cup drinking_glass dustpan fryingpan kettle measuring_cup
    mop_bucket plate pot sauce_pan spoon vase wine_glass
  DRINKWARE: bowl cup drinking_glass measuring_cup spoon wine_glass
  SPOUT: coffee_pot kettle  # it pours with its lid on, and is taken to be full
  KEEP_DRY: Rooms Electronics Lamps Papers Doors band-aids coffee_filter crackers deck_of_cards drawing
    electric_shaver food_bread food_cake food_cereal food_dessert food_donut food_hamburger food_ice_cream
    food_pizza food_salt food_snack food_sugar ground_coffee hairdryer iron lighter napkin painkillers
    paper_towel picture tea_bag toaster toilet_paper vacuum_cleaner wall_clock coffee tea water -door
  SOFT: Clothes cloth_napkin mat table_cloth towel toy -hanger -spectacles
  FLAT: book box food_bread food_cake food_hamburger food_pizza folder magazine napkin cloth_napkin
    newspaper notebook paper paper_towel textbook towel blanket comforter sheets pillow wall
  TOP: bathroom_counter coffe_maker desk dresser dryer filing_cabinet instrument_piano kitchen_counter
    nightstand oven tvstand washing_machine board_game scrabble book box folder magazine
    newspaper notebook textbook
  UNRESTFUL: balanceball bathtub stool toilet
  HAS_SWITCH: bathtub
  CUTTABLE: hair
  LOOKABLE: microwave oven washing_machine

# Properties that `strict` takes away.
lacks:
  LIEABLE: floor
  LOOKABLE: alarm_clock radio
