"""The individuals that ship with each game, so that there is someone to play against."""

from collections.abc import Sequence
from pathlib import Path

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._controllers.reading import numbered_files, read_individuals
from tiltyard.contest._games.config import parse_config
from tiltyard.contest._games.game import GameConfig, game_names
from tiltyard.core._errors import InputError, suggest

_FOLDER = Path(__file__).parent / "starters"


def starter_files(game: str) -> dict[str, Path]:
    folder = _FOLDER / game
    return {file.stem: file for file in numbered_files(folder)} if folder.is_dir() else {}


def gather_individuals(given: Sequence[str], config: GameConfig | None) -> list[Individual]:
    """Read individuals, taking a plain name that is no file for a starter's, and none for all.

    Without a configuration, the starters of every game count.
    """
    games = [config.game] if config else game_names()
    starters = {name: file for game in games for name, file in starter_files(game).items()}
    if not given and not starters:
        raise InputError(f"no individuals ship with {games[0]}. Name files or folders of them.")
    located = [_locate(entry, starters) for entry in given] or list(map(str, starters.values()))
    if config and located != list(given):
        _check_targets(config)
    return read_individuals(located)


def _locate(entry: str, starters: dict[str, Path]) -> str:
    label, equals, word = entry.rpartition("=")
    name = word.strip().casefold()
    is_plain = name.isalpha() and len(entry) < 100 and name != "keyboard"
    if not starters or not is_plain or Path(entry).exists() or Path(word.strip()).exists():
        return entry
    if name not in starters:
        cause = f"{entry!r} is no file or folder, and no shipped individual."
        raise InputError(f"{cause} {suggest(name, starters)}")
    return f"{label}{equals}{starters[name]}"


def _check_targets(config: GameConfig) -> None:
    """Conditions name a tag by its place in the configuration's list."""
    usual = parse_config({"ProblemDomain": config.game}).parameters["TargetGameObjects"]
    if config.parameters["TargetGameObjects"][: len(usual)] != usual:
        cause = "the shipped individuals would look for the wrong things under this configuration."
        raise InputError(f"{cause} Its TargetGameObjects must begin with {','.join(usual)}.")
