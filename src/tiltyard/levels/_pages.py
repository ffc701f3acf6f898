"""The pages of an archive and of a comparison, derived from their stores alone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tiltyard.core._registry import load_world
from tiltyard.levels._archive import ArchiveStats, Cell, bin_names, edge_names
from tiltyard.levels._comparison import FIGURES, PlanStore, SchemeResults, read_results
from tiltyard.levels._settings import ARCHIVE_BUDGET, IN_TILE_MODEL
from tiltyard.levels._sprites import SPRITE_SETS, SpriteGrid, SpriteSet, judge_in_game
from tiltyard.levels._store import ArchiveStore
from tiltyard.report._charts import Chart, Point, Series, lay_out_chart
from tiltyard.report._packing import pack, plain_shapes
from tiltyard.report._page import claim, redact_facts, write_page
from tiltyard.worlds.mario._options import GAME

ARCHIVE_PAGE, COMPARISON_PAGE = "archive.html", "comparison.html"
MAX_DATA_BYTES = 24_000_000
_OVERTURNED = {
    "solvable": f" (beatable{IN_TILE_MODEL})",
    "impossible": f" (unbeatable{IN_TILE_MODEL})",
}
SPRITE_UNITS = 100  # to a tile
FIRST_LETTER = ord("0")  # of those that spell sprites' numbers

_TITLES = dict(zip(FIGURES, ("Filled cells", "Beatable cells", "QD score"), strict=True))
_NAMES = {"direct": "direct", "cppn": "CPPN", "hybrid": "hybrid"}


class _Record(NamedTuple):
    """A stored level, without its genome."""

    number: int
    parent: int | None
    mate: int | None
    form: str
    cell: Cell
    fitness: float
    verdict: str
    measures: list[float | None]
    evolved: str  # the verdict that evolution went by
    model: str  # what to say after the verdict, if it is not the game's alone


def write_archive_page(folder: Path, output: Path | None = None) -> Path:
    """Write the page and return its path: `output`, or else `archive.html` in the folder."""
    with ArchiveStore.open(folder) as store:
        path = claim(output or folder / ARCHIVE_PAGE)
        content = _content(store)
    return _write(path, "archive.html.jinja", content, "level_view.js", "archive.js")


def _write(path: Path, template: str, content: dict[str, Any], *scripts: str) -> Path:
    scripts, assets = ("player.js", "heat_map.js", *scripts), Path(__file__).with_name("assets")
    return write_page(
        path, template, content, scripts=scripts, styles=["levels.css"], assets=assets
    )


def _map_axes(axes: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Describe axes for `assets/heat_map.js`."""
    described = []
    for axis in axes:
        bins, edges = bin_names(axis), edge_names(axis)
        last = bins[-1] if bins[0] == edges[0] else edges[-1]  # a count has no upper edge
        described.append({"name": axis["name"], "bins": bins, "ends": [edges[0], last]})
    return described


def _content(store: ArchiveStore) -> dict[str, Any]:
    about, curve = store.about(), store.curve()
    records: dict[int, _Record] = {}
    measures: list[str] = []
    lost: set[int] = set()
    against, is_mario = about["settings"].get("against"), about["settings"]["game"] == "mario"
    options = about["agent"]["options"] if against else load_world("mario").read_options({})
    is_game = is_mario and options["physics"] == GAME
    # Only an evolution against an agent stores the game's verdicts.
    model = IN_TILE_MODEL if is_mario and not (against and is_game) else ""
    for elite in store.history():
        measures = measures or list(elite.measures)
        values = [round(v, 4) if math.isfinite(v) else None for v in elite.measures.values()]
        facts = elite.form, elite.cell, elite.fitness, elite.verdict, values, elite.verdict, model
        records[elite.number] = _Record(elite.number, elite.parent, elite.mate, *facts)
        if elite.is_lost:
            lost.add(elite.number)
    elites = list({record.cell: record for record in records.values()}.values())
    if against:  # the others are only the search's stepping stones
        elites = [elite for elite in elites if elite.number in lost]
    elites.sort(key=lambda elite: (elite.fitness, sum(elite.cell)), reverse=True)
    levels = list(_with_ancestors(elites, records))
    grids: dict[int, SpriteGrid] = {}
    for place, level in enumerate((levels if against else elites) if is_game else ()):
        verdict, grids[level.number] = judge_in_game(store.text(level.number), options)
        note = "" if verdict == level.evolved or against else _OVERTURNED[level.evolved]
        levels[place] = level._replace(verdict=verdict, model=note)
    sprite_set = SPRITE_SETS[about["settings"]["game"]]()
    data = {
        "axes": _map_axes(about["axes"]),
        "measures": measures,
        "fields": _Record._fields,
        "levels": levels,
        "eliteCount": len(elites),
        "opening": _opening(elites, measures),
        "art": _art(sprite_set),
    }
    packed = pack(data)
    pictures = list(_pictures(levels, store, sprite_set, grids, MAX_DATA_BYTES - len(packed)))
    verdicts = [elite.verdict for elite in levels[: len(elites)]]
    return {
        "about": redact_facts(about),
        "against": against,
        "is_game": is_game,
        "budget": ARCHIVE_BUDGET,
        "errors": store.errors(),
        "filled": len(elites),
        "cells": math.prod(axis["bins"] for axis in about["axes"]),
        "verdicts": {kind: verdicts.count(kind) for kind in ("solvable", "impossible", "unknown")},
        "direct": sum(elite.form == "direct" for elite in elites),
        "qd_score": math.fsum(elite.fitness for elite in elites),
        "best": max((elite.fitness for elite in elites), default=None),
        "charts": _charts(curve, model, is_hybrid=about["settings"]["encoding"] == "hybrid"),
        "data": packed,
        "pictures": pictures,
        "undrawn": len(levels) - len(pictures),
    }


