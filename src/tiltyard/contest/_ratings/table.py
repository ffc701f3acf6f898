"""Ratings from a table of games between two players, wherever they were played."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.contest._ratings.bradley_terry import Estimate, fit_ratings
from tiltyard.contest._ratings.online import BRADLEY_TERRY, SYSTEMS, rate_in_order
from tiltyard.core._csv import Row, read_rows, read_table
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._options import Choice

COLUMNS = ("first", "second", "score")
MAX_PROBLEMS = 20

_CHESS_SCORES = {"1-0": 1.0, "0-1": 0.0, "1/2": 0.5, "1/2-1/2": 0.5, "½": 0.5, "½-½": 0.5}


class LoggedGame(NamedTuple):
    first: str
    second: str
    ranks: tuple[int, int]  # 1 for a winner, and for both in a draw


def rate(games: str | Path, *, system: str = BRADLEY_TERRY) -> list[dict[str, Any]]:
    """Rate players from a table of games. Higher is better.

    Args:
        games: A CSV file with the columns `first`, `second` and `score`, which is the first
            player's 1, 0.5 or 0.
        system: `bradley-terry`, or one that follows the order of the rows: `trueskill`,
            `glicko2`, `elo` or `weng-lin`.

    Returns:
        The rows of `tiltyard contest rate --json`, by group and best first. Names that were
        taken for one player, and groups that no games connect, also give a warning.

    Raises:
        InputError: With the bad rows, each with its line.
    """
    system = Choice(None, (BRADLEY_TERRY, *SYSTEMS)).read("system", system)
    table = _read_games(Path(games))
    usual = _respellings(table)
    for name, meant in usual.items():
        warnings.warn(f"{name!r} is taken for {meant!r}. If not, rename one.", stacklevel=2)
    table = [LoggedGame(usual.get(a, a), usual.get(b, b), ranks) for a, b, ranks in table]
    played = Counter(name for game in table for name in (game.first, game.second))
    names = sorted(played) if system == BRADLEY_TERRY else list(played)  # the order of equals
    rows: list[dict[str, Any]] = []
    for name, own in zip(names, _estimates(table, names, system), strict=True):
        rating = {"rating": own.value, "uncertainty": own.deviation}
        fitted = {"low": own.low, "high": own.high, "group": own.group}  # only Bradley-Terry's
        rows.append({"player": name, **rating, "games": played[name], **fitted})
    rows.sort(key=lambda row: (row["group"] or 0, -row["rating"]))
    if (groups := rows[-1]["group"] or 1) > 1:
        cause = f"The players form {groups:,} groups that no games connect."
        warnings.warn(f"{cause} Ratings compare only within a group.", stacklevel=2)
    return rows


def _read_games(path: Path) -> list[LoggedGame]:
    """Read the columns `first`, `second` and `score`; a table of just these needs no header."""
    games, problems = [], []
    for line, (*names, cell) in _rows(path):
        first, second = (unicodedata.normalize("NFC", " ".join(name.split())) for name in names)
        score = _score(cell)
        if not first or not second:
            message = "a player's name is missing. Fill it in, or delete the row."
        elif first == second:
            message = f"{first!r} is both players. Correct a name, or delete the row."
        elif score is None:
            message = f"the score is {cell[:40]!r}. Write the first player's: 1, 0.5 or 0."
        else:
            games.append(LoggedGame(first, second, (1 + (score == 0), 1 + (score == 1))))
            continue
        problems.append(Problem(message, path, line))
        if len(problems) == MAX_PROBLEMS:
            break
    if problems:
        raise InputError(*problems)
    if not games:
        raise InputError(Problem("the table has no games. Add a row for each.", path))
    return games


def _rows(path: Path) -> list[Row]:
    rows = read_rows(path)
    if rows and all(len(row.cells) == 3 for row in rows) and _score(rows[0].cells[2]) is not None:
        return rows
    table = read_table(path)
    header = [name.casefold() for name in table.header]
    for name in COLUMNS:
        if (times := header.count(name)) != 1:
            cause = f"{'two columns are' if times else 'no column is'} named {name!r}"
            message = f"{cause}. Start the table with the header {','.join(COLUMNS)}."
            raise InputError(Problem(message, path, table.header_line))
    places = [header.index(name) for name in COLUMNS]
    return [Row(row.line, tuple(row.cells[place] for place in places)) for row in table.rows]


def _score(cell: str) -> float | None:
    try:
        score = float(cell.replace(",", "."))
    except ValueError:
        return _CHESS_SCORES.get(cell.replace(" ", ""))
    return score if score in (0, 0.5, 1) else None


def _respellings(games: Sequence[LoggedGame]) -> dict[str, str]:
    """Map names that differ only in letter case, width or a full stop to their commonest spelling.

    If two such names play each other, the table evidently tells players apart in that way.
    """
    names = Counter(name for game in games for name in (game.first, game.second))
    keys = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names}
    if any(keys[game.first] == keys[game.second] for game in games):
        return {}
    usual: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (-names[name], name)):
        usual.setdefault(keys[name], name)
    return {name: usual[key] for name, key in keys.items() if name != usual[key]}


def _estimates(games: Sequence[LoggedGame], names: Sequence[str], system: str) -> list[Estimate]:
    teams = {name: (number,) for number, name in enumerate(names)}
    matches = (((teams[first], teams[second]), ranks) for first, second, ranks in games)
    if system == BRADLEY_TERRY:
        return [estimate for _, estimate in sorted(fit_ratings(matches).items())]
    return [Estimate(own.mean, own.deviation) for own in rate_in_order(system, len(names), matches)]
