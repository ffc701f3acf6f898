"""The shape, size and colour of each class, from `data/looks.yaml`."""

import colorsys
import zlib
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.household._camera.render import PART
from tiltyard.worlds.household._catalogue import DATA, load_catalogue, read_data
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._knowledge import SIZES, knowledge_of
from tiltyard.worlds.household._rules.tables import STATE_BITS

_LONGEST_SIDES_M = (0.06, 0.13, 0.22, 0.34, 0.5, 0.8, 1.1)  # by the catalogue's SIZES


class Look(NamedTuple):
    """The data file explains the fields."""

    form: str
    parts: NDArray[Any]  # of PART
    size: tuple[float, ...]
    where: str  # empty for what is no furniture
    lift: float
    tops: tuple[float, ...]
    back: float
    shelves: tuple[float, ...]
    is_vessel: bool


def look_of(node: Node) -> Look:
    known = knowledge_of(node)
    return _look("Rooms" if node.is_room else known.class_name, node.category, known.size)


def rgb(code: str) -> NDArray[np.float64]:
    return np.array(list(bytes.fromhex(code)), float)


@cache
def _tables() -> tuple[dict[str, Any], dict[str, list[str]]]:
    data = read_data(DATA / "looks.yaml")
    rows = data["classes"].items()
    return data["forms"], {name: row.split() for names, row in rows for name in names.split()}


@lru_cache(maxsize=4096)
def _look(name: str, category: str | None, size_word: str | None) -> Look:
    forms, classes = _tables()
    # A scene's own categories are loose: Unity files shirts under Furniture.
    key = next(
        k for k in (name, load_catalogue().categories.get(name, category), "other") if k in classes
    )
    form_name, *lengths, colour = classes[key][:5]
    size = np.array(lengths, float)
    if key != name and size_word and form_name != "none":
        size *= _LONGEST_SIDES_M[SIZES.index(size_word)] / size.max()
    where, lift = classes[key][5:] or ("", "0")
    form = forms[form_name]
    own = _colour_from_name(name) if colour == "-" else rgb(colour)
    shelves = tuple(map(float, form.get("shelves", "").split()))
    return Look(
        form=form_name,
        parts=np.array([_part(text, own) for text in form["parts"]], PART),
        size=tuple(size.tolist()),
        where=where,
        lift=float(lift),
        tops=shelves if form.get("top") == "shelves" else (float(form.get("top", 1)),),
        back=float(form.get("back", 0)),
        shelves=shelves,
        is_vessel=form.get("vessel") == "true",
    )


def _colour_from_name(name: str) -> NDArray[np.float64]:
    hue = zlib.crc32(name.encode(errors="replace")) % 360 / 360
    return np.array(colorsys.hsv_to_rgb(hue, 0.5, 204))


def _part(text: str, colour: NDArray[np.float64]) -> Any:
    part, words = np.zeros(1, PART)[0], text.split()
    part["low"], part["high"] = np.array(words[:6], float).reshape(3, 2).T
    part["colour"] = colour
    for word in words[6:]:
        if bit := STATE_BITS.get(word.removeprefix("-")):
            part["lacks" if word.startswith("-") else "needs"] |= bit
        else:
            part["colour"] = colour * float(word) if "." in word else rgb(word)
    return part
