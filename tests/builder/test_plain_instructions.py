"""Instructions with one clear meaning must come out exactly, and without a question."""

import pytest

BLUE, GREEN, RED, ORANGE, PURPLE, YELLOW = range(1, 7)


def tower(x, z, height, colour, base=-1):
    return {(x, base + n, z): colour for n in range(height)}


def flat(xs, zs, colour, y=-1):
    return {(x, y, z): colour for x in xs for z in zs}


REDS, BLUES = tower(-3, 0, 2, RED), tower(0, 2, 4, BLUE)
GREENS = flat([2, 4], [-3], GREEN)
PURPLES = flat([-2, -1, 0], [4], PURPLE)
YELLOWS = tower(3, 2, 1, YELLOW)
WORLD = REDS | BLUES | GREENS | PURPLES | YELLOWS


def without(*parts):
    return {cell: colour for cell, colour in WORLD.items() if all(cell not in p for p in parts)}


CASES = [
    (
        WORLD | tower(-3, 0, 2, RED, 1),
        "make the red tower as tall as the blue one | double the height of the red tower"
        " | extend the red tower up to four blocks | put two more reds on the shortest tower",
    ),
    (BLUES, "keep the blue tower and remove everything else | clear the board except for blue"),
    (
        without(YELLOWS) | {(-5, 2, 5): RED},
        "Remove the block at (3, -1, 2). Put a red block at x=-5, y=2, z=5.",
    ),
    (
        without(REDS),
        "remove the red blocks | Destroy all of the red blocks. | get rid of every red block"
        " | Please take the red ones away! | delete everything that is red | erase all red"
        " | knock down the red tower | clear the red blocks from the grid"
        " | the red blocks must go | Break both red cubes | can you remove the two red blocks?"
        " | remove anything red | remove the westernmost tower | take out each red brick"
        " | remove red blocks | remove the column of red blocks"
        " | remove the red blocks but leave the blue ones | remove all the red-coloured blocks"
        " | I want you to demolish the red pillar",
    ),
    (
        {},
        "destroy everything | clear the board | remove all blocks | Remove all the blocks."
        " | delete every block | wipe the whole grid | tear it all down | clear everything"
        " | remove every single block | get rid of everything on the map | empty the build area"
        " | knock everything down | destroy all the structures | clear the entire world",
    ),
    (
        REDS,
        "remove everything except the red blocks | keep only the red blocks"
        " | delete all blocks that are not red | remove all non-red blocks"
        " | destroy every block that isn't red | remove all but the red ones",
    ),
    (
        without(REDS, GREENS),
        "remove the red and green blocks | remove the red blocks and the green blocks"
        " | delete all red blocks and all green blocks | Remove the red ones, then the green ones"
        " | remove the red blocks. Also destroy the green ones.",
    ),
    (
        without([(0, 2, 2)]),
        "remove the highest block | remove the top block of the tallest tower"
        " | take the top block off the blue tower | destroy the topmost blue block"
        " | make the blue tower one block shorter"
        " | remove one block from the top of the blue tower | remove the top of the blue tower"
        " | remove the block on top of the blue tower | remove the blue block at the top"
        " | remove the fourth blue block from the bottom",
    ),
    (
        without([(0, 2, 2), (0, 1, 2)]),
        "remove the top two blocks of the blue tower | break the two highest blocks"
        " | shorten the tallest tower by two | remove the top 2 blue blocks"
        " | take two blocks off the top of the tallest tower"
        " | remove two blocks from the blue tower",
    ),
    (
        without(BLUES),
        "remove the tallest tower | destroy the highest column | demolish the blue stack",
    ),
    (
        without([(-1, -1, 4)]),
        "remove the middle purple block | remove the middle block of the purple row",
    ),
    (
        without([(4, -1, -3)]),
        "remove the easternmost block | facing south, remove the leftmost green block"
        " | remove the green block on the right | remove the block furthest to the east",
    ),
    (
        WORLD | tower(0, 2, 2, BLUE, 3),
        "two more on the tallest tower | add two more blocks to the tallest tower"
        " | make the tallest tower two blocks taller | put 2 blue blocks on top of the blue tower"
        " | stack two more on the highest block | extend the blue tower by two blocks"
        " | raise the blue column by 2 | make the blue tower six blocks tall"
        " | On top of the tallest stack, add another two blocks."
        " | add 2 more blue to the blue tower"
        " | add two blocks of the same colour to the top of the tallest tower"
        " | make the highest tower taller by two blocks"
        " | two more blocks on top of the tallest one | extend the tallest tower upwards by two"
        " | top the tallest tower with two blue blocks"
        " | increase the height of the blue tower by 2"
        " | put a couple of blue blocks on the blue tower",
    ),
    (
        WORLD | tower(-5, -5, 4, BLUE),
        "build a tower of 4 blue blocks in the north-west corner"
        " | Stack four blue blocks in the NW corner"
        " | In the northwest corner, make a blue column four blocks high."
        " | build a 4-block blue tower at the north west corner of the grid"
        " | erect a blue pillar of height 4 in the northwestern corner"
        " | four blue blocks stacked in the northwest corner"
        " | put 4 blue blocks on top of each other in the north-west corner"
        " | build a blue tower in the north-west corner, 4 blocks tall"
        " | make a 4 high blue stack in the far left corner"
        " | facing south, build a tower of four blue blocks in the near right corner"
        " | go to the north-west corner and stack 4 blue blocks"
        " | build a blue tower of four in the northwest corner"
        " | I need a four-block-tall tower of blue blocks in the north-west corner"
        " | place a column of four blue cubes on the ground in the north-west corner",
    ),
    (
        WORLD | flat([2, 4], [-3], YELLOW, 0),
        "put a yellow block on top of each green one | place a yellow block on every green block"
        " | top each green block with a yellow one | cover the green blocks with yellow blocks"
        " | On each of the green blocks, put one yellow block"
        " | add yellow blocks above the green blocks | put a yellow on top of both green blocks"
        " | stack one yellow cube on all the green cubes | put yellow on every green"
        " | give each green block a yellow block on top"
        " | for each green block, place a yellow block on top of it"
        " | put one yellow block each on the green blocks",
    ),
    (
        WORLD | dict.fromkeys(REDS, ORANGE),
        "replace the red blocks with orange ones | paint the red tower orange"
        " | make all the red blocks orange | turn every red block into an orange block"
        " | change red to orange | swap the red blocks for orange blocks"
        " | recolor the red blocks to orange"
        " | Remove the red blocks and replace them with orange ones."
        " | change the colour of the red tower to orange"
        " | destroy the red blocks and put orange blocks in their place"
        " | replace each red block with an orange one | turn the red ones orange",
    ),
    (
        WORLD | flat([-1, 0, 1], [0], ORANGE),
        "build a row of three orange blocks in the middle"
        " | place 3 orange blocks in a line in the centre of the grid"
        " | lay a row of 3 orange blocks running west to east in the centre"
        " | make an orange line three blocks long in the middle"
        " | put an east-west row of three orange blocks in the middle of the map",
    ),
    (
        WORLD | flat([5], [5, 4, 3], RED),
        "starting in the south-east corner, build a row of 3 red blocks going north"
        " | put three red blocks along the east edge starting from the southeast corner"
        " | build a line of three red blocks northwards from the south-east corner",
    ),
    (
        WORLD | flat(range(-5, 6), [-5], RED),
        "build a row of red blocks along the north edge"
        " | line the entire northern border with red blocks | fill the north edge with red"
        " | place 11 red blocks along the northern side of the grid",
    ),
    (
        WORLD | flat([-1, 0, 1], [-1, 0, 1], GREEN),
        "build a 3x3 green square in the middle"
        " | make a three by three square of green blocks at the centre"
        " | put a flat green 3 x 3 platform on the ground in the center"
        " | lay a square of nine green blocks in the middle",
    ),
    (
        WORLD | flat([4, 5], [4, 5], RED),
        "build a 2x2 square of red blocks in the south-east corner",
    ),
    (
        WORLD | flat([-5, 5], [-5, 5], RED),
        "put a red block in each corner | place one red block in all four corners of the map"
        " | put red blocks in the four corners | in every corner add a red block",
    ),
    (
        WORLD | flat([4, 5], [2], RED),
        "put two red blocks east of the yellow block"
        " | add a row of 2 red blocks to the right of the yellow block"
        " | facing south, place two red blocks to the left of the yellow one"
        " | build a line of two red blocks going east from the yellow block"
        " | facing west, put two red blocks in front of the yellow block",
    ),
    (
        WORLD | tower(-3, -1, 3, GREEN),
        "build a tower of three green blocks north of the red tower"
        " | stack 3 green blocks behind the red column"
        " | put a column of 3 green blocks next to the red tower, on its north side",
    ),
    (
        WORLD | flat([1, 2], [4], PURPLE),
        "extend the purple row east by two blocks | extend the purple line two blocks to the east"
        " | add two purple blocks to the east end of the purple row",
    ),
    (
        WORLD | flat([3], [-3], RED),
        "put a red block between the two green blocks"
        " | fill the gap between the green blocks with a red block"
        " | connect the green blocks with red blocks",
    ),
    (
        WORLD | flat([2, 4], [2], BLUE) | flat([3], [1, 3], BLUE),
        "put a blue block on all four sides of the yellow block"
        " | surround the yellow block with four blue blocks",
    ),
    (
        without(YELLOWS) | tower(3, 0, 1, YELLOW),
        "move the yellow block two spaces north | shift the yellow one north by 2",
    ),
    (
        WORLD | {(0, -1, 0): RED, (0, 0, 0): GREEN},
        "put a red block in the middle and a green block on top of it"
        " | Place a red block at the centre. Then put a green one on top.",
    ),
    (
        WORLD | {(-3, 1, 0): GREEN, (0, 3, 2): GREEN},
        "put a green block on the red tower and another green block on the blue tower"
        " | put a green block on top of the red and blue towers",
    ),
]
WORDINGS = [(text.strip(), result) for result, texts in CASES for text in texts.split("|")]


@pytest.mark.parametrize(("text", "result"), WORDINGS, ids=[text for text, _ in WORDINGS])
def test_a_plain_instruction_comes_out_exactly(predict, text, result):
    assert predict(text, WORLD) == (result, None)


@pytest.mark.parametrize(
    "text",
    [
        "remove the red blocks that look like a cherry",
        "put a red block near the blue tower",
        "remove the three red blocks",
        "build a red arch over the green blocks",
        "put a red block on the purple row",
    ],
)
def test_what_is_not_wholly_understood_gets_a_question(predict, text):
    assert predict(text, WORLD)[1]
