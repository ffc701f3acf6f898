"""One match between teams of individuals, whatever steers them, and its scores."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import product, zip_longest
from typing import NamedTuple, TypeAlias

import numpy as np

from tiltyard.contest._controllers.individual import Compiled, Individual
from tiltyard.contest._controllers.interface import SLOTS
from tiltyard.contest._controllers.policies import Policy, make_policy, wanted_options
from tiltyard.contest._controllers.program import compile_controllers, node_counts, uses_grid
from tiltyard.contest._games.engine import choose_actions
from tiltyard.contest._games.game import GameConfig
from tiltyard.contest._games.observer import AgentObserver
from tiltyard.contest._games.picture import FrameRecorder
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed

FORFEIT = "Forfeit"
LEAST_FORFEIT = 1000.0

Team: TypeAlias = tuple[int, ...]  # indexes of individuals


@dataclass(frozen=True, slots=True)
class MatchScore:
    """One individual's fitness in one match, summed over its agents. Lower is better."""

    terms: Mapping[str, float]  # without those that are zero
    value: float
    error: str | None = None  # why it forfeited
    node_counts: tuple[tuple[int, ...], ...] = ()  # for each of its controllers; () if not compiled


Scores: TypeAlias = tuple[tuple[MatchScore, ...], ...]  # by seat, then by member