def _opening(elites: list[_Record], measures: list[str]) -> int:
    """Return the place of the elite that is shown first. They are sorted by fitness.

    By the room ratio none is fitter than a dungeon of two rooms, so there it is the fittest of
    those with the most rooms on their path.
    """
    if not elites or "room_ratio" not in measures:
        return 0
    rooms, ratio = measures.index("reachable"), measures.index("room_ratio")
    on_path = [round((e.measures[rooms] or 0) * (e.measures[ratio] or 0)) for e in elites]
    return on_path.index(max(on_path))


def _with_ancestors(elites: list[_Record], records: dict[int, _Record]) -> Iterator[_Record]:
    """Yield the elites, and then each one's other ancestors."""
    yield from elites
    seen = {elite.number for elite in elites}
    for elite in elites:
        number = elite.parent
        while number is not None and number not in seen:
            seen.add(number)
            yield records[number]
            number = records[number].parent


def _pictures(
    levels: list[_Record],
    store: ArchiveStore,
    sprite_set: SpriteSet,
    grids: Mapping[int, SpriteGrid],
    room: int,
) -> Iterator[str]:
    """Pack each level apart, to be unpacked when it is shown, for as long as there is room."""
    for level in levels:
        sprites, path = grids.get(level.number) or sprite_set.sprite_grid(
            store.text(level.number), is_beatable=level.verdict == "solvable"
        )
        letters = (sprites + FIRST_LETTER).tobytes().decode()
        moves = np.diff(path, axis=0, prepend=0).T
        picture = pack({"columns": sprites.shape[1], "letters": letters, "moves": moves})
        if (room := room - len(picture)) < 0:
            return
        yield picture


def _art(sprite_set: SpriteSet) -> dict[str, Any]:
    return {
        "units": SPRITE_UNITS,
        "firstLetter": FIRST_LETTER,
        "backdrop": sprite_set.backdrop,
        "trail": sprite_set.trail,
        "foldColumns": sprite_set.fold_columns,
        "hero": plain_shapes(sprite_set.hero, SPRITE_UNITS),
        "sprites": [plain_shapes(shapes, SPRITE_UNITS) for shapes in sprite_set.sprites],
    }


def _charts(curve: list[ArchiveStats], model: str, *, is_hybrid: bool) -> list[Chart]:
    def series(name: str, colour: str, figure: str) -> Series:
        points = [Point(point.evaluations, getattr(point, figure)) for point in curve]
        return Series(name, colour, [point for point in points if point.y is not None])

    cells = [series("filled", "ink", "filled"), series(f"beatable{model}", "colour-5", "beatable")]
    if any(point.unknown for point in curve):
        cells.append(series("unknown", "unknown", "unknown"))
    if any(point.lost for point in curve):
        cells.append(series("lost", "colour-2", "lost"))
    charts = {
        "Cells": cells,
        "QD score": [series("QD score", "ink", "qd_score")],
        "Best fitness": [series("best", "ink", "best")],
    }
    if is_hybrid:
        cppns = [Point(point.evaluations, point.filled - point.direct) for point in curve]
        direct = series("direct", "direct", "direct")
        charts["Elites by form"] = [Series("CPPN", "cppn", cppns), direct]
    return [lay_out_chart(title, lines) for title, lines in charts.items()]


def write_comparison_page(
    folder: Path, output: Path | None = None, by_scheme: Sequence[SchemeResults] | None = None
) -> Path:
    """Write the page and return its path: `output`, or else `comparison.html` in the folder."""
    with PlanStore.open(folder) as plan:
        about, trials = plan.about(), plan.trials()
    path = claim(output or folder / COMPARISON_PAGE)
    by_scheme = read_results(folder) if by_scheme is None else by_scheme
    content = {
        "about": redact_facts(about),
        "trials": trials,
        "finished": sum(len(seeds) for c in by_scheme for seeds in c.evolutions.values()),
        "by_scheme": by_scheme,
        "titles": _TITLES,
        "names": _NAMES,
        "charts": {c.scheme: [_chart(c, figure) for figure in FIGURES] for c in by_scheme},
        "data": pack({"names": _NAMES, "maps": {c.scheme: _map(c) for c in by_scheme}}),
    }
    return _write(path, "encodings.html.jinja", content, "encodings.js")


def _chart(results: SchemeResults, figure: str) -> Chart:
    series = []
    for encoding in results.evolutions:
        curve = results.curve(encoding, figure)
        points = [Point(done, mean.value, mean.half_width or 0) for done, mean in curve]
        series.append(Series(_NAMES[encoding], encoding, points))
    return lay_out_chart(_TITLES[figure], series)


def _map(results: SchemeResults) -> dict[str, Any]:
    """For each cell and encoding, count the seeds that filled it, and those that beat it."""
    counts: dict[tuple[int, ...], dict[str, list[int]]] = {}
    for encoding, evolutions in results.evolutions.items():
        for evolution in evolutions:
            for cell, verdict in evolution.verdicts.items():
                seeds = counts.setdefault(cell, {}).setdefault(encoding, [0, 0])
                seeds[0] += 1
                seeds[1] += verdict == "solvable"
    cells = [{"cell": cell, "seeds": seeds} for cell, seeds in sorted(counts.items())]
    return {"axes": _map_axes(results.about["axes"]), "cells": cells}
