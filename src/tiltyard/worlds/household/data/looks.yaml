# How the camera draws each class. Model-labelled: written by a language model, not checked by people.
#
# A form is made of boxes, in fractions of the thing's own box:
#   parts    left right, bottom top, back front; then perhaps a colour or a shade of the thing's own,
#            and a state that the part needs, or with `-` must lack
#   top      the height at which things lie ON it (1), and `back`, where that surface starts (0)
#   shelves  the heights at which things stand INSIDE it, or also ON it if `top` is `shelves`
#   vessel   true if things go in from above
format: 1

forms:
  block: {parts: [0 1 0 1 0 1]}
  none: {parts: []}
  round: {parts: [0 1 .2 .8 .2 .8, .2 .8 0 1 .2 .8, .2 .8 .2 .8 0 1, .1 .9 .1 .9 .1 .9]}
  bottle: {parts: [0 1 0 .75 0 1, .3 .7 .75 1 .3 .7 0.6, -.02 1.02 .25 .5 -.02 1.02 f4f1e8]}
  table:
    parts: [0 1 .92 1 0 1, .03 .09 0 .92 .04 .12 0.8, .91 .97 0 .92 .04 .12 0.8, .03 .09 0 .92 .88 .96 0.8,
      .91 .97 0 .92 .88 .96 0.8]
  chair:
    top: .5
    back: .15
    parts: [0 1 .43 .5 0 1, 0 1 .68 1 0 .1, 0 .1 0 .68 0 .1 0.8, .9 1 0 .68 0 .1 0.8, 0 .1 0 .43 .9 1 0.8,
      .9 1 0 .43 .9 1 0.8]
  couch:
    top: .5
    back: .3
    parts: [.08 .5 0 .5 .25 1, .5 .92 0 .5 .25 1, 0 1 0 1 0 .25 0.9, 0 .08 0 .7 .25 1 0.85, .92 1 0 .7 .25 1 0.85]
  bed:
    parts: [0 1 0 .5 0 1 7a5636, .02 .98 .5 .97 .03 .99 f1eee6, .01 .99 .45 1 .32 1, 0 1 .5 1.8 0 .03 7a5636]
  counter:
    shelves: .1 .5
    parts: [0 1 .94 1 0 1 55585e, 0 1 0 .1 0 .88 0.6, 0 1 .1 .94 0 .04 0.8, 0 .02 .1 .94 0 .94, .98 1 .1 .94 0 .94,
      0 1 .48 .5 0 .9, 0 .25 .1 .94 .92 .96 -OPEN, .25 .5 .1 .94 .92 .96 -OPEN, .5 .75 .1 .94 .92 .96 -OPEN,
      .75 1 .1 .94 .92 .96 -OPEN]
  shelves:
    top: shelves
    shelves: .04 .28 .52 .76
    parts: [0 1 0 1 0 .05 0.7, 0 .03 0 1 0 1, .97 1 0 1 0 1, 0 1 0 .04 0 1, 0 1 .26 .28 0 1, 0 1 .5 .52 0 1,
      0 1 .74 .76 0 1, 0 1 .98 1 0 1]
  cabinet:
    shelves: .04 .28 .52 .76
    parts: [0 1 0 1 0 .05 0.8, 0 .03 0 1 0 .96, .97 1 0 1 0 .96, 0 1 0 .04 0 .96, 0 1 .27 .28 0 .9, 0 1 .51 .52 0 .9,
      0 1 .75 .76 0 .9, 0 1 .97 1 0 .96, 0 .5 0 1 .94 .98 -OPEN, .5 1 0 1 .94 .98 -OPEN,
      .44 .47 .45 .6 .98 1.02 3c3c40 -OPEN, .53 .56 .45 .6 .98 1.02 3c3c40 -OPEN, -.03 0 0 1 .96 1.5 OPEN,
      1 1.03 0 1 .96 1.5 OPEN]
  fridge:
    shelves: .2 .4 .58 .76
    parts: [0 1 0 1 0 .05, 0 .05 0 1 0 .92, .95 1 0 1 0 .92, 0 1 0 .2 0 .92, 0 1 .39 .4 0 .88 bcd8e0,
      0 1 .57 .58 0 .88 bcd8e0, 0 1 .75 .76 0 .88 bcd8e0, 0 1 .96 1 0 .92, 0 1 0 .35 .9 1 -OPEN, 0 1 .35 1 .9 1 -OPEN,
      .86 .9 .45 .7 1 1.05 55585e -OPEN, -.08 0 0 1 .92 1.7 OPEN]
  appliance:
    shelves: .25
    parts: [0 1 0 1 0 .05 0.6, 0 .06 0 1 0 .96, .94 1 0 1 0 .96, 0 1 0 .25 0 .96, 0 1 .84 1 0 .96,
      .05 .95 .25 .84 .92 .98 -OPEN, .16 .84 .33 .74 .98 .99 23272e -OPEN, .18 .82 .35 .72 .99 1 ffc55c ON -OPEN,
      .75 .88 .88 .96 .96 1 3c3c40 -ON, .75 .88 .88 .96 .96 1 ff4030 ON, .05 .95 .2 .25 .96 1.45 OPEN]
  device: {parts: [0 1 0 1 0 1, .6 .85 .6 1.02 .8 1.02 ff4030 ON, 0 1 1 1.03 0 1 0.5 OPEN]}
  vessel:
    vessel: true
    parts: [0 1 0 .12 0 1 0.75, 0 1 0 1 0 .08, 0 1 0 1 .92 1, 0 .08 0 1 0 1, .92 1 0 1 0 1, 0 1 .94 1.02 0 1 0.85 CLOSED]
  basin:
    vessel: true
    parts: [0 1 0 .12 0 1 0.7, 0 1 0 1 0 .08, 0 1 0 1 .92 1, 0 .06 0 1 0 1, .94 1 0 1 0 1]
  toilet:
    top: .55
    back: .3
    parts: [.2 .8 0 .35 .1 .85, .05 .95 .35 .52 .25 1, 0 1 .35 1 0 .25, .05 .95 .52 .55 .27 1 -OPEN,
      .2 .8 .52 .53 .4 .88 9cc4dc OPEN, .05 .95 .52 1.05 .25 .29 OPEN]
  shower:
    top: .04
    parts: [0 1 0 .04 0 1 f1f1f1, 0 1 0 1 0 .03, 0 .03 0 1 .97 1 9aa0a6, .97 1 0 1 .97 1 9aa0a6, 0 1 .98 1 .97 1 9aa0a6,
      .48 .52 .45 .9 .03 .07 9aa0a6, .4 .6 .88 .9 .03 .3 9aa0a6, .44 .56 .04 .88 .14 .26 8fc8f0 ON]
  faucet: {parts: [.25 .75 0 1 0 .5, .25 .75 .8 1 0 2, .35 .65 0 .8 1.6 1.9 6db8f0 ON]}
  screen:
    parts: [0 1 .12 1 .35 .6, .44 .56 0 .12 .35 .55, .3 .7 0 .03 0 1, .03 .97 .16 .96 .6 .62 0d0f14 -ON,
      .03 .97 .16 .96 .6 .62 7cc4ff ON]
  laptop:
    top: .1
    parts: [0 1 0 .08 0 1, 0 1 .08 .14 0 1 -OPEN, 0 1 .08 1 0 .05 OPEN, .05 .95 .15 .95 .05 .06 7cc4ff ON OPEN]
  lamp:
    parts: [.15 .85 0 .04 .15 .85 4a4038, .44 .56 0 .7 .44 .56 4a4038, 0 1 .68 1 0 1 b8ab94 -ON, 0 1 .68 1 0 1 fff6b0 ON]
  light: {parts: [0 1 0 1 0 1 -ON, 0 1 0 1 0 1 fff6b0 ON]}
  picture: {parts: [0 1 0 1 0 .8 4a3626, .06 .94 .08 .92 .8 .95, .06 .94 .08 .4 .8 1 0.7]}
  window:
    parts: [0 1 0 1 0 .8 f7f7f4, .04 .48 .05 .95 .8 .9 -OPEN, .52 .96 .05 .95 .8 .9 -OPEN, .04 .96 .05 .95 .8 .9 78b8f0 OPEN]
  curtain:
    parts: [0 .16 0 1 0 1, .84 1 0 1 0 1, .16 .33 0 1 0 .7 0.9 -OPEN, .33 .49 0 1 0 1 -OPEN, .51 .67 0 1 0 1 -OPEN,
      .67 .84 0 1 0 .7 0.9 -OPEN]
  doorjamb: {parts: [-.08 .03 0 1 -.05 1.05, .97 1.08 0 1 -.05 1.05, -.08 1.08 .98 1.04 -.06 1.06]}
  door:
    parts: [-.05 .02 0 1 .05 .95 f1eee6, .98 1.05 0 1 .05 .95 f1eee6, -.05 1.05 .99 1.02 .05 .95 f1eee6,
      0 1 0 1 .3 .7 -OPEN, .82 .92 .47 .49 -.1 1.1 c8c8c0 -OPEN, .02 .07 0 .99 .5 7 OPEN]
  plant: {parts: [.25 .75 0 .35 .25 .75 b5653c, .1 .9 .45 .8 .1 .9, .3 .7 .35 1 .3 .7 0.85]}
  animal:
    parts: [.1 .9 .3 .7 .1 .8, .15 .85 .6 1 .72 1 0.9, .1 .9 0 .3 .1 .2 0.8, .1 .9 0 .3 .68 .78 0.8, .4 .6 .6 .95 0 .1]
  person:
    parts: [.2 .47 0 .48 .3 .7 39465e, .53 .8 0 .48 .3 .7 39465e, .17 .83 .48 .84 .25 .75, 0 .17 .48 .82 .38 .62 0.85,
      .83 1 .48 .82 .38 .62 0.85, .3 .7 .85 .98 .3 .72 d9a884, .28 .72 .92 1 .25 .66 4a3626]

