"""The individuals that ship with each game, so that there is someone to play against."""

from collections.abc import Sequence
from pathlib import Path

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._controllers.reading import numbered_files, read_individuals
from tiltyard.contest._games.config import Config, parse_config
from tiltyard.core._errors import InputError, suggest

_FOLDER = Path(__file__).parent / "starters"


def starter_files(game: str) -> dict[str, Path]:
    folder = _FOLDER / game
    return {file.stem: file for file in numbered_files(folder)} if folder.is_dir() else {}


def gather_individuals(given: Sequence[str], config: Config) -> list[Individual]:
    """Read individuals, taking a plain name that is no file for a starter's, and none for all."""
    starters = starter_files(config.game)
    if not given and not starters:
        raise InputError(f"no individuals ship with {config.game}. Name files or folders of them.")
    if given:
        return read_individuals([_locate(entry, starters, config) for entry in given])
    _check_targets(config)
    return read_individuals(starters.values())


def _locate(entry: str, starters: dict[str, Path], config: Config) -> str:
    label, equals, word = entry.rpartition("=")
    name = word.strip().casefold()
    is_plain = name.isalpha() and len(entry) < 100 and name != "keyboard"
    if not starters or not is_plain or Path(entry).exists() or Path(word.strip()).exists():
        return entry
    if name not in starters:
        cause = f"{entry!r} is no file or folder, and no individual of {config.game}."
        raise InputError(f"{cause} {suggest(name, starters)}")
    _check_targets(config)
    return f"{label}{equals}{starters[name]}"


def _check_targets(config: Config) -> None:
    """Conditions name a tag by its place in the configuration's list."""
    usual = parse_config({"ProblemDomain": config.game}, None)
    if config.targets[: len(usual.targets)] != usual.targets:
        tags = ",".join(usual.parameters["TargetGameObjects"])
        cause = "the shipped individuals would look for the wrong things under this configuration."
        raise InputError(f"{cause} Its TargetGameObjects must begin with {tags}.")
