"""Verdicts, from bounds that rule a task out and the scripted builder's try; lint; features."""

from collections.abc import Sequence
from itertools import chain, islice, repeat
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tiltyard.core._errors import Problem
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._actions import has_ended, in_mode, play
from tiltyard.worlds.voxel._agents import ATTEMPTS, build
from tiltyard.worlds.voxel._construction import construct
from tiltyard.worlds.voxel._grid import AIR, COLOURS, GROUND, STOCK, Grid, to_blocks
from tiltyard.worlds.voxel._rules.commands import NOTHING
from tiltyard.worlds.voxel._rules.state import VoxelState, count_colours
from tiltyard.worlds.voxel._subtasks import shortfall
from tiltyard.worlds.voxel._task import first_state

Mask: TypeAlias = NDArray[np.bool_]  # of the grid's shape


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    return prove_from(task, options, (), budget)


def prove_from(
    task: Task, options: Options, played: Sequence[Action], budget: int | None
) -> Verdict:
    """Judge the state that the `played` actions lead to. The budget counts an attempt's steps."""
    content = task.content
    worlds = first_state(content, options)
    world = worlds[0]
    for _ in play(worlds, played, options):
        pass
    if has_ended(world):
        if world["n_wrong"]:
            return Verdict(kind="impossible", reason="the episode has ended")
        return Verdict(kind="solvable", reason="the target is built", solution=())
    if reason := _obstacle(world, options):
        return Verdict(kind="impossible", reason=reason)

    limit, state = int(world["max_steps"]), worlds.copy()
    for sweeps in ATTEMPTS:
        worlds[:] = state
        # With nothing to change, an episode passes when it reaches its limit.
        idling = () if world["n_target"] else repeat(NOTHING)
        moves = islice(chain(build(world, content.target, sweeps), idling), budget or None)
        actions = list(play(worlds, (in_mode(options["mode"], move) for move in moves), options))
        if has_ended(world) and not world["n_wrong"]:
            return Verdict(
                kind="solvable",
                reason=f"the scripted builder passes in {len(actions):,} steps",
                solution=tuple(actions),
                spare={"steps": limit - int(world["steps"])},
            )
        if not world["is_out_of_time"]:
            break
    if not played and (verdict := _by_construction(task, options, budget)):
        return verdict
    if world["is_finished"]:
        cause = "met IGLU's ending"
    elif world["is_out_of_time"]:
        cause = f"reached the limit of {limit:,} steps"
    else:
        cause = f"used up its budget of {budget:,} steps" if len(actions) == budget else "gave up"
    wrong = np.count_nonzero(world["grid"] != content.target)
    return Verdict(kind="unknown", reason=f"the scripted builder {cause}; cells wrong: {wrong}")


def _by_construction(task: Task, options: Options, budget: int | None) -> Verdict | None:
    """Play the explicit solution, for which the families' fitted limits leave time."""
    start, target = (
        {(x, y - GROUND, z): colour for x, y, z, colour in to_blocks(grid)}
        for grid in (task.content.start, task.content.target)
    )
    moves = islice(construct(start, target) or (), budget or None)
    worlds = first_state(task.content, options)
    actions = tuple(play(worlds, (in_mode(options["mode"], move) for move in moves), options))
    world = worlds[0]
    if not has_ended(world) or world["n_wrong"]:
        return None
    return Verdict(
        kind="solvable",
        reason=f"building column by column passes in {len(actions):,} steps",
        solution=actions,
        spare={"steps": int(world["max_steps"] - world["steps"])},
    )


def _obstacle(world: VoxelState, options: Options) -> str | None:
    """Say why no builder could pass from a state, if a count or a missing ability shows it."""
    grid, target = world["grid"], world["target"]
    if reason := lack_of_blocks(grid, target):
        return reason
    is_changed = grid != target
    to_add, to_remove = is_changed & (target != AIR), is_changed & (grid != AIR)
    edits, left = int(to_add.sum() + to_remove.sum()), int(world["max_steps"] - world["steps"])
    if edits > left:
        time = "the time left" if world["steps"] else "max_steps"
        return f"the target needs {edits:,} edits, one a step, and {time} is {left:,}"
    if not options["breaking"] and to_remove.any():
        return "a block has to be removed, and breaking is off"
    if not options["breaking"] and (to_add & ~_attached(grid != AIR, to_add)).any():
        return "a block touches nothing, so it needs scaffolding, and breaking is off"
    if not options["jumping"] and not world["is_flying"]:
        # The line of sight ends on a block, so no cell on it is above both that and the eye.
        highest = np.nonzero(grid)[0].max(initial=round(world["y"]) - GROUND)
        if to_add[highest + 1 :].any():
            return "a block lies above the eye and all other blocks, and jumping is off"
    return None


def _attached(standing: Mask, to_add: Mask) -> Mask:
    """Return what can stand with no scaffolding, if only against an edge or a corner."""
    while True:
        padded = np.pad(standing, 1)
        padded[0] = True  # the floor
        is_touched = sliding_window_view(padded, (3, 3, 3)).any(axis=(3, 4, 5))
        if not (to_add & is_touched & ~standing).any():
            return standing
        standing = standing | (to_add & is_touched)


def lack_of_blocks(start: Grid, target: Grid) -> str | None:
    """Say why the inventory cannot cover a target, if it cannot."""
    counts = [f"{count} {colour}" for colour, count in shortfall(start, target).items()]
    if not counts:
        return None
    return f"the target has {' and '.join(counts)} blocks, and there are {STOCK} of each colour"


def lint(task: Task, options: Options) -> list[Problem]:
    start, target = task.content.start, task.content.target
    messages = []
    if np.array_equal(start, target):
        messages.append("the target equals the start, so doing nothing passes. Change one of them.")
    elif start.any() and target.any() and not ((start != AIR) & (target != AIR)).any():
        messages.append(
            "the target keeps no block of the start. It is the whole final world: if the start "
            "should stay, list its blocks there too."
        )
    for colour, count in zip(COLOURS, count_colours(start), strict=True):
        if count > STOCK:
            cause = f"the start has {count} {colour} blocks, so that colour's stock is negative."
            messages.append(f"{cause} Keep to {STOCK}.")
    return [Problem(message, task.path) for message in messages]


def features(task: Task) -> dict[str, float]:
    start, target = task.content.start, task.content.target
    is_filled, is_changed = target != AIR, start != target
    columns = np.nonzero(is_changed.any(axis=0))
    counts = {
        "blocks in target": is_filled.sum(),
        "blocks to add": (is_changed & is_filled).sum(),
        "blocks to remove": (is_changed & (start != AIR)).sum(),
        "height (blocks)": np.nonzero(is_filled)[0].max(initial=-1) + 1,
        "overhanging blocks": (is_filled[1:] & ~is_filled[:-1]).sum(),
        "span (cells)": max(np.ptp(axis) + 1 if len(axis) else 0 for axis in columns),
        "colours": np.count_nonzero(count_colours(target)),
    }
    return {name: int(count) for name, count in counts.items()}
