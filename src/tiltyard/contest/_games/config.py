"""A game with its settings, parameters and weights, in the form of GIANT's configurations."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.contest._controllers.senses import TAGS
from tiltyard.contest._games.config_file import Places, folded, read_config_file
from tiltyard.contest._games.registry import load_game
from tiltyard.contest._games.sensor_settings import COMMON_PARAMETERS, words
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._options import Number, Option, Switch

if TYPE_CHECKING:
    from tiltyard.contest._games.game import Game, Lineup

MAX_STEPS = 1_000_000
PARAMETERS, WEIGHTS = "ProblemConfiguration", "FitnessValues"


@dataclass(frozen=True, slots=True)
class _Text:
    default: str

    def read(self, name: str, value: Any) -> str:
        if not isinstance(value, str):
            raise InputError(f"{name} is {value!r}. Give text in quotes.")
        return value.strip()


@dataclass(frozen=True, slots=True)
class _Environments:
    known: tuple[str, ...]

    @property
    def default(self) -> list[str]:
        return [self.known[0]]

    def read(self, name: str, value: Any) -> list[str]:
        by_folded = {folded(known): known for known in self.known}
        for word in words(value):
            if folded(word) not in by_folded:
                raise InputError(f"{name} holds {word!r}. {suggest(word, self.known)}")
        return list(dict.fromkeys(by_folded[folded(word)] for word in words(value))) or self.default


_SETTINGS: dict[str, Option] = {
    "CoordinatorURI": _Text("http://localhost:4000/"),
    "StartCommunicatorURI": _Text("http://localhost:4444/"),
    "IndividualsSourceJSON": _Text(""),
    "FixedTimeStep": Number(0.02, 0.0001, 1.0),
    "SimulationSteps": Number(3000, -1, MAX_STEPS),
    "SimulationTime": Number(0.0, -1.0, 1e6),
    "InitialSeed": Number(963852, -(2**31), 2**31 - 1),
    "RandomSeedMode": Number(1, 0, 2),
    "RerunTimes": Number(1, -1, 1000),
    "EvaluatorType": Number(2, 0, 2),
    "RatingSystemType": Number(0, -1, 2),
    "CompetitionOrganizationType": Number(6, -1, 6),
    "CompetitionRounds": Number(-1, -1000, 100_000),
    "TeamsPerMatch": Number(None, -1, 100),
    "TeamSize": Number(None, -1, 100),
    "SwapCompetitionMatchTeams": Switch(False),
    "CreateNewTeamsEachRound": Switch(False),
    "IncludeNodeCallFrequencyCounts": Switch(False),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    """`data` is the whole of it as JSON, with every default filled in."""

    data: Mapping[str, Any]
    game: str
    quirks: bool  # whether GIANT's faults that change results are kept
    environments: tuple[str, ...]
    parameters: Mapping[str, Any]
    weights: Mapping[str, float]
    steps: int
    step_s: float
    initial_seed: int
    seed_mode: int  # 0 and 1 start from the initial seed; GIANT leaves 2 unseeded
    reruns: int
    evaluator: int  # 0 simple, 1 competition, 2 rating
    rating_system: int  # 0 TrueSkill, 1 Glicko-2, 2 Elo; -1 if unused
    organisation: int  # the tournament's type, 0 to 6; -1 if unused
    rounds: int
    teams_per_match: int  # as the environments need, as is the team size
    team_size: int
    swap_seats: bool
    new_teams_each_round: bool
    counts_nodes: bool
    coordinator_uri: str
    communicator_uri: str
    individuals_folder: str
    warnings: tuple[Problem, ...] = ()

    @property
    def targets(self) -> tuple[int, ...]:
        """The tags that conditions name by number, as indexes of TAGS."""
        return tuple(map(TAGS.index, self.parameters["TargetGameObjects"]))

    @property
    def by_side(self) -> bool:
        """Whether RayHitObject reads `side`, and not `rayIndex`."""
        return bool(self.parameters["RayHitObjectDetectionType"])

    @property
    def decision_s(self) -> float:
        return float(self.step_s * self.parameters["DecisionRequestInterval"])

    def lineup(self, environment: str) -> "Lineup":
        return load_game(self.game).lineups[environment]

    def start(self, environment: str, seed: int) -> "Game":
        return load_game(self.game)(self, environment, seed)


def load_config(
    source: str | Path, changes: Mapping[str, Any] = {}, *, quirks: bool = False
) -> Config:
    """Read a file, or take a game's usual settings. `changes` may name any key of any section."""
    name = str(source)
    if Path(name).name == name and not Path(name).suffix and not Path(name).is_file():
        return parse_config({"ProblemDomain": name}, None, changes, quirks=quirks)
    data, places = read_config_file(name)
    return parse_config(data, places, changes, quirks=quirks)


