"""`tiltyard contest tournament` and `rate`."""

import argparse
from typing import Any

from tiltyard.contest._commands import common
from tiltyard.contest._ratings.online import BRADLEY_TERRY
from tiltyard.contest._tournaments.rules import RULE_FLAGS
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_rows, print_table

MAX_PRINTED_ROWS = 20

_MEASURES = {  # a heading, and a format
    "bradley_terry": ("Bradley-Terry rating", "z.0f"),
    "rating": ("Rating", "z.1f"),
    "win_share": ("Opponents beaten", ".0%"),
    "fitness": ("Mean fitness", "z.1f"),
}


def add_commands(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands,
        "tournament",
        _tournament,
        "rank individuals by their matches, and write a report",
        "Play a tournament, print its leaderboard and write a report. Repeat the "
        "command to resume it.",
    )
    common.add_individuals_argument(parser)
    common.add_config_flags(parser)
    flags.add_output(parser, "DIR", "the tournament's folder", required=True)
    flags.add_workers(parser)
    flags.add_json(parser, "a row for each individual, best first")
    common.add_rules_flags(parser, can_fit=True)

    parser = flags.add_command(
        commands,
        "rate",
        _rate,
        "rate players from a table of games",
        "Rate players from a table of games, with 95% intervals. Higher is better. "
        "The order of the rows matters only to the other systems.",
    )
    flags.add_path(
        parser,
        "games",
        "GAMES.csv",
        "columns first, second and score, which is the first player's 1, 0.5 or 0",
    )
    common.add_system_flag(parser, can_fit=True)
    flags.add_json(parser, "a row for each player, best first")


@common.printing_warnings()
def _tournament(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._tournaments.folder import PAGE_NAME
    from tiltyard.contest._tournaments.tournament import tournament

    rows = tournament(**flags.keywords_for(tournament, arguments, *RULE_FLAGS))
    if arguments.json:
        print_rows(rows)
    else:
        _print_leaderboard(rows)
    console(stderr=arguments.json).print(f"Report: {arguments.output / PAGE_NAME}")
    return 0


def _print_leaderboard(rows: list[dict[str, Any]]) -> None:
    measure, shown = rows[0]["measure"], rows[:MAX_PRINTED_ROWS]
    title, style = _MEASURES[measure]
    columns = {"#": _cells("{rank}", shown), "Individual": _cells("{individual}", shown)}
    if measure == "win_share":
        columns["Points"] = _cells("{points:g}", shown)
    columns[title] = _cells(f"{{value:{style}}}", shown, needs="value")
    columns["95% interval"] = _cells(f"{{low:{style}}} to {{high:{style}}}", shown, needs="low")
    if measure != "fitness":
        columns["W-D-L"] = _cells("{wins}-{draws}-{losses}", shown)
    more = len(rows) - len(shown)
    caption = f"The report and --json have {more:,} more." if more else None
    print_table([*columns], zip(*columns.values(), strict=True), text_columns=2, caption=caption)


@common.printing_warnings()
def _rate(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._ratings.table import rate

    rows = rate(arguments.games, system=arguments.system or BRADLEY_TERRY)
    if arguments.json:
        print_rows(rows)
        return 0
    groups = rows[-1]["group"]  # None unless the ratings are fitted
    columns = {"group": _cells("{group}", rows)} if groups and groups > 1 else {}
    columns["player"] = _cells("{player}", rows)
    names = len(columns)
    columns["rating"] = _cells("{rating:z.0f}" if groups else "{rating:.2f}", rows)
    if groups:
        columns["95% interval"] = _cells("{low:z.0f} to {high:z.0f}", rows)
    else:
        columns["uncertainty"] = _cells("{uncertainty:.2f}", rows, needs="uncertainty")
    columns["games"] = _cells("{games:,}", rows)
    print_table([*columns], zip(*columns.values(), strict=True), text_columns=names)
    return 0


def _cells(template: str, rows: list[dict[str, Any]], needs: str | None = None) -> list[str]:
    return ["-" if needs and row[needs] is None else template.format(**row) for row in rows]