def sum_terms(scores: Iterable[MatchScore]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for score in scores:
        totals.update(score.terms)
    return dict(totals)


def add_scores(matches: Sequence[Scores]) -> Scores:
    """Sum the scores of one pairing's matches, one from each included environment."""
    return tuple(tuple(map(_add, zip(*seat, strict=True))) for seat in zip(*matches, strict=True))


def _add(scores: Sequence[MatchScore]) -> MatchScore:
    node_counts = tuple(
        tuple(map(sum, zip_longest(*controller, fillvalue=0)))
        for controller in zip_longest(*(score.node_counts for score in scores), fillvalue=())
    )
    error = next((score.error for score in scores if score.error), None)
    return MatchScore(sum_terms(scores), sum(score.value for score in scores), error, node_counts)


class MatchSpec(NamedTuple):
    environment: str
    teams: tuple[tuple[Individual, ...], ...]  # in seat order
    seed: int

    def has(self, kind: type) -> bool:
        """Tell whether any controller is of this kind."""
        members = (member for team in self.teams for member in team)
        return any(isinstance(own, kind) for member in members for own in member.controllers)


class Pairing(NamedTuple):
    """A match to be played once in each included environment. Byes are never asked for."""

    round: int  # from 0
    id: int  # from 0 in each round
    teams: tuple[Team, ...]  # in seat order
    team_ids: tuple[int, ...]  # each seat's index among the teams
    seed: int

    def spec(self, environment: str, individuals: Sequence[Individual]) -> MatchSpec:
        teams = tuple(tuple(individuals[index] for index in team) for team in self.teams)
        return MatchSpec(environment, teams, self.seed)


@dataclass(frozen=True, slots=True)
class MatchResult:
    scores: Scores
    steps: int
    actions: bytes = b""  # for `draw_match`, if they were recorded
    data_files: Mapping[str, str] = field(default_factory=dict, compare=False)  # of scripts; hashes


class Match:
    """A match that goes a decision at a time, or to its end inside the game's kernel."""

    def __init__(
        self,
        config: GameConfig,
        spec: MatchSpec,
        record: bool = False,
        *,
        failed: Mapping[int, str] = {},
        turn: Callable[[int], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """The agents in `failed` forfeit at once. An agent's own code runs inside its `turn`."""
        self._spec, self._turn = spec, turn
        self.game = config.start(spec.environment, spec.seed)
        members, roles = [member for team in spec.teams for member in team], self.game.lineup.roles
        check_roles(config, [spec.environment], members)
        # Each agent's controller, in the order in which the agents are laid out.
        controllers = [c for m in members for c in m.controllers * (roles // len(m.controllers))]
        compiled = [c if isinstance(c, Compiled) else None for c in controllers]
        self._batch = compile_controllers(compiled, config.compile_options, spec.seed)
        self.game.bodies["is_compiled"][: len(compiled)] = [c is not None for c in compiled]
        self.game.scene.clock["uses_grid"] = any(map(uses_grid, compiled))
        self._action_log = np.zeros((config.steps * record, len(compiled), len(SLOTS)), np.float32)
        self._errors = dict(failed)
        self._policies: dict[int, tuple[Policy, AgentObserver]] = {}
        for agent, controller in enumerate(controllers):
            if isinstance(controller, Compiled) or agent in failed:
                continue
            try:
                with turn(agent):
                    observer = AgentObserver(self.game, agent, wanted_options(controller))
                    seed = derive_seed(spec.seed, agent)
                    policy = make_policy(controller, *observer.spaces(), seed)
                self._policies[agent] = policy, observer
            except InputError:
                raise
            except Exception as error:
                self._forfeit(agent, error)

    @property
    def is_over(self) -> bool:
        return self.game.is_over or self._is_forfeited

    @property
    def _is_forfeited(self) -> bool:
        """Whether failures have left no contest. While two teams remain, they play on."""
        out = {self.game.things[agent].team for agent in self._errors}
        return bool(out) and self.game.lineup.teams - len(out) < 2

    def advance(self) -> None:
        scene = self.game.scene
        choose_actions(scene, self._batch, self._action_log)
        for agent, (policy, observer) in self._policies.items():
            if scene.bodies[agent].is_present and agent not in self._errors:
                observation = observer.observe()
                try:
                    with self._turn(agent):
                        observer.act(policy.act(observation))
                except Exception as error:
                    self._forfeit(agent, error)
        if not self._is_forfeited:
            if len(self._action_log):
                self._action_log[scene.clock[0].decisions] = scene.efforts
            self.game.advance()

    def finish(self) -> MatchResult:
        if not self._policies and not self._errors:
            self.game.play(self._batch, self._action_log)
        while not self.is_over:
            self.advance()
        return self.result()

    def result(self) -> MatchResult:
        size = self.game.lineup.team_size
        scores = tuple(
            tuple(self._score(seat * size + place, member) for place, member in enumerate(team))
            for seat, team in enumerate(self._spec.teams)
        )
        played = self._action_log[: self.game.scene.clock[0].decisions]
        actions = zlib.compress(played.astype("<f4").tobytes(), 3) if len(self._action_log) else b""
        return MatchResult(scores, self.game.steps, actions)

    def _forfeit(self, agent: int, error: Exception) -> None:
        self._errors[agent] = f"{type(error).__name__}: {error}"
        self.game.scene.efforts[agent] = 0

    def _score(self, number: int, member: Individual) -> MatchScore:
        roles = self.game.lineup.roles
        agents = range(number * roles, (number + 1) * roles)
        total: Counter[str] = Counter()
        for agent in agents:
            total.update(self.game.terms(agent))
        terms = {name: round(float(value), 6) for name, value in total.items() if value}
        error = next((self._errors[agent] for agent in agents if agent in self._errors), None)
        if error:
            terms[FORFEIT] = self._penalty()
        counts = [node_counts(self._batch, agent) for agent in agents]
        if len(member.controllers) == 1:
            counts = [np.sum(counts, axis=0, dtype=np.int64)]
        by_controller = tuple(tuple(map(int, row)) for row in counts)
        return MatchScore(terms, round(sum(terms.values()), 6), error, by_controller)

    def _penalty(self) -> float:
        """Return more than playing on could have cost the team, however well it was doing."""
        lineup = self.game.lineup
        terms = (self.game.terms(agent) for agent in range(lineup.agents))
        stakes = sum(abs(value) for own in terms for value in own.values())
        widest_gap = sum(map(abs, self.game.config.weights.values())) * lineup.agents / lineup.teams
        return max(LEAST_FORFEIT, widest_gap + 1) + round(stakes)


def check_roles(
    config: GameConfig, environments: Sequence[str], individuals: Iterable[Individual]
) -> None:
    """Refuse an individual that has neither one controller nor one for each of its agents."""
    lineups = {name: config.lineup(name) for name in environments}
    for member, (name, lineup) in product(individuals, lineups.items()):
        if (count := len(member.controllers)) not in (1, lineup.roles):
            cause = f"{member.name} has {count} controllers, in {config.game} {name}."
            fix = "Give it one" + (f", or {lineup.roles}." if lineup.roles > 1 else ".")
            raise InputError(f"{cause} {fix}")


def draw_match(config: GameConfig, environment: str, seed: int, actions: bytes) -> Drawing:
    """Replay recorded actions, with a frame for each decision. No controller runs."""
    game = config.start(environment, seed)
    action_log = np.frombuffer(zlib.decompress(actions) if actions else b"", "<f4")
    recorder = FrameRecorder(game)
    for efforts in action_log.reshape(-1, *game.scene.efforts.shape):
        game.scene.efforts[:] = efforts
        game.advance()
        recorder.add_frame()
    return recorder.drawing()
