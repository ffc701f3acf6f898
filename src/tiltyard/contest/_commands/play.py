"""`tiltyard contest play`."""

import argparse
from itertools import groupby
from typing import Any

from tiltyard.contest._commands import common
from tiltyard.contest._tournaments.rules import DRAW_TOLERANCE
from tiltyard.core._errors import plural
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_rows, print_table, warn

SIZE = 480


def add_commands(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands,
        "play",
        _play,
        "play one match, and write it as a GIF",
        "Play one match, print its fitness terms and write an animation. Individuals "
        "fill the seats in order, and one alone plays itself. Name `keyboard` to take a seat.",
    )
    common.add_individuals_argument(parser)
    common.add_config_flags(parser)
    flags.add_seed(parser, otherwise="InitialSeed")
    flags.add_output(parser, "FILE.gif", "where to write (GAME-NAMES.gif)")
    flags.add_size(parser, f"of the picture ({SIZE})")
    flags.add_json(parser, "a row for each individual, in seat order")


@common.printing_warnings()
def _play(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._matches.single import play_and_draw

    config, size = common.config_from(arguments), arguments.size or SIZE
    rows = play_and_draw(arguments.individuals, config, arguments.seed, arguments.output, size)
    if arguments.json:
        print_rows(rows)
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
