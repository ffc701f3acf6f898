"""What a game is: facts about it as class attributes, and one match as an instance."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from tiltyard.contest._controllers.program import Minds
from tiltyard.contest._controllers.senses import SLOTS
from tiltyard.contest._dotnet_random import draw
from tiltyard.contest._games.engine import (
    Tape,
    begin_decision,
    end_step,
    think,
    tick_clock,
    try_move,
)
from tiltyard.contest._games.geometry import gap
from tiltyard.contest._games.scene import Table, Thing, build_scene
from tiltyard.contest._games.spawning import send_home
from tiltyard.core._options import Option

if TYPE_CHECKING:
    from tiltyard.contest._games.config import Config

TEAM_COLOURS = ("#0072b2", "#a23b9b", "#d55e00", "#009e73")


class Lineup(NamedTuple):
    """Who plays in one of a game's environments."""

    teams: int
    team_size: int = 1  # individuals in a team
    roles: int = 1  # agents that each individual steers

    @property
    def agents(self) -> int:
        return self.teams * self.team_size * self.roles


class Game(ABC):
    """One match. A subclass lays out things, says what a step does, and measures each agent."""

    name: ClassVar[str]
    version: ClassVar[int] = 1  # changes whenever stored actions could replay differently
    lineups: ClassVar[Mapping[str, Lineup]]  # by environment; the first is the usual one
    slots: ClassVar[tuple[str, ...]]  # of the action buffer, those that it heeds
    gauges: ClassVar[tuple[str, ...]] = ()  # those that it keeps, for conditions to read
    weights: ClassVar[Mapping[str, float]]  # of the fitness terms; rewards are negative
    parameters: ClassVar[Mapping[str, Option]] = {}  # its own
    settings: ClassVar[Mapping[str, Any]] = {}  # where it differs from the common defaults
    keys: ClassVar[Mapping[str, tuple[str, int]]] = {
        "up": ("moveForwardDirection", 1),
        "down": ("moveForwardDirection", 2),
        "left": ("rotateDirection", 1),
        "right": ("rotateDirection", 2),
    }

    def __init__(self, config: "Config", environment: str, seed: int) -> None:
        self.config = config
        self.lineup = config.lineup(environment)
        self.things = self.lay_out()
        self.scene = build_scene(
            self.things, config.parameters, seed=seed, steps=config.steps, step_s=config.step_s
        )
        self.start()

    @abstractmethod
    def lay_out(self) -> Sequence[Thing]:
        """Return all that the match can hold: first the agents, team by team, then the rest."""

    def start(self) -> None:  # noqa: B027
        """Prepare the first step."""

    def step(self) -> None:
        """Carry out the agents' actions and the rules for one fixed step."""
        raise NotImplementedError(f"{type(self).__name__} must define step()")

    @abstractmethod
    def ratios(self, agent: int) -> Mapping[str, float]:
        """Return what each weight is multiplied by, for the match so far."""

    def state(self, agent: int) -> Sequence[float]:
        """Return what a network or script knows of its own agent. The length is fixed."""
        me = self.bodies[agent]
        heading = np.radians(me.heading)
        elapsed = self.steps / self.config.steps
        return [me.x, me.y, np.cos(heading), np.sin(heading), elapsed]

    def tally(self, team: int) -> str:
        """Return a team's score for pictures, such as its goals."""
        return ""

    @property
    def bodies(self) -> Table:
        """A record for each thing, with `x`, `y`, `heading`, `vx`, `vy` and `is_present`."""
        return self.scene.bodies

    @property
    def steps(self) -> int:
        return int(self.scene.clock["step"][0])

    @property
    def is_over(self) -> bool:
        return bool(self.scene.clock["is_over"][0])

    def effort(self, agent: int, slot: str) -> float:
        """Return an action from -1 to 1. Forward, left and doing it are positive."""
        return float(self.scene.efforts[agent, SLOTS.index(slot)])

    def move(self, body: int, dx: float, dy: float, degrees: float = 0.0) -> bool:
        """Move and turn a disc, unless something solid is in the way."""
        return try_move(self.scene, body, float(dx), float(dy), float(degrees))

    def touches(self, disc: int, other: int) -> bool:
        me = self.bodies[disc]
        return bool(gap(self.bodies[other], me.x, me.y) < me.radius)

    def respawn(self, body: int) -> None:
        send_home(self.bodies[body])
        self.bodies[body].is_present = True

    def random(self) -> float:
        """Return the match's next random number, from 0 up to 1."""
        return draw(self.scene.stream)

    def end(self) -> None:
        self.scene.clock["is_over"] = True

    def terms(self, agent: int) -> dict[str, float]:
        """Return an agent's fitness terms. Their sum is its fitness, and lower is better."""
        weights = self.config.weights
        return {
            name: round(weights[name] * float(ratio), 4) + 0.0
            for name, ratio in self.ratios(agent).items()
        }

    def advance(self) -> None:
        """Hold the present actions until the next decision."""
        begin_decision(self.scene)
        while True:
            tick_clock(self.scene)
            self.step()
            if end_step(self.scene):
                return

    def play(self, minds: Minds, tape: Tape) -> None:
        """Play to the end, when every controller is compiled."""
        while not self.is_over:
            think(self.scene, minds, tape)
            self.advance()


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
