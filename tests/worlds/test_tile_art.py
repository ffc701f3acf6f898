import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tiltyard.core._picture import render
from tiltyard.core._source import Source
from tiltyard.worlds._tile_art import rectangles
from tiltyard.worlds.mario import _tiles as mario
from tiltyard.worlds.mario._art import draw_level
from tiltyard.worlds.mario._text import read_level
from tiltyard.worlds.zelda import _tiles as zelda
from tiltyard.worlds.zelda._drawing import draw_rooms


@given(arrays(bool, st.tuples(st.integers(1, 6), st.integers(1, 6)), fill=st.nothing()))
def test_rectangles_cover_each_true_tile_once(mask):
    covered = np.zeros(mask.shape, int)
    for x, y, width, height in rectangles(mask):
        covered[y : y + height, x : x + width] += 1
    assert (covered == mask).all()


def test_a_block_of_tiles_is_one_rectangle():
    assert rectangles(np.pad(np.ones((3, 5), bool), 1)) == [(1, 1, 5, 3)]


def test_every_mario_tile_looks_different():
    kinds = range(mario.CANNON_BASE + 1)
    levels = [mario.MarioLevel(np.array([[mario.EMPTY], [kind]], np.uint8), True) for kind in kinds]
    pictures = [render(draw_level(level), size=24).tobytes() for level in levels]
    assert pictures.pop(mario.PIPE_TOP_RIGHT) == pictures[mario.PIPE]  # halves of one rim
    assert len(set(pictures)) == len(pictures)


def test_every_zelda_tile_looks_different():
    pictures = set()
    for kind in range(len(zelda.CHARACTERS)):
        tiles = np.full((1, 1, *zelda.ROOM_SHAPE), zelda.WALL, np.uint8)
        tiles[zelda.DOORWAYS["left"]] = kind
        drawing = draw_rooms(zelda.Rooms(tiles, np.array([[True]])))
        pictures.add(render(drawing, size=160).tobytes())
    assert len(pictures) == len(zelda.CHARACTERS)


def test_the_longest_real_level_takes_few_shapes(shared):
    level = read_level(Source.read(shared / "levels/vglc/smb1/mario-8-1.txt")).level
    assert level.tiles.size > 5000 and len(draw_level(level).background) < 300
