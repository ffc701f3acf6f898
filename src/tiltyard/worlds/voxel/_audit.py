"""What may matter in a building task: jumping, breaking, and knowing what to build."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from gymnasium import Space, spaces

from tiltyard.core._agent import Agent
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Ablation, Options
from tiltyard.worlds.voxel._actions import in_mode, play
from tiltyard.worlds.voxel._grid import AIR
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._task import first_state


def ablations(task: Task, options: Options) -> Iterator[Ablation]:
    """An author chooses blocks, not abilities, so a pass without one is no shortcut."""
    start, target = task.content.start, task.content.target
    to_add = (start != target) & (target != AIR)
    may_matter = {
        "jumping": to_add[1:].any(),
        "breaking": start[start != target].any() or (to_add[1:] & (target[:-1] == AIR)).any(),
    }
    for name, is_relevant in may_matter.items():
        if is_relevant and options[name]:
            yield Ablation(name, task, {**options, name: False}, is_expected_to_matter=False)


def touched(task: Task, options: Options, actions: Sequence[Action]) -> list[str]:
    worlds, things = first_state(task.content, options), []
    world = worlds[0]
    for _ in play(worlds, actions, options):
        if world["has_edited"]:
            cell = tuple(world["edited"])
            if world["grid"][cell] == AIR and world["start"][cell] != AIR:
                things.append("a block of the start")
            elif world["grid"][cell] not in (AIR, world["target"][cell]):
                things.append("scaffolding")
    return list(dict.fromkeys(things))


def trivial_agents(task: Task, options: Options) -> dict[str, Callable[..., Agent]]:
    return {"blind": BlindAgent}


class BlindAgent:
    """Ignores the instruction. It turns on the spot, and tries each colour in each place."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        self._mode = "walking"
        if isinstance(action_space, spaces.Dict):
            self._mode = "flying" if "movement" in action_space.spaces else "walking_dict"
        self.reset(0)

    def reset(self, seed: int) -> None:
        tries = [move for colour in range(do.SELECT, do.TURN_LEFT) for move in (colour, do.BREAK)]
        circle = [*tries, *[do.TURN_RIGHT] * 9] * 8
        self._moves = chain(
            [do.LOOK_DOWN] * 10, *[[*circle, *[do.LOOK_UP] * 2]] * 4, repeat(do.NOTHING)
        )

    def act(self, observation: Any) -> Action:
        return in_mode(self._mode, next(self._moves))
