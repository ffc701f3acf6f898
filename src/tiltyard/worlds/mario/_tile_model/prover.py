"""Verdicts in the tile model, whose search is exact."""

from collections.abc import Sequence

from tiltyard.core._task import Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.mario._endings import FELL
from tiltyard.worlds.mario._tile_model.rules import BfsResult, TileMap, search

STEP_ALLOWANCE = 3


def step_limit(tile_map: TileMap, options: Options, found: BfsResult | None = None) -> int:
    """Return `max_steps`. The default is long enough that it never makes a level impossible."""
    if options["max_steps"]:
        return int(options["max_steps"])
    return STEP_ALLOWANCE * max(tile_map.tiles.shape[1], (found or search(tile_map)).length)


def prove(
    tile_map: TileMap, options: Options, budget: int | None, played: Sequence[int] = ()
) -> Verdict:
    """Return the verdict on the state after the `played` actions."""
    if not len(played):
        found = search(tile_map, budget)
        limit = step_limit(tile_map, options, found)
        return _verdict(tile_map, found, budget, limit, f"max_steps is {limit:,}")
    limit = step_limit(tile_map, options)
    x, y, rise = tile_map.walk(played[:limit])[-1].tolist()
    left = max(limit - len(played), 0)
    if y == len(tile_map.tiles) - 1:
        return Verdict(kind="impossible", reason=f"the episode is over: {FELL}")
    if x == tile_map.goal_x:
        return Verdict(kind="solvable", reason="Mario has won", solution=(), spare={"steps": left})
    if not left:
        return Verdict(kind="impossible", reason="the episode is over: out of time")
    # The search is linear in the level's size, so it is quick enough to stay exact here.
    now = tile_map._replace(start=(x, y, rise))
    return _verdict(now, search(now), None, left, f"max_steps leaves {left:,}")


def _verdict(
    tile_map: TileMap, found: BfsResult, budget: int | None, limit: int, allowed: str
) -> Verdict:
    if found.is_exhausted:
        column = tile_map.column(int(tile_map.walk(found.actions())[-1, 0]))
        end = (
            f"gets no farther than column {column}"
            if column > 0
            else "cannot leave the added ground"
        )
        reason = f"Mario {end} in the tile model: all {found.state_count:,} states were searched"
        return Verdict(kind="impossible", reason=reason)
    if found.length < 0:
        reason = f"the search in the tile model used up its budget of {budget:,} states"
        return Verdict(kind="unknown", reason=reason)
    shortest = f"the shortest path takes {found.length:,} steps"
    if found.length > limit:
        reason = f"{shortest} in the tile model, and {allowed}"
        return Verdict(kind="impossible", reason=reason)
    return Verdict(
        kind="solvable",
        reason=f"beatable in the tile model: {shortest}",
        solution=found.actions(),
        spare={"steps": limit - found.length},
    )
