"""Finding games through entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from tiltyard.core._errors import InputError, suggest

if TYPE_CHECKING:
    from tiltyard.contest._games.game import Game

_ALIASES = {"soccer2d": "soccer"}
_NOT_INCLUDED = ("bombclash", "boxtact", "dodgeball", "pong")


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group="tiltyard.games")}


def game_names() -> list[str]:
    return sorted(_entry_points())


def load_game(name: str) -> "type[Game]":
    folded = name.strip().lower()
    if point := _entry_points().get(_ALIASES.get(folded, folded)):
        game: type[Game] = point.load()
        return game
    if folded in _NOT_INCLUDED:
        fix = f"The games are {', '.join(game_names())}; a package can add more."
        raise InputError(f"GIANT's domain {name} is not included. {fix}")
    fix = f"{suggest(name, game_names())} If a package adds it, install that."
    raise InputError(f"no game is named {name!r}. {fix}")
