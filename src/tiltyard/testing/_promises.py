"""What a world promises. Each function's name and docstring are shown when it is broken."""

import json
import math
import pickle
import warnings
from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from itertools import cycle
from numbers import Real
from pathlib import Path
from typing import Any

from gymnasium.utils.env_checker import check_env
from gymnasium.vector.utils import batch_space, iterate

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._picture import render
from tiltyard.core._registry import STRUCTURED_SUFFIXES, top_keys
from tiltyard.core._source import Source
from tiltyard.core._world import Batched
from tiltyard.testing._trial import Trial, UnmetError, are_alike, require

OTHER_SEEDS = 3
NOT_TASKS = ("", "[1, 2", "- 1\n- [2]\n", "42")


def files(trial: Trial) -> None:
    """A written task is known as its world's and reads back with its id, also once pickled."""
    world, task = trial.world, trial.task
    source = Source(world.write(task), Path(f"copy{world.suffixes[0]}"))
    is_named = source.path.suffix in STRUCTURED_SUFFIXES and "world" in top_keys(source)
    require(is_named or world.recognises(source), "the file has no key `world` and is unrecognised")
    found = [(copy.world, copy.id) for copy in world.read(source)]
    require(found == [(world.name, task.id)], f"{(world.name, task.id)} reads back as {found}")
    require(world.write(pickle.loads(pickle.dumps(task))) == source.text, "pickling changes it")
    is_other = world.write(trial.other) != source.text
    if is_other and trial.other.id == task.id:  # which is right only if they play alike
        with trial.make_env() as env:
            ours = trial.play(env, trial.actions)
            theirs = replace(trial, task=trial.other).play(env, trial.actions)
        require(ours.passed == theirs.passed, f"its id is also that of {trial.other.name}")


def bad_files(trial: Trial) -> None:
    """`read` refuses what is not a task with an InputError."""
    for text in NOT_TASKS:
        try:
            trial.world.read(Source(text, Path(f"bad{trial.world.suffixes[0]}")))
        except InputError:
            continue
        require(text, "an empty file is read as a task")  # the others may be some world's tasks


def options(trial: Trial) -> None:
    """Options are JSON data that `read_options` leaves as they are, and it refuses unknown ones."""
    read_options, stored = trial.world.read_options, json.loads(json.dumps(dict(trial.options)))
    require(read_options(stored) == trial.options, f"{stored} change when they are read again")
    try:
        read_options({"no_such_option": 1})
    except InputError:
        return
    raise UnmetError("no_such_option=1 is accepted")


def environment(trial: Trial) -> None:
    """The environment passes Gymnasium's `check_env`, with the same spaces for every task."""
    with trial.make_env() as env, trial.make_env(trial.other) as other:
        with warnings.catch_warnings(action="ignore"):
            check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)
        for name in "observation_space", "action_space":
            is_same = getattr(env, name) == getattr(other, name)
            require(is_same, f"the {name} is not that of {trial.other.name}")
        seen = (result[0] for result in trial.play(env, trial.actions).results)
        require(all(map(env.observation_space.contains, seen)), "an observation leaves its space")


def endings(trial: Trial) -> None:
    """An episode starts with the task's `labels` in `info`, and ends with `passed` in it."""
    ending = trial.wandering.ending
    require(ending is not None, f"a random episode still runs after {trial.max_steps:,} steps")
    require("passed" in (ending or {}), "the last `info` has no `passed`")
    labelled = replace(trial.task, labels={"label": "value"})
    with trial.make_env(labelled) as env:
        _, info = env.reset(seed=trial.seed)
    require(info.get("labels") == labelled.labels, "the first `info` lacks the task's `labels`")


def repeatability(trial: Trial) -> None:
    """The same task, seed and actions give the same episode, whatever was played before."""
    with trial.make_env() as fresh, trial.make_env(trial.other) as used:
        replace(trial, task=trial.other).play(used, trial.wandering.actions[:20], trial.seed + 1)
        first, second = (trial.play(env, trial.actions) for env in (fresh, used))
    require(are_alike(first.results, second.results), "a used environment plays differently")


