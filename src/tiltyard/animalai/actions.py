"""The nine actions, by name."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tiltyard.animalai.base_env import ActionTuple
from tiltyard.worlds.arena._rules.constants import BACK, FORWARD, LEFT, RIGHT, STAY, STRAIGHT


@dataclass(frozen=True)
class AAIAction:
    """An action with its name. Two of the same name are equal.

    Args:
        name: Such as "noop", "left" or "forwards&left".
        action_tuple: What `set_actions` takes.
    """

    name: str
    action_tuple: ActionTuple = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.name


class AAIActions:
    """Every action as an attribute, and in the list `allActions`.

    That list has left before right, so its order is not that of `Discrete(9)`.

    Args:
        no_agents: The number of equal rows in each action. An arena has one agent.
    """

    def __init__(self, no_agents: int = 1) -> None:
        self.allActions: list[AAIAction] = []

        def add(name: str, move: int, turn: int) -> AAIAction:
            rows = np.tile((move, turn), (no_agents, 1))
            self.allActions.append(AAIAction(name, ActionTuple(discrete=rows)))
            return self.allActions[-1]

        self.NOOP = add("noop", STAY, STRAIGHT)
        self.LEFT = add("left", STAY, LEFT)
        self.RIGHT = add("right", STAY, RIGHT)
        self.FORWARDS = add("forwards", FORWARD, STRAIGHT)
        self.FORWARDSLEFT = add("forwards&left", FORWARD, LEFT)
        self.FORWARDSRIGHT = add("forwards&right", FORWARD, RIGHT)
        self.BACKWARDS = add("backwards", BACK, STRAIGHT)
        self.BACKWARDSLEFT = add("backwards&left", BACK, LEFT)
        self.BACKWARDSRIGHT = add("backwards&right", BACK, RIGHT)

    def random(self) -> AAIAction:
        """Draw from Python's global generator, which is the one that scripts seed."""
        return random.choice(self.allActions)


def stack_actions(actions: Iterable[AAIAction | ActionTuple]) -> ActionTuple:
    """Return one `ActionTuple` with the rows of all `actions`, in order."""
    tuples: Iterable[Any] = (getattr(action, "action_tuple", action) for action in actions)
    return ActionTuple(discrete=np.concatenate([one.discrete for one in tuples]))
