"""The built-in `heuristic` and `random`, for scripts that use `AnimalAIEnvironment`."""

import random

from gymnasium.spaces import Discrete

from tiltyard.animalai.actions import AAIAction, AAIActions
from tiltyard.animalai.raycastparser import RayCastObjects, RayCastParser, Rays, split_rays
from tiltyard.worlds.arena._agents import HeuristicAgent, RandomAgent
from tiltyard.worlds.arena._rules.constants import ACTION_COUNT

_SPACE = Discrete(ACTION_COUNT)


def _by_index() -> list[AAIAction]:
    return sorted(AAIActions().allActions, key=lambda one: one.action_tuple.discrete.tolist())


class Braitenberg:
    """Drives at good goals, backs away from bad ones, and otherwise repeats its last action.

    Args:
        no_rays: Twice `raysPerSide`, plus one.
        max_degrees: Ignored: only the side on which a goal is seen counts.
        verbose: Whether to print what the rays see at each step.
    """

    def __init__(self, no_rays: int, max_degrees: float = 30, verbose: bool = False) -> None:
        self.no_rays, self.verbose = no_rays, verbose
        self._agent, self._actions = HeuristicAgent(None, _SPACE), _by_index()
        goals = [RayCastObjects.GOODGOAL, RayCastObjects.GOODGOALMULTI, RayCastObjects.BADGOAL]
        self._parser = RayCastParser(goals, no_rays)

    def get_action(self, observations: Rays) -> AAIAction:
        """Return the next action, given the flat rays or the observation's dict."""
        if self.verbose:
            self.prettyPrint(observations)
        return self._actions[self._agent.steer(split_rays(observations, self.no_rays))]

    def prettyPrint(self, observations: Rays) -> None:
        """Print the distances to goals."""
        self._parser.prettyPrint(observations)


class RandomActionAgent:
    """Holds each random action for about five steps.

    Args:
        seed: By default it is drawn from Python's global generator.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._agent, self._actions = RandomAgent(None, _SPACE), _by_index()
        self._agent.reset(random.getrandbits(31) if seed is None else seed)

    def get_action(self, observations: object = None) -> AAIAction:
        """Return the next action, whatever is observed."""
        return self._actions[self._agent.act(observations)]
