"""Setting an agent up for a world, so that one that cannot start is refused before any work."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.agents._faults import AgentError, AgentTimeoutError, WorldError
from tiltyard.agents._naming import locate
from tiltyard.agents._player import Player
from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options

TRIAL_TASKS = 20  # to find one that the world can play, on which to build the agent
TRIAL_STEPS = 6  # an agent that fails only some first steps fits, and gets errors for those


class MisfitError(InputError):
    """An agent starts, but cannot play in this world."""


class Setup(NamedTuple):
    player: Player | SupervisedPlayer  # for the caller to close
    options: Options  # those that were given, under the agent's own
    facts: dict[str, Any]  # what must be the same for work to be resumed


def set_up(
    name: str,
    agent: Any,
    world: str,
    tasks: Iterable[Task],
    *,
    env: Options,
    timeout_s: float,
    base: Path | None = None,
) -> Setup:
    """Find and load an agent, and build it on the first of the tasks that can be played."""
    env = load_world(world).read_options(env)  # first, so that the agent is not blamed for them
    code = locate(agent, world, base=base)
    player = (Player if code.is_built_in else SupervisedPlayer)(code, timeout_s)
    try:
        options, hashes = _try_out(player, world, env, tasks)
    except BaseException as error:
        player.close()
        if isinstance(error, AgentError):
            raise InputError(f"the agent {name} cannot start: it {error}") from None
        raise
    return Setup(player, options, {"target": code.target, "code": hashes, "options": options})


def compare_data(
    name: str, player: Player | SupervisedPlayer, stored: Mapping[str, str]
) -> list[str]:
    """Name, for `refuse`, the agent's files that are not those of its stored episodes.

    Call it only if there are such episodes. `stored` joins their `data_files`.
    """
    changed = player.changed_data(stored)
    return [f"agent {name}: a file that it reads has changed ({path})" for path in changed[:5]]


def check_fit(
    name: str, player: Player | SupervisedPlayer, tasks: Iterable[Task], options: Options
) -> None:
    """Refuse an agent that cannot make a valid first move on any of these tasks."""
    causes = []
    with closing(player):  # so that the trial leaves no trace in the agent's memory
        for seed, task in enumerate(tasks):
            try:
                player.try_a_step(task, seed, options)
                return
            except (InputError, WorldError):
                continue  # the task's own episodes will say why
            except AgentError as fault:
                if isinstance(fault, AgentTimeoutError):
                    return  # that says nothing about fit, and is costly to repeat
                move = f"asked for a first move, it {str(fault).rstrip('.')}."
                causes.append(f"the agent {name} does not fit the {task.world} world: {move}")
    if causes:
        raise MisfitError(causes[0])


def _try_out(
    player: Player | SupervisedPlayer, world: str, env: Options, tasks: Iterable[Task]
) -> tuple[Options, dict[str, str]]:
    """Return the options that the agent plays under, and its code's hashes."""
    profile = player.load()
    try:
        options = load_world(world).read_options({**env, **profile.env_options})
    except InputError as error:
        raise AgentError(f"has env_options that do not fit: {error}") from None
    for task in islice(tasks, TRIAL_TASKS):
        try:
            player.prepare(task, options)
            break
        except (InputError, WorldError):
            continue  # the task's own episodes will say why
    return options, profile.code
