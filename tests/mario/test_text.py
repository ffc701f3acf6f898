import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tiltyard.core._errors import InputError
from tiltyard.core._source import Source
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._text import looks_like_level, read_level, write_level
from tiltyard.worlds.mario._tiles import MarioLevel, extend_markers

MARKERS = ["--qQx-o--", "-t---p-b-", "---g-----", "XXXXXXXXX"]
VGLC = ["--Q?S-o--", "-<>--<>B-", "-[]E-[]b-", "XXXXXXXXX"]
FRAMEWORK = ["--!@S-o--", "-tt--TT*-", "-ttg-TT*-", "XXXXXXXXX"]

classes = arrays(
    np.uint8,
    st.tuples(st.integers(2, 6), st.integers(1, 6)),
    elements=st.sampled_from([tile.EMPTY] * 6 + [tile.PIPE] * 4 + list(range(13))),
    fill=st.nothing(),
)


def read(rows, **options):
    text = rows if isinstance(rows, str) else "\n".join(rows)
    return read_level(Source(text, Path("level.txt")), **options)


def blocked(level):
    return ~np.isin(level.drawn(), (tile.EMPTY, tile.COIN))


def test_one_level_in_three_alphabets():
    spellings = {"13-class": MARKERS, "vglc": VGLC, "framework": FRAMEWORK}
    markers = read(MARKERS).level
    for alphabet, rows in spellings.items():
        level, detected, warnings, _ = read(rows)
        assert (detected, level.is_drawn, warnings) == (alphabet, alphabet != "13-class", [])
        assert write_level(markers, alphabet).split() == rows
        assert write_level(level, "vglc").split() == VGLC
    assert (read(FRAMEWORK).level.classes() == markers.tiles).all()


@pytest.mark.parametrize(
    ("rows", "alphabet"),
    [
        (["-b-", "---", "XXX"], "13-class"),  # a base needs a head
        (["-B-", "-b-", "XXX"], "vglc"),
        (["-Q-", "-E-", "XXX"], "vglc"),
        (["-Q-", "-g-", "XXX"], "13-class"),
        (["-t--", "----", "XXXX"], "13-class"),
        (["-tt-", "-tt-", "----", "XXXX"], "framework"),
        (["-tt-", "XXXX"], "framework"),
        (["-t--", "M--F", "XXXX"], "framework"),
        (["# Alphabet = 13-Class", "-tt-", "----", "XXXX"], "13-class"),
    ],
)
def test_shared_letters_are_told_apart(rows, alphabet):
    assert read(rows).alphabet == alphabet


def test_pipes_that_could_be_either_need_the_alphabet_named():
    rows = ["-tt-", "----", "XXXX"]
    with pytest.raises(InputError, match="# alphabet: 13-class"):
        read(rows)
    assert blocked(read(rows, alphabet="13-class").level)[1].any()
    assert not blocked(read(rows, alphabet="framework").level)[1].any()
    with pytest.raises(InputError, match=r"level.txt:1: .*Did you mean 'vglc'"):
        read(["# alphabet: vlgc", *rows])


def test_the_frameworks_marks_and_extra_tiles():
    level, _, _, warnings = read(["-G%C-", "M-#|F", "XXXXX"])
    assert (level.start, level.flag) == ((0, 1), (4, 1))
    assert write_level(level, "framework").split() == ["-gX!-", "M-X-F", "XXXXX"]
    assert [warning.message[:3] for warning in warnings] == ["'G'", "'%'"]


def test_a_stray_enemy_is_a_goomba_with_a_warning():
    level, alphabet, [warning], _ = read(["-x-", "-E-", "XXX"])
    assert (alphabet, level.tiles[1, 1], warning.line) == ("13-class", tile.GOOMBA, 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: "\n\n" + "  \n\n".join(f"\t{row}" for row in rows) + "\n\n",
        lambda rows: ["# World 1-1", "// my first level", *rows],
        *(lambda rows, between=between: map(between.join, rows) for between in (" ", ", ", ";")),
    ],
)
def test_layout_does_not_count(change):
    assert (read(change(VGLC)).level.tiles == read(VGLC).level.tiles).all()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["---", "----", "XXXX"], "level.txt:1: this row is 3 tiles long, and the level 4"),
        (["-S-S", "--é-", "XXXX"], "level.txt:2: 'é' in column 3 is not a tile of the vglc"),
        (["-S?S", "--q-", "XXXX"], "level.txt:2: 'q' in column 3"),
        (["qqq-", "--S-", "XXXX"], "level.txt:2: 'S' in column 3 is not a tile of the 13-class"),
        (["XXXX"], "2 to 64 rows"),
        (["-"] * 65, "2 to 64 rows"),
        ([""], "no tiles"),
        (["-" * 1_000_001] * 2, "limit of 2,000,000 tiles"),
    ],
)
def test_faults_are_placed(rows, message):
    with pytest.raises(InputError, match=message):
        read(rows)


def test_markers_grow_through_empty_tiles_of_the_unextended_level():
    level = read(["t-b-p-p", "-x--g--", "o------", "XX-XXXX"]).level
    assert write_level(level, "vglc").split() == ["<>B-<-<", "[]b-E-[", "o-b---[", "XXbXXXX"]


def test_other_text_is_not_taken_for_a_level():
    assert looks_like_level("\n".join([*VGLC, "-?é"]))
    for text in ("", "Read me first - please.", '{"tiles": {"-": ["empty"]}}', "WWWW" + "-" * 99):
        assert not looks_like_level(text)


@given(classes)
def test_written_levels_read_back(tiles):
    again = read(write_level(MarioLevel(tiles), "13-class")).level
    assert not again.is_drawn and (again.tiles == tiles).all()
    for alphabet in ("vglc", "framework"):
        assert (
            blocked(read(write_level(MarioLevel(tiles), alphabet)).level) == blocked(again)
        ).all()
    assert (extend_markers(tiles) != tile.EMPTY)[tiles != tile.EMPTY].all()


@given(st.text("X-tbBEM#x\n ,", max_size=40))
def test_any_text_gives_a_level_or_a_message(text):
    try:
        assert read(text).level.tiles.ndim == 2
    except InputError as error:
        assert str(error).startswith("level.txt")


def test_the_real_levels(shared):
    strays = []
    for path in sorted((shared / "levels").glob("*/*/*.txt")):
        source = Source.read(path)
        assert looks_like_level(source.text) == (path.parent.name != "zelda"), path
        if path.parent.name != "zelda":
            level, alphabet, warnings, _ = read_level(source)
            assert alphabet == ("vglc" if "vglc" in path.parts else "13-class"), path
            strays += [path.stem for _ in warnings]
            if not warnings:
                assert write_level(level, alphabet).split() == source.text.split()
    assert sorted(strays) == ["mario2-1-2", "mario2-2-1", "mario2-3-1"]


def test_generated_levels_are_read_as_markers(shared):
    with gzip.open(shared / "levels/reference/mario_generated.jsonl.gz") as lines:
        for rows in (json.loads(line)["rows"] for line in lines):
            assert (read(rows).level.drawn() == read(rows, alphabet="13-class").level.drawn()).all()
