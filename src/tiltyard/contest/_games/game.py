"""What a game is: facts about it as class attributes, and one match as an instance."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tiltyard.contest._controllers.dotnet_random import draw
from tiltyard.contest._controllers.interface import SLOTS, TAGS
from tiltyard.contest._controllers.program import CompileOptions, ControllerBatch
from tiltyard.contest._games import engine
from tiltyard.contest._games.geometry import gap
from tiltyard.contest._games.scene import Table, Thing, build_scene, numbers
from tiltyard.core._errors import InputError, suggest
from tiltyard.core._options import Option

TEAM_COLOURS = ("#0072b2", "#a23b9b", "#d55e00", "#009e73")
_ALIASES = {"soccer2d": "soccer"}
_NOT_INCLUDED = ("bombclash", "boxtact", "dodgeball", "pong")


class Lineup(NamedTuple):
    """Who plays in one of a game's environments.

    Attributes:
        teams: Teams in a match.
        team_size: Individuals in a team.
        roles: Agents that each individual steers.
    """

    teams: int
    team_size: int = 1
    roles: int = 1

    @property
    def agents(self) -> int:
        return self.teams * self.team_size * self.roles


@dataclass(frozen=True, slots=True, kw_only=True)
class GameConfig:
    """A game with its settings. `data` has them all under GIANT's keys, with defaults filled in."""

    data: Mapping[str, Any]
    game: str
    quirks: bool  # whether GIANT's faults that change results are kept
    environments: tuple[str, ...]
    parameters: Mapping[str, Any]
    weights: Mapping[str, float]
    steps: int
    step_s: float
    initial_seed: int
    teams_per_match: int  # as the environments need, as is the team size
    team_size: int

    @property
    def compile_options(self) -> CompileOptions:
        targets = tuple(map(TAGS.index, self.parameters["TargetGameObjects"]))
        by_side = bool(self.parameters["RayHitObjectDetectionType"])
        return CompileOptions(targets, by_side, self.decision_s)

    @property
    def decision_s(self) -> float:
        return float(self.step_s * self.parameters["DecisionRequestInterval"])

    def lineup(self, environment: str) -> Lineup:
        return load_game(self.game).lineups[environment]

    def start(self, environment: str, seed: int) -> "Game":
        return load_game(self.game)(self, environment, seed)


class Game(ABC):
    """One match. A subclass lays out things, says what a step does, and measures each agent.

    Args:
        config: The settings, parameters and weights.
        environment: A key of `lineups`.
        seed: Decides all of the match's random numbers.
    """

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

    def __init__(self, config: GameConfig, environment: str, seed: int) -> None:
        self.config = config
        self.lineup = config.lineup(environment)
        self.things = self.lay_out()
        self.scene = build_scene(self.things, config.parameters, seed, config.steps, config.step_s)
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
        return engine.try_move(self.scene, body, float(dx), float(dy), float(degrees))

    def touches(self, disc: int, other: int) -> bool:
        me = self.bodies[disc]
        return bool(gap(self.bodies[other], me.x, me.y) < me.radius)

    def respawn(self, body: int) -> None:
        engine.reset_pose(self.bodies[body])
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
        engine.begin_decision(self.scene)
        while True:
            engine.tick_clock(self.scene)
            self.step()
            if engine.end_step(self.scene):
                return

    def play(self, batch: ControllerBatch, action_log: engine.ActionLog) -> None:
        """Play to the end, when every controller is compiled."""
        while not self.is_over:
            engine.choose_actions(self.scene, batch, action_log)
            self.advance()

    def _parameter_table(self, **more: float) -> Table:
        """Return the game's own parameters and `quirks` as one row, for its kernels."""
        own = {key: self.config.parameters[key] for key in self.parameters}
        return numbers(own | more | {"quirks": self.config.quirks})


def fraction(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group="tiltyard.games")}


def game_names() -> list[str]:
    return sorted(_entry_points())


def load_game(name: str) -> type[Game]:
    folded = name.strip().lower()
    if point := _entry_points().get(_ALIASES.get(folded, folded)):
        game: type[Game] = point.load()
        return game
    if folded in _NOT_INCLUDED:
        fix = f"The games are {', '.join(game_names())}; a package can add more."
        raise InputError(f"GIANT's domain {name} is not included. {fix}")
    fix = f"{suggest(name, game_names())} If a package adds it, install that."
    raise InputError(f"no game is named {name!r}. {fix}")
