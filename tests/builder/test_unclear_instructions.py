"""Remarks, vague words, prohibitions and colours that look alike."""

import pytest

BLUE, GREEN, RED, ORANGE, PURPLE, YELLOW = range(1, 7)


def tower(x, z, height, colour, base=-1):
    return {(x, base + n, z): colour for n in range(height)}


def each(texts):
    return [text.strip() for text in texts.split("|")]


REDS, BLUES, GREENS = tower(0, 0, 3, RED), tower(3, 2, 1, BLUE), tower(-3, -2, 2, GREEN)
WORLD = REDS | BLUES | GREENS
ORANGES = tower(2, 2, 2, ORANGE)


@pytest.mark.parametrize(
    "text",
    each(
        "blue green tower banana remove sideways | tower green the of purple seven"
        " | how many red blocks are there? | the red tower is beautiful | I like blue blocks"
        " | my cat sat on the red block | remove blorp flurb red | Is there a green tower?"
        " | did you remove the red blocks? | a blue block is next to the tower"
        " | why did you put a block on the red tower | a bird landed on the green tower"
        " | there are three red blocks in the middle | what a nice stack of red blocks"
        " | the green tower needs a hug | You should see the red tower"
        " | put a pink block on the red tower | paint the red tower black"
        " | remove all blocks, but don't touch the pretty ones"
        " | remove the red blocks. Do not remove the red blocks."
        " | move everything one space north but don't move the red tower"
    ),
)
def test_what_cannot_be_followed_gets_a_question_and_changes_nothing(predict, text):
    world, question = predict(text, WORLD)
    assert world == WORLD and question


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("remove some blocks", "How many"),
        ("put a few blue blocks on the red tower", "How many"),
        ("remove a block", "Which"),
        ("please remove one of the red blocks", "Which"),
        ("remove any block", "Which"),
        ("make the red tower taller", "how many"),
        ("remove two blocks", "Which"),
        ("put a yellow block on a tower", "Which"),
        ("remove that block", "Which"),
        ("put a red block there", "Where"),
        ("add two yellow blocks", "Where"),
        ("put a block", "colour"),
        ("put a red block near the blue block", "side"),
    ],
)
def test_a_vague_instruction_gets_a_question(predict, text, asks):
    assert asks in predict(text, WORLD)[1]


@pytest.mark.parametrize(
    "text",
    each(
        "would you mind removing the red blocks? | is it possible to remove the red blocks?"
        " | I want the red blocks gone | the red tower is ugly, get rid of it"
    ),
)
def test_a_roundabout_request_is_followed(predict, text):
    assert predict(text, WORLD)[0] == BLUES | GREENS


CASES = [
    (
        WORLD,
        REDS,
        "Remove all the blocks but do not touch the red ones"
        " | Remove all blocks. Don't remove the red ones. | remove all blocks but keep the red ones"
        " | Don't remove the red tower, remove everything else"
        " | clear the board without touching the tallest tower"
        " | remove everything, and leave the red blocks alone",
    ),
    (
        WORLD,
        REDS | GREENS,
        "Don't remove the red blocks, remove the blue block | remove a blue block"
        " | do not touch the red blocks just remove the blue block"
        " | Remove everything. Don't remove the red, or the green blocks."
        " | remove the blue block and don't touch anything else"
        " | don't forget to remove the blue block",
    ),
    (WORLD, BLUES, "facing south, remove everything but never break the leftmost block"),
    (
        WORLD,
        dict.fromkeys(WORLD, PURPLE) | REDS,
        "paint everything purple but don't change the red tower",
    ),
    (
        REDS | GREENS,
        REDS | GREENS | {(-3, 1, -2): BLUE},
        "put a blue block on every tower, but don't put one on the red tower",
    ),
    (ORANGES | tower(0, 0, 1, YELLOW), ORANGES, "remove the yellow blocks"),
    (
        ORANGES,
        tower(2, 2, 2, YELLOW),
        "paint the tower yellow | make all the blocks yellow | change the blocks to yellow"
        " | make them all yellow | turn the tower into yellow blocks",
    ),
    (
        ORANGES,
        ORANGES | tower(5, -5, 3, YELLOW),
        "build the yellow tower, 3 high, in the northeast corner",
    ),
    (
        WORLD,
        {cell: colour for cell, colour in WORLD.items() if cell[1] == -1},
        "Remove all blocks above the ground level | remove everything above the first layer"
        " | remove the blocks that are not on the floor | remove all blocks above level 1",
    ),
    (
        WORLD,
        {cell: colour for cell, colour in WORLD.items() if cell[1] > -1},
        "remove all blocks at ground level | remove the ground layer"
        " | remove every block below the second level",
    ),
    (
        BLUES | {(0, -1, 0): RED},
        {(3, -1, 2): RED, (0, -1, 0): BLUE},
        "swap the colours of the red block and the blue block | switch the red and blue blocks"
        " | swap the red block with the blue one",
    ),
]


@pytest.mark.parametrize(
    ("text", "start", "result"),
    [(text, start, result) for start, result, texts in CASES for text in each(texts)],
)
def test_a_clear_instruction_comes_out_exactly(predict, text, start, result):
    assert predict(text, start) == (result, None)


@pytest.mark.parametrize("thanks", ["great, thanks", "Perfect! Well done.", "That's all."])
def test_thanks_at_the_end_of_a_dialogue_are_no_instruction(predict, thanks):
    said = ["put a red block in the north-west corner", ["builder", "Anything else?"], thanks]
    assert predict(said, {}) == ({(-5, -1, -5): RED}, None)
    assert predict([said[0], thanks], BLUES) == (BLUES | {(-5, -1, -5): RED}, None)
