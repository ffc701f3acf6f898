"""`tiltyard contest rate`."""

import argparse
from pathlib import Path

from tiltyard.contest._commands.rules import add_system_flag
from tiltyard.contest._rules import BRADLEY_TERRY
from tiltyard.runtime._progress import console
from tiltyard.terminal._console import print_row, print_table
from tiltyard.terminal._flags import Commands, add_json_flag


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "rate",
        help="rate players from a table of games",
        description="Rate players from a table of games, with 95% intervals. Higher is better. "
        "The order of the rows matters only to the other systems.",
    )
    parser.add_argument(
        "games",
        type=Path,
        metavar="GAMES.csv",
        help="columns first, second and score, which is the first player's 1, 0.5 or 0",
    )
    add_system_flag(parser, can_fit=True)
    add_json_flag(parser, "a row for each player, best first")
    parser.set_defaults(handler=_rate)


def _rate(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._game_log import LoggedGame, rate_games, read_games, respellings

    games = read_games(arguments.games)
    usual = respellings(games)
    for name, meant in usual.items():
        console(stderr=True).print(f"{name!r} is taken for {meant!r}. If not, rename one.")
    games = [LoggedGame(usual.get(a, a), usual.get(b, b), score) for a, b, score in games]
    system = arguments.system or BRADLEY_TERRY
    players = rate_games(games, system)
    groups = players[-1].group or 1
    if groups > 1:
        cause = f"The players form {groups:,} groups that no games connect."
        console(stderr=True).print(f"{cause} Ratings compare only within a group.")
    if arguments.json:
        for player in players:
            print_row(player._asdict())
        return 0
    columns = {"group": [str(own.group) for own in players]} if groups > 1 else {}
    columns["player"] = [own.player for own in players]
    if system == BRADLEY_TERRY:
        columns["rating"] = [f"{own.rating:z.0f}" for own in players]
        columns["95% interval"] = [f"{own.low:z.0f} to {own.high:z.0f}" for own in players]
    else:
        columns["rating"] = [f"{own.rating:.2f}" for own in players]
        columns["uncertainty"] = [f"{p.uncertainty:.2f}" if p.uncertainty else "-" for p in players]
    columns["games"] = [f"{own.games:,}" for own in players]
    rows = list(zip(*columns.values(), strict=True))
    print_table(list(columns), rows, text_columns=1 + (groups > 1))
    return 0
