"""Building in words. The model chooses the blocks, and the scripted builder walks and aims."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import islice, repeat
from typing import Any, cast

import numpy as np

from tiltyard.core._errors import plural
from tiltyard.core._sim import Sim
from tiltyard.core._task import Action, Task
from tiltyard.core._text import Actions, BadCallError, Expert, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds.voxel import _grid as zone
from tiltyard.worlds.voxel._actions import in_mode, play
from tiltyard.worlds.voxel._agents import ATTEMPTS, build
from tiltyard.worlds.voxel._expert import MAX_BLOCKS, VoxelExpert
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, RADIUS, STOCK, TOP, Blocks, Cell, Grid
from tiltyard.worlds.voxel._listing import block_pages, estimate_tokens, say_cell, text_pages
from tiltyard.worlds.voxel._rules.commands import NOTHING
from tiltyard.worlds.voxel._rules.state import VoxelState, VoxelStates
from tiltyard.worlds.voxel._sim import VoxelSim

_RULES = f"""\
You build with blocks on a grid of cells (x,y,z). x runs from -{RADIUS} (west) to {RADIUS} (east), \
z from -{RADIUS} (north) to {RADIUS} (south), and y from {GROUND} (on the ground) to {TOP}. \
(0,{GROUND}..1,2) means three cells, one above another. There are {STOCK} blocks of each colour, \
counting those that stand.
A new block must touch the ground or share a face with another block. Blocks never fall, so to \
leave one in the air, build it on supports and then remove them.
The tools walk, climb and aim for you. That takes steps, which are limited, and many blocks in one \
call take the fewest.
You pass as soon as the grid is exactly as asked, with no block missing or left over."""
_FIRST_TOKENS = 520  # for the instruction and the start. Past that, an instruction comes in pages
_TURNS, _BLOCKS_PER_TURN = 40, 5  # a large start takes turns to read
_CELLS_NAMED = 4
_HEADINGS = ("north", "east", "south", "west")


def _coordinate(lowest: int, highest: int, description: str) -> dict[str, Any]:
    return {"type": "integer", "minimum": lowest, "maximum": highest, "description": description}


def _list_of(fields: Mapping[str, Any], description: str) -> dict[str, Any]:
    item = {"type": "object", "properties": fields, "required": list(fields)}
    bounds = {"minItems": 1, "maxItems": MAX_BLOCKS}
    return {"type": "array", "items": item, **bounds, "description": description}


_CELL = {
    "x": _coordinate(-RADIUS, RADIUS, "East is positive."),
    "y": _coordinate(GROUND, TOP, f"{GROUND} is on the ground."),
    "z": _coordinate(-RADIUS, RADIUS, "South is positive."),
}
_BLOCK = _CELL | {"colour": {"type": "string", "enum": list(COLOURS), "description": "Its colour."}}
_TOOLS = (
    Tool(
        "place",
        "Put blocks in empty cells. Each must be joined, face to face, to the ground or to a "
        "standing block, if only through others of this call.",
        {"blocks": _list_of(_BLOCK, "Objects with x, y, z and colour, in any order.")},
    ),
    Tool(
        "remove",
        "Break blocks, which can then be used again.",
        {"blocks": _list_of(_CELL, "Objects with x, y and z, in any order.")},
    ),
    Tool(
        "read",
        "Show a page of the standing blocks, the instruction or the target. It takes no steps.",
        {
            "what": {
                "type": "string",
                "enum": ["standing", "instruction", "target"],
                "description": "The target is shown only where there is no instruction.",
            },
            "page": _coordinate(1, 10_000, "Counted from 1.") | {"default": 1},
        },
    ),
    Tool("finish", "End the episode, leaving the grid as it is."),
)


class VoxelTextView(TextView):
    """Tells the whole grid, as the observation `grid` does. The tools never read the target."""

    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self.max_turns = _TURNS + int(np.count_nonzero(task.content.start)) // _BLOCKS_PER_TURN
        self._instruction: str = task.content.dialog
        self._listed: Blocks | None = None

    def rules(self) -> str:
        start = block_pages(zone.by_cell(self.task.content.start))[0]
        if not self._instruction:
            aim = _page("target", self._aim_pages["target"], 1)
        elif estimate_tokens(self._instruction + start) <= _FIRST_TOKENS:
            aim = _page("instruction", [self._instruction], 1)
        else:
            pages = self._aim_pages["instruction"]
            aim = _page("instruction", pages, len(pages))
        is_offered = self._instruction and "target" in self._aim_pages
        return f"{_RULES}{' You may read the target.' if is_offered else ''}\n\n{aim}\n"

    def tools(self) -> Sequence[Tool]:
        return _TOOLS

    def describe(self, sim: Sim, slot: int) -> str:
        world = cast(VoxelSim, sim).worlds[slot]
        place = f"x={round(world['x'])}, z={round(world['z'])}"
        heading = _HEADINGS[round(world["yaw"] / 90) % 4]
        text = (
            f"You are at {place}, facing {heading}, with {plural(_steps_left(world), 'step')} left."
        )
        if (standing := zone.by_cell(world["grid"])) == self._listed:
            return text
        self._listed = standing
        return f"{text}\n{_page('standing', block_pages(standing), 1)}"

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        worlds = cast(VoxelSim, sim).worlds[slot, None]
        standing = zone.by_cell(worlds["grid"][0])
        if call.name == "read":
            return self._read(standing, **call.arguments)
        if call.name == "finish":
            yield from repeat(in_mode(self.options["mode"], NOTHING), _steps_left(worlds[0]))
            return None
        is_placing = call.name == "place"
        wanted = (_with if is_placing else _without)(standing, call.arguments["blocks"])
        yield from _quickest_build(worlds, zone.from_cells(wanted), self.options)
        count = plural(abs(len(wanted) - len(standing)), "block")
        return f"{'Placed' if is_placing else 'Removed'} {count}."

    def expert(self) -> Expert:
        return VoxelExpert(zone.by_cell(self.task.content.target) if self._instruction else None)

    @cached_property
    def _aim_pages(self) -> dict[str, list[str]]:
        pages = {"instruction": text_pages(self._instruction)} if self._instruction else {}
        if self.options["target_grid"] or not self._instruction:
            pages["target"] = block_pages(zone.by_cell(self.task.content.target))
        return pages

    def _read(self, standing: Blocks, what: str, page: int) -> str:
        pages = block_pages(standing) if what == "standing" else self._aim_pages.get(what)
        if pages is None:
            raise BadCallError(
                f"This task shows no {what}. Read the {next(iter(self._aim_pages))}."
            )
        if page > len(pages):
            raise BadCallError(f"There is no page {page}. The last is {len(pages)}.")
        return _page(what, pages, page)


def _page(what: str, pages: Sequence[str], number: int) -> str:
    title = what.title() if len(pages) == 1 else f"{what.title()}, page {number} of {len(pages)}"
    return f"{title}:\n{pages[number - 1] or 'no blocks'}"


def _steps_left(world: VoxelState) -> int:
    return int(world["max_steps"] - world["steps"])


def _cell(block: Mapping[str, Any]) -> Cell:
    return block["x"], block["y"], block["z"]


def _refusal(cause: str, cells: Collection[Cell], fix: str) -> BadCallError:
    named = " ".join(map(say_cell, sorted(cells)[:_CELLS_NAMED]))
    more = f" and {len(cells) - _CELLS_NAMED} more" if len(cells) > _CELLS_NAMED else ""
    return BadCallError(f"{cause} {named}{more}. Nothing was changed. {fix}")


def _with(standing: Blocks, blocks: Sequence[Mapping[str, Any]]) -> Blocks:
    """Return the grid after `place`. A block that already stands as asked is passed over."""
    pairs = [(_cell(block), zone.colour_number(block["colour"])) for block in blocks]
    asked = dict(pairs)
    if twice := {cell for cell, colour in pairs if asked[cell] != colour}:
        raise _refusal("You gave two colours for", twice, "Give each cell once.")
    if taken := [cell for cell, colour in asked.items() if standing.get(cell, colour) != colour]:
        raise _refusal("Another colour stands at", taken, "Remove it first.")
    if not (new := asked.keys() - standing.keys()):
        raise _refusal("That colour already stands at", asked, "Name empty cells.")
    if floating := zone.unsupported(standing, new):
        fix = "Add supports, face to face from the ground or a block, and remove them later."
        raise _refusal("Nothing would hold", floating, fix)
    used = Counter(standing.values())
    for colour, count in Counter(asked[cell] for cell in new).items():
        if count > (left := max(STOCK - used[colour], 0)):
            needed = plural(count, f"{COLOURS[colour - 1]} block")
            raise BadCallError(f"That takes {needed}, and you have {left}. Nothing was changed.")
    return {**standing, **asked}


def _without(standing: Blocks, blocks: Sequence[Mapping[str, Any]]) -> Blocks:
    cells = set(map(_cell, blocks))
    if empty := cells - standing.keys():
        raise _refusal("There is no block at", empty, "Name only standing blocks.")
    return {cell: colour for cell, colour in standing.items() if cell not in cells}


def _quickest_build(worlds: VoxelStates, wanted: Grid, options: Options) -> list[Action]:
    """Try each of the prover's attempts on a copy of a world, and return the shortest that works.

    If none does but one was still at work when the time ran out, return that one.
    """
    grid, left = worlds["grid"][0], _steps_left(worlds[0])
    best, unfinished = list[Action](), list[Action]()
    for sweeps in ATTEMPTS if wanted[wanted != grid].any() else ATTEMPTS[:1]:
        trial = worlds.copy()
        trial["n_target"] = 0  # so that it does not end on the task's target
        moves = islice(build(trial[0], wanted, sweeps), len(best) - 1 if best else left)
        actions = list(play(trial, (in_mode(options["mode"], move) for move in moves), options))
        if np.array_equal(trial["grid"][0], wanted):
            best = actions
        elif len(actions) == left:
            unfinished = unfinished or actions
    if not (best or unfinished):
        raise BadCallError(
            "No way was found to reach all those cells. Nothing was changed. Try fewer at once, "
            "or leave some blocks unused, to climb on."
        )
    return best or unfinished