def copied_states(trial: Trial) -> None:
    """After `set_state`, another environment goes on as the one that gave `get_state` does."""
    actions = trial.actions
    with trial.make_env() as env, trial.make_env(trial.other) as other:
        trial.play(env, actions[: len(actions) // 2])
        ours: Any = env.unwrapped
        theirs: Any = other.unwrapped
        state = ours.get_state()
        expected = [deepcopy(ours.step(action)) for action in actions[len(actions) // 2 :]]
        for target, copy in (theirs, pickle.loads(pickle.dumps(state))), (ours, state):
            target.set_state(copy)
            found = [deepcopy(target.step(action)) for action in actions[len(actions) // 2 :]]
            require(are_alike(found, expected), "the episode goes on differently from the copy")


def batches(trial: Trial) -> None:
    """A simulator's slot plays as one environment does, whatever the others do, also if moved."""
    if not isinstance(trial.world, Batched):
        return
    with trial.make_env() as env:
        _, *expected = trial.play(env, trial.actions).results
    with closing(trial.world.make_sim(3, trial.options)) as sim:
        for slot, task in enumerate((trial.other, trial.task, trial.other)):
            sim.load(slot, task, trial.seed + abs(slot - 1))
        slot, others = 1, cycle(trial.wandering.actions)
        for number, (action, wanted) in enumerate(zip(trial.actions, expected, strict=False)):
            if number == len(expected) // 2:
                sim.set_state(2, pickle.loads(pickle.dumps(sim.get_state(1))))
                sim.load(1, trial.other, trial.seed)
                slot = 2
            actions = [action if each == slot else next(others) for each in range(3)]
            steps = sim.step(sim.stack_actions([sim.plain_action(each) for each in actions]))
            seen = sim.observe_slot(slot)
            found = seen, *(column[slot].item() for column in steps[:3])
            require(are_alike(found, wanted[:4]), f"slot {slot} differs at step {number + 1}")
            row = list(iterate(batch_space(sim.observation_space, 3), sim.observe()))[slot]
            require(are_alike(row, seen), "`observe` and `observe_slot` disagree")


def verdicts(trial: Trial) -> None:
    """A verdict has a reason, has a solution just if it is `solvable`, and is always the same."""
    verdict = trial.verdict
    require(verdict.kind in ("solvable", "impossible", "unknown"), f"its kind is {verdict.kind!r}")
    require(verdict.reason, "it has no reason")
    is_solvable = verdict.kind == "solvable"
    require(
        is_solvable == (verdict.solution is not None), f"{verdict.kind} does not fit `solution`"
    )
    require(trial.world.solve(trial.task, trial.seed, trial.options) == verdict, "a second differs")


def solutions(trial: Trial) -> None:
    """A solution is JSON data, and ends in a pass at its last action."""
    if (solution := trial.verdict.solution) is not None:
        with trial.make_env() as env:
            episode = trial.play(env, json.loads(json.dumps(solution)))
        require(episode.passed, f"the solution does not pass, after step {len(episode.actions)}")
        require(len(episode.actions) == len(solution), "the solution goes on after the pass")


def impossibility(trial: Trial) -> None:
    """`impossible` is said of no task that can be passed. Running out of budget is `unknown`."""
    if trial.verdict.kind == "impossible":
        require(not trial.wandering.passed, "random actions pass, though it is `impossible`")
    elif trial.verdict.kind == "solvable":
        hurried = trial.world.solve(trial.task, trial.seed, trial.options, 1)
        require(hurried.kind != "impossible", "a budget of 1 turns `solvable` into `impossible`")


def instances(trial: Trial) -> None:
    """Episodes share an `instance_key` only if the same actions give the same result in them."""
    world, task = trial.world, trial.task
    key = world.instance_key(task, trial.seed, trial.options)
    rivals = [replace(trial, seed=trial.seed + 1 + number) for number in range(OTHER_SEEDS)]
    for rival in [*rivals, replace(trial, task=trial.other)]:
        if world.instance_key(rival.task, rival.seed, trial.options) == key:
            with trial.make_env() as env:
                episodes = [each.play(env, trial.actions) for each in (trial, rival)]
            ours, theirs = ([e.passed, *(step[1:4] for step in e.results[1:])] for e in episodes)
            require(ours == theirs, f"{rival.task.name} with seed {rival.seed} has the same key")


def drawings(trial: Trial) -> None:
    """A drawing has a frame for the start and for each action, and shows something."""
    actions = trial.actions
    drawing = trial.world.draw(trial.task, trial.seed, trial.options, actions, trial.verdict)
    frames = drawing.frame_count
    require(frames == len(actions) + 1, f"{len(actions)} actions give {frames} frames")
    for frame in 0, len(actions):
        require(render(drawing, frame=frame).getcolors(1) is None, f"frame {frame} is blank")


def descriptions(trial: Trial) -> None:
    """`features` gives finite numbers by name, and `lint` a list of Problems."""
    for name, value in trial.world.features(trial.task, trial.seed).items():
        is_number = isinstance(value, Real) and math.isfinite(value)
        require(isinstance(name, str) and is_number, f"the feature {name!r} is {value!r}")
    problems = trial.world.lint(trial.task, trial.seed, trial.options)
    require(all(isinstance(each, Problem) for each in problems), f"`lint` gives {problems!r:.80}")


PROMISES: dict[str, Callable[[Trial], None]] = {
    promise.__name__: promise
    for promise in (
        *(files, bad_files, options, environment, endings, repeatability, copied_states),
        *(batches, verdicts, solutions, impossibility, instances, drawings, descriptions),
    )
}
