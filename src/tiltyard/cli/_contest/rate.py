"""`tiltyard contest rate`."""

import argparse
from pathlib import Path

from tiltyard.cli._console import console, print_row, print_table
from tiltyard.cli._contest.rules import add_system_flag
from tiltyard.cli._options import Commands, add_json_flag


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "rate",
        help="rate players from a table of games",
        description="Rate players from a table of games, taken in the order of its rows. "
        "Higher is better.",
    )
    parser.add_argument(
        "games",
        type=Path,
        metavar="GAMES.csv",
        help="columns first, second and score, which is the first player's 1, 0.5 or 0",
    )
    add_system_flag(parser, "trueskill")
    add_json_flag(parser, "a row for each player, best first")
    parser.set_defaults(handler=_rate)


def _rate(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._game_log import LoggedGame, rate_games, read_games, respellings

    games = read_games(arguments.games)
    usual = respellings(games)
    for name, meant in usual.items():
        console(stderr=True).print(f"{name!r} is taken for {meant!r}. If not, rename one.")
    games = [LoggedGame(usual.get(a, a), usual.get(b, b), score) for a, b, score in games]
    players = rate_games(games, arguments.system)
    if arguments.json:
        for name, rating, played in players:
            print_row(
                {
                    "player": name,
                    "rating": rating.mean,
                    "uncertainty": rating.deviation,
                    "games": played,
                }
            )
        return 0
    rows = [
        (name, f"{own.mean:.2f}", f"{own.deviation:.2f}" if own.deviation else "-", f"{played:,}")
        for name, own, played in players
    ]
    print_table(["player", "rating", "uncertainty", "games"], rows)
    return 0
