"""`tiltyard contest play`."""

import argparse
from itertools import groupby
from typing import Any

from tiltyard.contest._commands import flags
from tiltyard.contest._tournaments.rules import DRAW_TOLERANCE
from tiltyard.core._errors import plural
from tiltyard.runtime._progress import console
from tiltyard.terminal._console import print_row, print_table, warn
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_output_flag,
    add_seed_flag,
    add_size_flag,
)

SIZE = 480


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "play",
        help="play one match, and write it as a GIF",
        description="Play one match, print its fitness terms and write an animation. Individuals "
        "fill the seats in order, and one alone plays itself. Name `keyboard` to take a seat.",
    )
    flags.add_individuals_argument(parser)
    flags.add_config_flags(parser)
    add_seed_flag(parser, otherwise="InitialSeed")
    add_output_flag(parser, "FILE.gif", "where to write (GAME-NAMES.gif)")
    add_size_flag(parser, f"of the picture ({SIZE})")
    add_json_flag(parser, "a row for each individual, in seat order")
    parser.set_defaults(handler=_play)


@flags.printing_warnings()
def _play(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._matches.single import play_and_draw

    config, size = flags.config_from(arguments), arguments.size or SIZE
    rows = play_and_draw(arguments.individuals, config, arguments.seed, arguments.output, size)
    if arguments.json:
        for row in rows:
            print_row(row)
    else:
        _print_terms(rows)
    console(stderr=arguments.json).print(f"Animation: {rows[0]['path']}")
    return 0


def _print_terms(rows: list[dict[str, Any]]) -> None:
    terms = dict.fromkeys(term for row in rows for term in row["terms"])
    table = [[term, *(f"{row['terms'].get(term, 0):z.2f}" for row in rows)] for term in terms]
    table.append(["Fitness", *(f"{row['fitness']:z.2f}" for row in rows)])
    print_table(["Term", *(row["individual"] for row in rows)], table)
    teams = [list(team) for _, team in groupby(rows, lambda row: row["seat"])]
    totals = [sum(row["fitness"] for row in team) for team in teams]
    best = [seat for seat, total in enumerate(totals) if total - min(totals) <= DRAW_TOLERANCE]
    winners = " + ".join(row["individual"] for row in teams[best[0]])
    outcome = f"{winners} won in seat {best[0]}" if len(best) == 1 else "A draw"
    lead = f"{outcome}, after" if len(totals) > 1 else "It took"
    console().print(f"{lead} {plural(rows[0]['steps'], 'step')}. Lower fitness is better.")
    for row in rows:
        if row["error"]:
            warn(f"{row['individual']} forfeited: {row['error']}")
