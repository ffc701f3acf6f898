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
from tiltyard.worlds.household._rules.tables import STATE_BITS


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
    return _look("Rooms" if node.is_room else node.class_name, node.category)


def rgb(code: str) -> NDArray[np.float64]:
    return np.array(list(bytes.fromhex(code)), float)


@cache
def _tables() -> tuple[dict[str, Any], dict[str, list[str]]]:
    data = read_data(DATA / "looks.yaml")
    rows = data["classes"].items()
    return data["forms"], {name: row.split() for names, row in rows for name in names.split()}


@lru_cache(maxsize=4096)
def _look(class_name: str, category: str | None) -> Look:
    (forms, classes), catalogue = _tables(), load_catalogue()
    name = catalogue.canonical(class_name)
    # A scene's own categories are loose: Unity files shirts under Furniture.
    keys = name, catalogue.categories.get(name, category), "other"
    form_name, width, height, depth, colour, *place = next(classes[k] for k in keys if k in classes)
    where, lift = place or ("", "0")
    form = forms[form_name]
    own = _colour_from_name(name) if colour == "-" else rgb(colour)
    shelves = tuple(map(float, form.get("shelves", "").split()))
    return Look(
        form=form_name,
        parts=np.array([_part(text, own) for text in form["parts"]], PART),
        size=(float(width), float(height), float(depth)),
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
