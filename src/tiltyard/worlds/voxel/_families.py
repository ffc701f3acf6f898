"""The voxel world's families: a few parts that stand apart, and an instruction that fixes them."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise, product, starmap
from typing import Any, NamedTuple, TypeAlias

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.voxel import _parts as parts
from tiltyard.worlds.voxel._construction import construct
from tiltyard.worlds.voxel._grid import COLOURS, RADIUS, STOCK, Cell, Grid, empty_grid
from tiltyard.worlds.voxel._parts import Blocks, Maker, Part, Style, counted
from tiltyard.worlds.voxel._rows import join_dialog
from tiltyard.worlds.voxel._rules.state import count_colours
from tiltyard.worlds.voxel._task import VoxelTask

Column: TypeAlias = tuple[int, int]  # x, z
Values: TypeAlias = Mapping[str, Any]

_TRIES = 20  # at placing a part, before the whole task is begun again
_AROUND = tuple(product((-1, 0, 1), repeat=2))
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_CENTRES = ("the centre", "the middle of the grid", "the centre cell")
_LINKS = ("", "", "Then ", "Next, ", "After that, ", "Now ")


class _Costs(NamedTuple):
    """The steps that the scripted builder takes for each of these, fitted to a family.

    A fit only grades the limit, which is never below the length of an explicit solution.
    """

    start: int
    edit: int
    walk: int  # a cell between columns
    raised: int = 0  # a block on another
    floating: int = 0  # a block on none
    gap: int = 0  # the supports of a floating part, by the square of its height
    old_tower: int = 0  # getting to the top of one that stands already
    high_removal: int = 0  # a block above the eye
    is_bound: bool = False  # an upper bound and no fit, so it needs no such solution


def _compose(
    choices: list[Sequence[Maker]], costs: _Costs, values: Values, rng: StableRandom
) -> Task | None:
    """Make a part by one of each list of makers, and set them down with a cell between any two."""
    accent, *colours = rng.shuffled(range(1, len(COLOURS) + 1))
    start: dict[Cell, int] = {}
    target: dict[Cell, int] = {}
    taken, landmarks, sentences = {(0, 0)}, dict[str, Column](), list[str]()
    steps, spread = 0, min(max(values["spread"], len(choices) + 1), RADIUS)
    for colour, makers in zip(colours, choices, strict=False):
        part = _draw_part(
            makers, Style(colour, accent, values["size"], values.get("height", 1)), rng
        )
        if not (place := _find_place(part, taken, spread, rng)):
            return None
        x, z = place
        steps += costs.gap * min(level for _, level, _ in part.target) ** 2
        for blocks, own in (start, part.start), (target, part.target):
            blocks |= {(x + i, level, z + k): each for (i, level, k), each in own.items()}
        columns = {(x + i, z + k) for i, _, k in (*part.start, *part.target)}
        taken.update([(i + u, k + v) for i, k in columns for u, v in _AROUND])
        if sentence := part.sentence:
            if "{at}" in sentence:
                sentence = sentence.format(at=_say_place(place, landmarks, rng))
            link = rng.choice(_LINKS) if sentences and not sentence.startswith("I") else ""
            sentences.append(link + sentence[0].lower() + sentence[1:] if link else sentence)
        if part.landmark:
            landmarks[part.landmark] = place
    grid = _to_grid(target)
    if count_colours(grid).max() > STOCK:
        return None
    if (solution := [] if costs.is_bound else construct(start, target)) is None:
        return None
    steps += _usual_steps(start, target, costs)
    return VoxelTask(
        start=_to_grid(start),
        target=grid,
        dialog=join_dialog([" ".join(sentences)]),
        is_invariant=False,
        max_steps=max(steps * (100 + values["slack_percent"]) // 100, len(solution)),
    ).as_task("")


def _draw_part(makers: Sequence[Maker], style: Style, rng: StableRandom) -> Part:
    return next(part for make in rng.shuffled(makers) if (part := make(style, rng)))


def _find_place(part: Part, taken: set[Column], spread: int, rng: StableRandom) -> Column | None:
    xs, _, zs = zip(*part.start, *part.target, strict=True)
    across, along = (
        (max(-spread, -RADIUS - min(a)), min(spread, RADIUS - max(a))) for a in (xs, zs)
    )
    columns = set(zip(xs, zs, strict=True))
    for _ in range(_TRIES):
        x, z = rng.between(*across), rng.between(*along)
        if taken.isdisjoint([(x + i, z + k) for i, k in columns]):
            return x, z
    return None


def _say_place(place: Column, landmarks: Mapping[str, Column], rng: StableRandom) -> str:
    x, z = place
    across, along = "east" if x > 0 else "west", "south" if z > 0 else "north"
    if abs(x) == abs(z) == RADIUS:
        return f"in the {along}-{across} corner of the grid"
    if {abs(x), abs(z)} == {0, RADIUS}:
        return f"in the middle cell of the grid's {across if x else along} edge"
    if min(abs(x), abs(z)) >= 2 and rng.random() < 0.4:
        row, column = _ORDINALS[RADIUS - abs(z)], _ORDINALS[RADIUS - abs(x)]
        return (
            f"in the {row} row from the {along} edge and the {column} column from the {across} edge"
        )
    origins = [(rng.choice(_CENTRES), (0, 0)), *landmarks.items()]
    name, (u, v) = min(origins, key=lambda origin: _distance(origin[1], place))
    offsets = (x - u, "east" if x > u else "west"), (z - v, "south" if z > v else "north")
    unit = rng.choice(("cell", "cell", "square"))
    said = [f"{counted(abs(n), unit, rng)} {side}" for n, side in rng.shuffled(offsets) if n]
    return f"{' and '.join(said)} of {name}" if said else f"at {name}"


def _distance(column: Column, other: Column) -> int:
    return abs(column[0] - other[0]) + abs(column[1] - other[1])


def _to_grid(blocks: Blocks) -> Grid:
    grid = empty_grid()
    for (x, level, z), colour in blocks.items():
        grid[level, x + RADIUS, z + RADIUS] = colour
    return grid


def _usual_steps(start: Blocks, target: Blocks, costs: _Costs) -> int:
    """Estimate the steps of a builder that removes what is wrong, then builds row by row."""
    added = [cell for cell, colour in target.items() if start.get(cell) != colour]
    removed = [cell for cell, colour in start.items() if target.get(cell) != colour]
    steps = costs.start + costs.edit * (len(added) + len(removed))
    steps += costs.high_removal * sum(level > 1 for _, level, _ in removed)
    for x, level, z in added:
        below = x, level - 1, z
        if level and below not in target:
            steps += costs.floating
        elif level:
            is_on_old_tower = level > 1 and start.get(below) == target[below]
            steps += costs.raised + costs.old_tower * is_on_old_tower
    stops, waiting = [(0, 0)], sorted({(x, z) for x, _, z in removed})
    while waiting:
        stops.append(min(waiting, key=partial(_distance, stops[-1])))
        waiting.remove(stops[-1])
    columns = {(x, z) for x, _, z in added}
    stops += sorted(columns, key=lambda c: (c[1], c[0] if c[1] % 2 else -c[0]))
    return steps + costs.walk * sum(starmap(_distance, pairwise(stops)))


def _flat(values: Values, rng: StableRandom) -> Task | None:
    """These costs are an upper bound, and not a fit.

    In one of its attempts the builder looks down in 8 steps, then places each block from the cell
    south of it. It goes row by row from the north, so nothing is ever in its way.
    """
    makers = parts.row, parts.diagonal, parts.ell, parts.rectangle, parts.cross, parts.ring
    costs = _Costs(start=12, edit=1, walk=4, is_bound=True)
    return _compose([makers] * values["parts"], costs, values, rng)


def _tall(values: Values, rng: StableRandom) -> Task | None:
    makers, costs = (parts.tower, parts.wall, parts.staircase), _Costs(start=10, edit=10, walk=4)
    return _compose([makers] * values["parts"], costs, values, rng)


def _flying(values: Values, rng: StableRandom) -> Task | None:
    floating = parts.floating_row, parts.floating_plate
    others = (*floating, parts.overhang, parts.arch)
    costs = _Costs(start=45, edit=4, walk=6, raised=18, floating=6, gap=8)
    return _compose([floating, *[others] * (values["parts"] - 1)], costs, values, rng)


def _edits(values: Values, rng: StableRandom) -> Task | None:
    """Of several edits, one both removes and adds."""
    simple, double = (parts.shorten, parts.lengthen), (parts.recolour, parts.move)
    edits = (
        [double, *[simple + double] * (values["edits"] - 1)] if values["edits"] > 1 else [simple]
    )
    costs = _Costs(start=50, edit=4, walk=4, raised=12, old_tower=70, high_removal=12)
    bystanders = [[parts.bystander]] * values["bystanders"]
    return _compose([*rng.shuffled(edits), *bystanders], costs, values, rng)


_SPREAD = (2, 3, 3, 3, 4, 4, 4, 5, 5, 5)  # cells from the centre to a part, at most

FAMILIES = (
    Family(
        name="voxel:flat",
        skill="following instructions",
        summary="Lay the rows and shapes that the instruction describes on the ground.",
        schedule={
            "parts": (1, 1, 2, 2, 2, 3, 3, 3, 4, 4),
            "size": ([1, 2], 3, 2, [2, 3], [3, 4], 4, 5, [5, 6, 7], [5, 6], [6, 7]),
            "spread": _SPREAD,
            "slack_percent": (900, 450, 200, 100, 50, 20, 12, 7, 3, 0),
        },
        build=_flat,
    ),
    Family(
        name="voxel:tall",
        skill="building upwards",
        summary="Build towers, walls and stairs that are too high to finish from the ground.",
        schedule={
            "parts": (1, 1, 1, 2, 2, 2, 3, 3, 4, 4),
            "height": (2, 3, 4, 3, [3, 4], [3, 4, 5], [3, 4, 5], [4, 5, 6], [4, 5, 6], [5, 6, 7]),
            "size": (2, 3, 4, 3, 4, 8, 8, 10, 10, 12),
            "spread": _SPREAD,
            "slack_percent": (600, 400, 200, 100, 60, 42, 34, 27, 21, 15),
        },
        build=_tall,
        needs=("jumping",),
    ),
    Family(
        name="voxel:flying",
        skill="scaffolding",
        summary="Leave blocks in the air, by building on scaffolding and taking it away.",
        schedule={
            "parts": (1, 1, 1, 1, 2, 2, 3, 3, 4, 4),
            "size": (1, 2, 3, [3, 4], [1, 2], [3, 4], [3, 4], [4, 5], [4, 5], [5, 6]),
            "height": (1, 1, 1, [1, 2], 1, [1, 2], 2, [2, 3], [2, 3], 3),
            "spread": _SPREAD,
            "slack_percent": (600, 450, 340, 260, 190, 130, 90, 70, 55, 45),
        },
        build=_flying,
        needs=("breaking",),
    ),
    Family(
        name="voxel:edits",
        skill="editing",
        summary="Shorten, extend, recolour and move what stands, and leave the rest alone.",
        schedule={
            "edits": (1, 2, 2, 2, 2, 3, 4, 4, 5, 5),
            "size": (1, 1, 1, 1, [1, 2], 2, 2, [2, 3], [2, 3], 3),
            "height": (2, 2, 2, 3, 3, 4, 4, 4, 5, 5),
            "bystanders": ([0, 1], 0, 1, 1, 1, 2, 1, 1, 0, 0),
            "spread": _SPREAD,
            "slack_percent": (500, 300, 220, 160, 120, 90, 60, 45, 36, 30),
        },
        build=_edits,
        needs=("breaking",),
    ),
)