def parse_config(
    data: Mapping[str, Any],
    places: Places | None,
    changes: Mapping[str, Any] = {},
    *,
    quirks: bool = False,
) -> Config:
    reader = _Reader(places or Places(), changes)
    given = {folded(key): value for key, value in data.items()}
    game = reader.game(given.get("problemdomain"))
    environments = {"IncludedEnvironments": _Environments(tuple(game.lineups))}
    if "simulationtime" in given and "simulationsteps" not in given:
        data = {**data, "SimulationSteps": 0}
    settings = reader.section(data, _SETTINGS | environments, game.settings)
    tables = COMMON_PARAMETERS | dict(game.parameters)
    parameters = reader.section(given.get(folded(PARAMETERS)), tables, game.settings, PARAMETERS)
    # A file that lists weights means the rest to be zero.
    listed = given.get(folded(WEIGHTS))
    terms = {term: Number(0.0 if listed else w, -1e9, 1e9) for term, w in game.weights.items()}
    weights = reader.section(listed, terms, {}, WEIGHTS)
    reader.finish()
    lineup = reader.lineup(game, settings)
    settings |= {"TeamsPerMatch": lineup.teams, "TeamSize": lineup.team_size}
    return Config(
        data={"ProblemDomain": game.name, **settings, PARAMETERS: parameters, WEIGHTS: weights},
        game=game.name,
        quirks=quirks,
        environments=tuple(settings["IncludedEnvironments"]),
        parameters=parameters,
        weights=weights,
        steps=reader.steps(settings),
        step_s=settings["FixedTimeStep"],
        initial_seed=settings["InitialSeed"],
        seed_mode=settings["RandomSeedMode"],
        reruns=max(settings["RerunTimes"], 1),
        evaluator=settings["EvaluatorType"],
        rating_system=settings["RatingSystemType"],
        organisation=settings["CompetitionOrganizationType"],
        rounds=settings["CompetitionRounds"],
        teams_per_match=lineup.teams,
        team_size=lineup.team_size,
        swap_seats=settings["SwapCompetitionMatchTeams"],
        new_teams_each_round=settings["CreateNewTeamsEachRound"],
        counts_nodes=settings["IncludeNodeCallFrequencyCounts"],
        coordinator_uri=settings["CoordinatorURI"],
        communicator_uri=settings["StartCommunicatorURI"],
        individuals_folder=settings["IndividualsSourceJSON"],
        warnings=tuple(reader.warnings),
    )


