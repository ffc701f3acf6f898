"""Reading a game's settings, parameters and weights from a configuration of GIANT or EARS."""

import math
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers.interface import TAGS
from tiltyard.contest._games.game import Game, GameConfig, load_game
from tiltyard.contest._games.scene import SENSOR_NUMBERS
from tiltyard.core._errors import InputError, Problem, near_miss, suggest
from tiltyard.core._fields import NOWHERE, FieldReader, Fields, Place, collecting, match_name
from tiltyard.core._json import parse_json
from tiltyard.core._options import Number, Option, Switch
from tiltyard.core._source import read_text

MAX_CONFIG_BYTES = 4 * 2**20
MAX_STEPS = 1_000_000
PARAMETERS, WEIGHTS = "ProblemConfiguration", "FitnessValues"

# Json.NET and Gson let comments and trailing commas pass. Strings are matched to skip them.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)


def words(value: Any) -> list[str]:
    """Return the items of a list, or of text with commas or semicolons."""
    items = value if isinstance(value, list | tuple) else str(value).replace(";", ",").split(",")
    return [word for item in items if (word := str(item).strip())]


@dataclass(frozen=True, slots=True)
class _Text:
    default: str

    def read(self, name: str, value: Any) -> str:
        if not isinstance(value, str):
            raise InputError(f"{name} is {value!r}. Give text in quotes.")
        return value.strip()


@dataclass(frozen=True, slots=True)
class _Names:
    """A list of known names. A default of None leaves it to the game."""

    default: tuple[str, ...] | None
    known: tuple[str, ...] = TAGS

    def read(self, name: str, value: Any) -> list[str | None]:
        for word in words(value):
            if not match_name(word, self.known):
                raise InputError(f"{name} holds {word!r}. {suggest(word, self.known)}")
        return [match_name(word, self.known) for word in words(value)]


_COMMON_PARAMETERS: dict[str, Option] = SENSOR_NUMBERS | {
    "DecisionRequestInterval": Number(2, 1, 1000),
    "RayHitObjectDetectionType": Number(1, 0, 1),
    "TargetGameObjects": _Names(TAGS),
    "DetectableTags": _Names(None),
    "IgnoredTags": _Names(()),
}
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


def load_config(
    source: str | Path, changes: Mapping[str, Any] = {}, *, quirks: bool = False
) -> GameConfig:
    """Read a file, or take a game's usual settings. `changes` may name any key of any section."""
    name = str(source)
    is_game = Path(name).name == name and not Path(name).suffix and not Path(name).is_file()
    data, reader = ({"ProblemDomain": name}, FieldReader()) if is_game else _read_file(name)
    config = parse_config(data, reader, changes, quirks=quirks)
    for problem in reader.warnings:
        warnings.warn(str(problem), stacklevel=2)
    return config


def follow_config(
    source: str, changes: Mapping[str, Any], quirks: bool
) -> Callable[[], GameConfig]:
    """Return a function that reads the file again once it changes, since EARS rewrites it."""
    path, version = _split_number(source)[0], (0, 0)
    load = lru_cache(maxsize=1)(lambda _: load_config(source, changes, quirks=quirks))

    def current() -> GameConfig:
        nonlocal version
        with suppress(OSError):
            if path.is_file():
                status = path.stat()
                version = status.st_mtime_ns, status.st_size
        return load(version)

    return current


def parse_config(
    data: Mapping[str, Any],
    reader: FieldReader | None = None,
    changes: Mapping[str, Any] = {},
    *,
    quirks: bool = False,
) -> GameConfig:
    reader = reader or FieldReader()
    game = _find_game(_member(data, "ProblemDomain"), reader)
    if match_name("SimulationTime", data) and not match_name("SimulationSteps", data):
        data = {**data, "SimulationSteps": 0}
    listed = _member(data, WEIGHTS)  # a file that lists weights means the rest to be zero
    sections: dict[str, Mapping[str, Option]] = {
        "": _SETTINGS | {"IncludedEnvironments": _Names((), tuple(game.lineups))},
        PARAMETERS: _COMMON_PARAMETERS | dict(game.parameters),
        WEIGHTS: {key: Number(0.0 if listed else w, -1e9, 1e9) for key, w in game.weights.items()},
    }
    changed = FieldReader().fields(changes, [*chain(*sections.values())], "this game")
    reader.errors += changed.reader.errors
    settings, parameters, weights = (
        _read_section(_section_fields(reader, data, name, options), options, changed, game)
        for name, options in sections.items()
    )
    reader.finish()

    def place(key: str) -> Place:
        return NOWHERE if key in changed.written else reader.place(key)

    names = list(dict.fromkeys(settings["IncludedEnvironments"])) or [next(iter(game.lineups))]
    lineup, *others = (game.lineups[name] for name in names)
    if any(other[:2] != lineup[:2] for other in others):
        message = f"the environments {' and '.join(names)} need different teams. Include only one."
        raise InputError(Problem(message, *place("IncludedEnvironments")))
    for key, needed in ("TeamsPerMatch", lineup.teams), ("TeamSize", lineup.team_size):
        if settings[key] not in (None, -1, 0, needed):
            message = f"{key} is {settings[key]}, but {names[0]} needs {needed}, which is used."
            reader.warnings.append(Problem(message, *place(key)))
        settings[key] = needed
    settings["IncludedEnvironments"] = names
    by_time = math.ceil(settings["SimulationTime"] / settings["FixedTimeStep"] - 1e-6)
    steps = settings["SimulationSteps"] if settings["SimulationSteps"] > 0 else by_time
    if not 0 < steps <= MAX_STEPS:
        message = f"a match needs a limit. Set SimulationSteps from 1 to {MAX_STEPS:,}."
        raise InputError(Problem(message, *place("SimulationSteps")))
    return GameConfig(
        data={"ProblemDomain": game.name, **settings, PARAMETERS: parameters, WEIGHTS: weights},
        game=game.name,
        quirks=quirks,
        environments=tuple(names),
        parameters=parameters,
        weights=weights,
        steps=steps,
        step_s=settings["FixedTimeStep"],
        initial_seed=settings["InitialSeed"],
        teams_per_match=lineup.teams,
        team_size=lineup.team_size,
    )


