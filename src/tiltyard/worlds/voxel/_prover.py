"""Verdicts, from two counts that rule a task out and the scripted builder's try; lint; features."""

from itertools import chain, islice, repeat

import numpy as np

from tiltyard.core._errors import Problem
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._actions import in_mode
from tiltyard.worlds.voxel._agents import build
from tiltyard.worlds.voxel._grid import AIR, COLOURS, STOCK, Grid
from tiltyard.worlds.voxel._rules.commands import NOTHING, to_commands
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import count_colours
from tiltyard.worlds.voxel._subtasks import shortfall
from tiltyard.worlds.voxel._task import first_state, step_limit


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    """Judge a task. The budget counts the builder's steps."""
    content = task.content
    if reason := lack_of_blocks(content.start, content.target):
        return Verdict(kind="impossible", reason=reason)
    limit, counts = step_limit(content, options), features(task)
    edits = counts["blocks to add"] + counts["blocks to remove"]
    if edits > limit:
        reason = f"the target needs {edits:,} edits, one a step, and max_steps is {limit:,}"
        return Verdict(kind="impossible", reason=reason)

    worlds, actions = first_state(content, options), []
    world = worlds[0]
    # With nothing to change, an episode passes when it reaches its limit.
    moves = chain(build(world, content.target), () if edits else repeat(NOTHING))
    for move in islice(moves, min(limit, budget or limit)):
        actions.append(in_mode(options["mode"], move))
        step_worlds(worlds, to_commands(options["mode"], actions[-1]))
        if world["is_finished"]:
            break
    if (world["is_finished"] or world["is_out_of_time"]) and not world["n_wrong"]:
        return Verdict(
            kind="solvable",
            reason=f"the scripted builder passes in {len(actions):,} steps",
            solution=tuple(actions),
            spare={"steps": limit - len(actions)},
        )
    if world["is_finished"]:
        cause = "met IGLU's ending"
    elif world["is_out_of_time"]:
        cause = f"reached the limit of {limit:,} steps"
    else:
        cause = f"used up its budget of {budget:,} steps" if len(actions) == budget else "gave up"
    wrong = np.count_nonzero(world["grid"] != content.target)
    return Verdict(kind="unknown", reason=f"the scripted builder {cause}; cells wrong: {wrong}")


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
    counts = {
        "blocks in target": is_filled.sum(),
        "blocks to add": (is_changed & is_filled).sum(),
        "blocks to remove": (is_changed & (start != AIR)).sum(),
        "height (blocks)": np.nonzero(is_filled)[0].max(initial=-1) + 1,
        "overhanging blocks": (is_filled[1:] & ~is_filled[:-1]).sum(),
        "colours": np.count_nonzero(count_colours(target)),
    }
    return {name: int(count) for name, count in counts.items()}