class _Reader:
    """Checks the sections of one configuration, and gathers all its problems."""

    def __init__(self, places: Places, changes: Mapping[str, Any]) -> None:
        self._places = places
        self._changes = {folded(key): (key, value) for key, value in changes.items()}
        self._known: list[str] = []
        self._problems: list[Problem] = []
        self.warnings: list[Problem] = []

    def game(self, domain: Any) -> "type[Game]":
        if not isinstance(domain, str):
            fix = 'Name the game, as in "ProblemDomain": "Robostrike".'
            raise InputError(self._problem("ProblemDomain", f"ProblemDomain is missing. {fix}"))
        try:
            return load_game(domain)
        except InputError as error:
            raise InputError(self._problem("ProblemDomain", str(error))) from None

    def section(
        self, data: Any, table: Mapping[str, Option], usual: Mapping[str, Any], name: str = ""
    ) -> dict[str, Any]:
        if not isinstance(data, Mapping | None):
            raise InputError(self._problem(name, f"{name} must be an object, in {{ }}."))
        self._known += table
        given = {folded(key): value for key, value in (data or {}).items()}
        values = {}
        for key, option in table.items():
            value = self._changes.get(folded(key), (key, given.get(folded(key))))[1]
            value = usual.get(key, option.default) if value is None else value
            if isinstance(option, Number) and isinstance(value, str) and _has_decimal_comma(value):
                value = value.replace(",", ".")
            try:
                values[key] = None if value is None else option.read(key, value)
            except InputError as error:
                self._problems.append(self._problem(key, str(error)))
        self._check_unknown_keys(data or {}, table, is_closed=name == WEIGHTS)
        return values

    def _check_unknown_keys(
        self, data: Mapping[str, Any], table: Mapping[str, Option], *, is_closed: bool
    ) -> None:
        """GIANT's files hold many keys that only Unity reads, so most unknown ones are fine."""
        present, known = set(map(folded, data)), set(map(folded, table))
        absent = [key for key in table if folded(key) not in present]
        for key in data:
            if folded(key) not in known and (is_closed or _is_slip(key, absent)):
                problem = self._problem(key, f"{key} is not read. {suggest(key, absent or table)}")
                (self._problems if _is_slip(key, absent) else self.warnings).append(problem)

    def finish(self) -> None:
        known = set(map(folded, self._known))
        for name, (key, _) in self._changes.items():
            if name not in known:
                fix = suggest(key, self._known)
                self._problems.append(Problem(f"this game has no setting {key!r}. {fix}"))
        if self._problems:
            raise InputError(*self._problems)

    def lineup(self, game: "type[Game]", settings: Mapping[str, Any]) -> "Lineup":
        names = settings["IncludedEnvironments"]
        lineup, *others = (game.lineups[name] for name in names)
        if any(other[:2] != lineup[:2] for other in others):
            cause = f"the environments {' and '.join(names)} need different teams."
            raise InputError(self._problem("IncludedEnvironments", f"{cause} Include only one."))
        for key, needed in (("TeamsPerMatch", lineup.teams), ("TeamSize", lineup.team_size)):
            if settings[key] not in (None, -1, 0, needed):
                cause = f"{key} is {settings[key]}, but {names[0]} needs {needed}, which is used."
                self.warnings.append(self._problem(key, cause))
        return lineup

    def steps(self, settings: Mapping[str, Any]) -> int:
        by_time = math.ceil(settings["SimulationTime"] / settings["FixedTimeStep"] - 1e-6)
        steps: int = settings["SimulationSteps"] if settings["SimulationSteps"] > 0 else by_time
        if not 0 < steps <= MAX_STEPS:
            fix = f"Set SimulationSteps from 1 to {MAX_STEPS:,}."
            raise InputError(self._problem("SimulationSteps", f"a match needs a limit. {fix}"))
        return steps

    def _problem(self, key: str, message: str) -> Problem:
        return Problem(message) if folded(key) in self._changes else self._places.at(key, message)


def _has_decimal_comma(text: str) -> bool:
    """Not `1,000`, where the comma may mark thousands."""
    whole, comma, decimals = text.strip().partition(",")
    return bool(comma) and (len(decimals) != 3 or whole in ("0", "-0"))


def _is_slip(key: str, known: list[str]) -> bool:
    return bool(difflib.get_close_matches(folded(key)[:200], map(folded, known), 1, 0.88))