def _find_game(domain: Any, reader: FieldReader) -> type[Game]:
    try:
        if isinstance(domain, str):
            return load_game(domain)
        message = 'ProblemDomain is missing. Name the game, as in "ProblemDomain": "Robostrike".'
    except InputError as error:
        message = str(error)
    raise InputError(Problem(message, *reader.place("ProblemDomain")))


def _section_fields(
    reader: FieldReader, data: Mapping[str, Any], name: str, keys: Collection[str]
) -> Fields:
    section = _member(data, name) if name else data
    if not isinstance(section, Mapping | None):
        raise InputError(Problem(f"{name} must be an object, in {{ }}.", *reader.place(name)))
    section = section or {}
    if name != WEIGHTS:  # GIANT's files hold many keys that only Unity reads
        absent = [key for key in keys if not match_name(key, section)]
        section = {k: v for k, v in section.items() if match_name(k, keys) or near_miss(k, absent)}
    return reader.fields(section, keys, name, unknown="warn")


def _read_section(
    fields: Fields, options: Mapping[str, Option], changed: Fields, game: type[Game]
) -> dict[str, Any]:
    values = {}
    for key, option in options.items():
        given = changed if key in changed.written else fields
        value = given.get(key, game.settings.get(key, option.default))
        if isinstance(option, Number) and isinstance(value, str) and _has_decimal_comma(value):
            value = value.replace(",", ".")
        with collecting(fields.reader.errors, given.place(key)):
            values[key] = None if value is None else option.read(key, value)
    return values


def _has_decimal_comma(text: str) -> bool:
    """Not `1,000`, where the comma may mark thousands."""
    whole, comma, decimals = text.strip().partition(",")
    return bool(comma) and (len(decimals) != 3 or whole in ("0", "-0"))


def _split_number(name: str) -> tuple[Path, int | None]:
    """Split `FILE#N`, which names one of the several configurations in a file of EARS."""
    file, _, number = name.rpartition("#")
    if number.isascii() and number.isdigit() and not Path(name).exists():
        return Path(file), int(number[:9])
    return Path(name), None


def _read_file(name: str) -> tuple[dict[str, Any], FieldReader]:
    path, number = _split_number(name)
    text = read_text(path, max_bytes=MAX_CONFIG_BYTES)
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    data = parse_json(text, path)
    if not isinstance(data, dict):
        raise InputError(Problem("a configuration is a JSON object, in { }.", path, 1))
    runs = _member(data, "Configurations")
    found = [_member(run, "UnityConfiguration") for run in runs] if isinstance(runs, list) else []
    choices, index = [choice for choice in found if isinstance(choice, dict)] or [data], number or 0
    if index >= len(choices) or (number is None and any(c != choices[0] for c in choices)):
        cause = f"the number of configurations here is {len(choices)}."
        fix = f"Choose one, from {path.name}#0 to {path.name}#{len(choices) - 1}."
        raise InputError(Problem(f"{cause} {fix}", path))
    starts = [found.start() for found in re.finditer('"UnityConfiguration"', text, re.IGNORECASE)]
    start = starts[index] if index < len(starts) else 0

    def line_of(key: Any) -> int:
        spelling = re.escape(key) if isinstance(key, str) else "(?!)"
        written = re.compile(rf'"\s*{spelling}\s*"', re.IGNORECASE).search(text, start)
        return text.count("\n", 0, written.start() if written else start) + 1

    return choices[index], FieldReader(path, line_of)


def _member(data: Any, key: str) -> Any:
    return data.get(match_name(key, data)) if isinstance(data, Mapping) else None