# Classes, then: a form; the width, height and depth in metres, for a node that has no box; a colour,
# or `-` for one that follows from the name; and for furniture where it goes, `wall` or `middle`, with
# its height above the floor. A class that is not listed looks like its category, or else like `other`,
# scaled to its size in the catalogue.
classes:
  other: block .12 .1 .09 -
  Furniture: block .8 .8 .5 a8804f wall 0
  Appliances Electronics: device .24 .14 .18 4c5058
  Food: block .14 .07 .11 -
  Toiletries Cleaning: bottle .06 .17 .06 -
  Clothes: block .3 .06 .25 -
  Papers: block .21 .01 .28 f6f4ec
  Body Rooms Floors Walls Ceiling: none .1 .1 .1 -
  character child man woman: person .5 1.75 .4 2f7fb8 middle 0
  cat dog: animal .18 .32 .5 c98a45
  door: door .9 2.08 .12 9a6b42 wall 0
  doorjamb: doorjamb .9 2.08 .14 f1eee6 wall 0
  window: window 1.2 1.1 .06 b5dcf7 wall 1
  curtain: curtain .6 1.5 .06 a8605a wall .8
  light: light .09 .1 .03 f4f4f0 wall 1.2
  electrical_outlet button: block .09 .09 .03 f4f4f0 wall .3
  walllamp: light .18 .3 .15 d8d2c0 wall 1.8
  ceilinglamp ceilingfan: light .5 .14 .5 d8d2c0 middle 2.46
  floor_lamp: lamp .35 1.6 .35 - wall 0
  tablelamp: lamp .22 .42 .22 -
  candle: lamp .05 .14 .05 -
  bed: bed 1.6 .55 2.05 5b7fb0 wall 0
  couch: couch 2.1 .85 .9 5f8578 wall 0
  chair: chair .48 .92 .48 8a5a36 middle 0
  bench piano_bench: table 1.3 .45 .35 8a5a36 middle 0
  stool: table .38 .5 .38 8a5a36 middle 0
  table: table 1.4 .72 .85 b98a55 middle 0
  desk: table 1.5 .75 .7 9c7248 wall 0
  ironing_board drying_rack music_stand: table 1.1 .88 .38 a9b8c6 wall 0
  tvstand: counter 1.6 .5 .45 6b4c33 wall 0
  kitchen_counter: counter 2.2 .9 .6 e4dcc8 wall 0
  bathroom_counter: counter 1.4 .85 .55 dfe6e8 wall 0
  shelf wallshelf: block .9 .05 .26 9c7248 wall 1.4
  towel_rack: block .6 .04 .14 a9aeb4 wall 1.1
  bookshelf: shelves 1.1 1.8 .35 8f6a44 wall 0
  shoe_rack: table .8 .45 .3 8f6a44 wall 0
  dresser: cabinet 1.4 2 .6 b08a5c wall 0
  cupboard pantry: cabinet 1 1.9 .45 cdb68c wall 0
  bathroom_cabinet: cabinet .6 1.6 .35 e9edf0 wall 0
  filing_cabinet: cabinet .6 1.15 .5 8d96a0 wall 0
  nightstand: cabinet .55 .55 .45 96693f wall 0
  closetdrawer: block .42 .16 .4 c2a074
  instrument_piano: couch 1.45 1.25 .6 26242a wall 0
  bathtub: basin 1.7 .6 .75 f4f6f7 wall 0
  sink: basin .5 .06 .36 c3cad0
  faucet: faucet .08 .22 .08 9aa0a6
  shower: shower .95 2.1 .95 b9d6de wall 0
  toilet: toilet .45 .8 .7 f4f6f7 wall 0
  freezer: fridge .8 1.85 .7 e9edf0 wall 0
  oven: appliance .6 .9 .6 74787f wall 0
  dishwasher: appliance .6 .9 .6 b9bec4 wall 0
  dryer washing_machine: appliance .6 .85 .6 f0f1f2 wall 0
  microwave: appliance .5 .3 .38 d5d8dc
  stovefan: block .6 .25 .45 a9aeb4 wall 1.7
  coffe_maker blender kettle: device .2 .3 .2 34363c
  toaster: device .28 .19 .18 c04a3c
  vacuum_cleaner: device .3 .4 .35 b03a48
  printer fax_machine shredder: device .38 .2 .3 c9ccd0
  television: screen 1.1 .7 .14 22242a
  computer cpuscreen: screen .55 .45 .15 2c2e34
  laptop: laptop .33 .22 .24 8d939b
  keyboard: block .42 .03 .14 34363c
  mouse charger laser_pointer lighter: block .06 .035 .1 34363c
  cellphone remote_control video_game_controller electric_shaver: device .07 .025 .15 26282e
  tablet: device .18 .015 .25 26282e
  mousepad placemat cutting_board tray chessboard: block .32 .015 .24 -
  drawing picture: picture .7 .5 .04 - wall 1.35
  photoframe: picture .16 .2 .03 -
  wall_clock: picture .3 .3 .05 f6f4ec wall 1.9
  mirror: picture .6 .9 .04 cfe4ec wall 1
  mat: block 1.8 .012 1.3 9c5f58 middle 0
  orchid plant centerpiece: plant .22 .36 .22 4f9150
  vase: vessel .12 .25 .12 4f7fa8
  pillow: block .48 .12 .34 efe6d2
  blanket comforter sheets towel table_cloth: block .36 .08 .28 -
  hanger: block .03 .2 .38 c2a074
  trashcan: vessel .35 .55 .35 70777d wall 0
  basket_for_clothes box mop_bucket: vessel .38 .3 .3 c2a074
  bag purse: vessel .28 .2 .13 7a4a3a
  broom mop instrument_guitar instrument_violin longboard: bottle .28 1 .09 a87238
  balanceball: round .55 .55 .55 5a8fd0
  cup measuring_cup toothbrush_holder: vessel .09 .1 .09 -
  drinking_glass wine_glass: vessel .075 .14 .075 c5e2ee
  bowl colander dishrack: vessel .18 .08 .18 e9e4d8
  pot sauce_pan coffee_pot: vessel .22 .15 .22 8d939b
  fryingpan: vessel .28 .05 .28 34363c
  plate: block .22 .02 .22 fafaf6
  fork knife spoon chef_knife spatula scissors razor needle keys: block .03 .015 .19 b9bec4
  wooden_spoon toothbrush comb hairbrush pen pencil crayon highlighter: block .025 .02 .17 -
  soap face_soap sponge rag wallet deck_of_cards tea_bag band-aids: block .1 .04 .07 -
  coin creditcard dice stamp bookmark wristwatch: block .06 .015 .05 -
  toilet_paper paper_towel: block .11 .12 .11 fafaf6
  address_book book diary notebook textbook folder board_game scrabble: block .16 .04 .23 -
  milk: bottle .08 .23 .08 f4f6fa
  juice oil: bottle .08 .23 .08 f0a52e
  beer alcohol wine soda sauce: bottle .07 .25 .07 5c3524
  water: block .06 .08 .06 7cbcec
  coffee tea: block .06 .08 .06 5c3524
  food_cereal crackers dry_pasta food_oatmeal food_rice food_snack: block .17 .22 .07 -
  food_apple food_tomato: round .085 .085 .085 cf3430
  food_orange food_peach food_fruit food_onion food_potato: round .085 .085 .085 ee9440
  food_lime food_kiwi food_vegetable: round .08 .08 .08 62a83c
  food_lemon food_cheese food_butter: block .09 .06 .07 f2d648
  food_banana: block .19 .04 .05 f2d648
  food_carrot: block .18 .03 .03 ee7c22
  food_egg: round .05 .06 .05 f6ecd8
  food_bread food_cake food_chicken food_turkey food_pizza food_donut: block .22 .08 .13 cf9a56
  food_fish food_steak food_bacon: block .2 .04 .1 d9705e
