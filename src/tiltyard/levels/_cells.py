"""Names for an archive's bins and cells, from its axes as they are stored."""

import math
from collections.abc import Mapping
from typing import Any

from tiltyard.levels._archive import Cell


def bin_names(axis: Mapping[str, Any]) -> list[str]:
    """Name each bin by its range or, on an axis with a bin for each count, by that count."""
    low, bins = axis["low"], axis["bins"]
    width = (axis["high"] - low) / bins
    if width == 1 and float(low).is_integer():
        return [str(int(low) + number) for number in range(bins)]
    edges = edge_names(axis)
    return [f"{edges[number]} to {edges[number + 1]}" for number in range(bins)]


def edge_names(axis: Mapping[str, Any]) -> list[str]:
    """Spell the bins' edges with two digits of their width, which tell them apart."""
    width = (axis["high"] - axis["low"]) / axis["bins"]
    places = max(1 - math.floor(math.log10(width)), 0)
    edges = (round(axis["low"] + n * width, places) + 0.0 for n in range(axis["bins"] + 1))
    return [
        f"{edge:.{places}f}".rstrip("0").rstrip(".") if places else f"{edge:.0f}" for edge in edges
    ]


def cell_name(cell: Cell) -> str:
    return "-".join(map(str, cell))
