"""Verdicts in the tile model, whose search is exact."""

from tiltyard.core._task import Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.mario._tile_model.rules import BfsResult, TileMap, search

STEP_ALLOWANCE = 3


def step_limit(tile_map: TileMap, options: Options, found: BfsResult | None = None) -> int:
    """Return `max_steps`. The default is long enough that it never makes a level impossible."""
    if options["max_steps"]:
        return int(options["max_steps"])
    return STEP_ALLOWANCE * max(tile_map.tiles.shape[1], (found or search(tile_map)).length)


def prove(tile_map: TileMap, options: Options, budget: int | None) -> Verdict:
    found = search(tile_map, budget)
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
    limit = step_limit(tile_map, options, found)
    shortest = f"the shortest path takes {found.length:,} steps"
    if found.length > limit:
        reason = f"{shortest} in the tile model, and max_steps is {limit:,}"
        return Verdict(kind="impossible", reason=reason)
    return Verdict(
        kind="solvable",
        reason=f"beatable in the tile model: {shortest}",
        solution=found.actions(),
        spare={"steps": limit - found.length},
    )
