"""What the nouns for standing blocks mean: each splits some cells into units."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    perhaps,
)
from tiltyard.builder._language.grammar.geometry import TOUCHING, both_ways, extent
from tiltyard.builder._language.grammar.state import Unit
from tiltyard.builder._language.scene import DOWN, SIDES, UP, Scene, components, step, varying_axes
from tiltyard.worlds.voxel._grid import GROUND, Cell

Units: TypeAlias = list[Unit]

# The singular and plural words for each kind.
NOUNS = {
    "block": (
        "block|cube|piece|tile|square|cap|point",
        "blocks|cubes|pieces|tiles|squares|caps|stuff",
    ),
    "one": ("1|thing|guy|bit|part", "ones|things|guys|bits|parts"),
    "tower": (
        "tower|column|stack|pole|post|leg|spire|trunk|stem|chimney|vertical (line|row|part|bar)",
        "towers|columns|stacks|poles|posts|legs|supports|vertical (lines|rows)",
    ),
    "arm": ("arm|branch", "arms|branches"),
    "step": ("step|column", "steps|columns"),
    "row": (
        "row|line|bar|beam|strip|stripe|path|horizontal (part|bit)",
        "rows|lines|bars|beams|strips|stripes",
    ),
    "layer": ("layer|level|storey|story|tier", "layers|levels|storeys|stories|tiers"),
    "wall": ("wall|fence", "walls|fences"),
    "slab": (
        "square|platform|slab|rectangle|plate|pad|patch|carpet|ring|frame|outline|loop",
        "squares|platforms|slabs|rectangles|rings",
    ),
    "figure": (
        "(l|t|u|plus|cross) [shape|sign|shaped] [structure|thing]|staircase|stairs|steps|pyramid"
        "|arch|archway|bridge|cube|house|table|gate|tree|diagonal [line]",
        "arches|staircases|pyramids",
    ),
    "structure": (
        "structure|shape|figure|build|building|construction|pattern|group|cluster",
        "structures|shapes|figures|buildings|groups",
    ),
    "end": ("end [block|1]|tip", "ends|end (blocks|ones)|tips"),
    "corner": ("corner [block|1|piece]|bend|elbow", "corners|corner (blocks|ones|pieces)"),
    "side": ("side|edge|face", "sides"),
    "half": ("half", "halves"),
    "rim": (
        "border|rim|perimeter|outside|(outer|outside) (ring|edge|border)",
        "edges|(edge|border) blocks",
    ),
    "inside": ("inside|interior|core", "insides|(inner|inside|interior) (blocks|ones)"),
}
PARTS = ("end", "corner", "side", "half", "rim", "inside")  # of one structure


def group(kind: str, cells: list[Cell], world: Scene) -> Units:
    require(cells)
    return sorted(tuple(sorted(unit)) for unit in _GROUPINGS[kind](cells, world) if unit)


def plural_of(kind: str) -> str:
    return NOUNS[kind][1].partition("|")[0]


def pieces(cells: Iterable[Cell]) -> list[list[Cell]]:
    """The groups of cells that touch, if only at a corner."""
    return components(cells, TOUCHING)


def stands_alone(cell: Cell, world: Scene) -> bool:
    return world.keys().isdisjoint(scene.neighbours(cell))


def _towers(cells: list[Cell], world: Scene) -> list[list[Cell]]:
    runs = components(cells, both_ways(1))
    if all(len(run) == 1 for run in runs) and len(cells) > 3 and geometry.is_box(cells):
        assume(LESS_LIKELY)  # a column of a flat rectangle, as seen from above
        return [run for run in components(cells, both_ways(2)) if 1 < len(run) < len(cells)]
    towers = [run for run in runs if len(run) > 1]
    tall = {cell for tower in towers for cell in tower}
    flat = set(cells) - tall
    # A tower's first or last block may belong to the platform or beam that it touches.
    shared = {cell for cell in tall if any(step(cell, side) in flat for side in SIDES)}
    shared &= {tower[end] for tower in towers for end in (0, -1)}
    if shared:
        trimmed = [[cell for cell in tower if cell not in shared] for tower in towers]
        is_apart = {world[cell] for cell in shared}.isdisjoint(world[c] for c in tall - shared)
        costs = {False: UNLIKELY * is_apart, True: 0 if is_apart else LESS_LIKELY}
        if choose(costs, "Does the tower include the block where it joins the rest?"):
            towers = trimmed
    lone = [run for run in runs if run[0][1] == GROUND and stands_alone(run[0], world)]
    return towers + lone


def _arms(cells: list[Cell], world: Scene) -> list[list[Cell]]:
    """The rows that lead away from a junction, or else any rows."""
    forks = {cell for cell in cells if sum(other in world for other in scene.neighbours(cell)) > 2}
    arms = [arm for arm in components(set(cells) - forks) if not scene.is_column(arm)]
    return arms if forks else _rows(cells, world)


def _steps(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    """The columns of a staircase, of which the lowest may be one block."""
    columns = components(cells, both_ways(1))
    require(len(components(cells)) == 1 and len(set(map(len, columns))) == len(columns) > 1)
    assume(-SLIGHT)
    return columns


def _rows(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    runs = [run for axis in (0, 2) for run in components(cells, both_ways(axis)) if len(run) > 1]
    has_gaps = len(varying_axes(cells)) == 1 and len(components(cells)) > 1
    if has_gaps and (not runs or perhaps(-LESS_LIKELY, "Does the row go on past the gap?")):
        return [cells]
    if not runs:
        assume(LESS_LIKELY)
    return runs or [piece for piece in pieces(cells) if len(piece) > 1]


def _layers(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    return [[cell for cell in cells if cell[1] == y] for y in {cell[1] for cell in cells}]


def _walls(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    wide = [piece for piece in pieces(cells) if geometry.long_axes(piece)]
    walls = []
    for piece in [piece for piece in wide if extent(piece)[1] > 1] or wide:
        sides = [scene.furthest(piece, side) for side in SIDES]
        is_bent = min(extent(piece)[::2]) > 1
        walls += [side for side in sides if geometry.long_axes(side)] if is_bent else [piece]
    return walls


def _slabs(cells: list[Cell], world: Scene) -> list[list[Cell]]:
    broad = [piece for piece in pieces(cells) if len(varying_axes(piece)) > 1]
    flat = [piece for layer in _layers(cells, world) for piece in pieces(layer)]
    flat = [piece for piece in flat if len(varying_axes(piece)) == 2]
    if flat and sorted(flat) != sorted(broad):
        is_flat = perhaps(-LESS_LIKELY, "Do you mean what stands on it too?")
        return flat if is_flat else broad
    return broad


def _figures(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    return [piece for piece in pieces(cells) if len(varying_axes(piece)) > 1]


def _ends(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    if geometry.is_box(cells) or len(varying_axes(cells)) == 1:
        axis = choose(geometry.long_axes(cells) or varying_axes(cells), "Which ends do you mean?")
        return [scene.furthest(cells, way) for way in both_ways(axis)]
    own = set(cells)
    tips = [[cell] for cell in cells if len(own.intersection(scene.neighbours(cell))) == 1]
    require(len(components(cells)) == 1)
    assume(LESS_LIKELY)
    axes = geometry.long_axes(cells)
    if len(axes) != 1 or extent(cells)[1] == 1:
        return tips
    ends = [scene.furthest(cells, way) for way in both_ways(axes[0])]
    # A row keeps its two ends when something is put on it.
    base = scene.furthest(cells, DOWN)
    is_row = all(end in tips and end[0] in base for end in ends)
    return ends if is_row or not tips or perhaps(0, "Which ends do you mean?") else tips


def _sides(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    require(len(varying_axes(cells)) > 1)
    return [scene.furthest(cells, way) for n in varying_axes(cells) for way in both_ways(n)]


def _halves(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    centre, halves = geometry.twice_centre(cells), []
    for axis in varying_axes(cells):
        if centre[axis] % 2:
            halves.append([cell for cell in cells if 2 * cell[axis] < centre[axis]])
            halves.append([cell for cell in cells if 2 * cell[axis] > centre[axis]])
    return halves


def _inside(cells: list[Cell], _: Scene) -> list[list[Cell]]:
    axes = [axis for axis in range(3) if extent(cells)[axis] > 2]
    require(axes and len(pieces(cells)) == 1)
    if len(axes) == 3 and perhaps(LESS_LIKELY, "Should the top and bottom stay?"):
        axes = [0, 2]
    return [sorted(set(cells) - set(geometry.rim(cells, axes)))]


_GROUPINGS: dict[str, Callable[[list[Cell], Scene], list[list[Cell]]]] = {
    "block": lambda cells, _: [[cell] for cell in cells],
    "structure": lambda cells, _: pieces(cells),
    "corner": lambda cells, _: [[cell] for cell in geometry.corners(cells)],
    "rim": lambda cells, _: [geometry.rim(cells)] if len(varying_axes(cells)) == 2 else [],
    "tower": _towers,
    "arm": _arms,
    "step": _steps,
    "row": _rows,
    "layer": _layers,
    "wall": _walls,
    "slab": _slabs,
    "figure": _figures,
    "end": _ends,
    "side": _sides,
    "half": _halves,
    "inside": _inside,
}


def top_of_column(cell: Cell, world: Scene) -> Cell:
    while step(cell, UP) in world:
        cell = step(cell, UP)
    return cell
