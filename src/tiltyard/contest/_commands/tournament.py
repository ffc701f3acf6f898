"""`tiltyard contest tournament`."""

import argparse
import gc
from typing import TYPE_CHECKING

from tiltyard.contest._commands.flags import add_config_flags, config_from
from tiltyard.contest._commands.rules import add_rules_flags, rules_from_flags
from tiltyard.contest._rules import BRADLEY_TERRY
from tiltyard.core._errors import plural
from tiltyard.core._files import FOLDER, check_output
from tiltyard.runtime._progress import console, progress_bar, resumable
from tiltyard.terminal._console import print_row, print_table
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_output_flag,
    add_workers_flag,
    workers_from,
)

if TYPE_CHECKING:
    from tiltyard.contest._leaderboard import Leaderboard
    from tiltyard.contest._standings import Standings

MAX_PRINTED_ROWS = 20
MAX_PRINTED_FORFEITS = 3


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "tournament",
        help="rank individuals by their matches, and write a report",
        description="Play a tournament, print its leaderboard and write a report. Repeat the "
        "command to resume it.",
    )
    add_individuals_argument(parser)
    add_config_flags(parser)
    add_output_flag(parser, "DIR", "the tournament's folder", required=True)
    add_workers_flag(parser)
    add_json_flag(parser, "a row for each individual, best first")
    add_rules_flags(parser, can_fit=True)
    parser.set_defaults(handler=_tournament)


def add_individuals_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "individuals",
        nargs="*",
        metavar="INDIVIDUAL",
        help="a file, FILE#3, folder, file.py:attribute or the name of one that ships with the "
        "game, with NAME= in front to rename it (those that ship)",
    )


def _tournament(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._leaderboard import leaderboard
    from tiltyard.contest._page import PAGE_NAME, write_contest_page
    from tiltyard.report._page import claim

    check_output(arguments.output, FOLDER)
    claim(arguments.output / PAGE_NAME)  # before the work, not after it
    names, standings, system = _play(arguments)
    board = leaderboard(names, standings, system)
    report = write_contest_page(arguments.output)
    if arguments.json:
        for row in board.json_rows():
            print_row(row)
    else:
        _print_leaderboard(board, standings.rules.evaluator)
    console(stderr=arguments.json).print(f"Report: {report}")
    if groups := board.describe_groups():
        console(stderr=True).print(groups, style="yellow")
    _print_forfeits(board)
    return 0


def _play(arguments: argparse.Namespace) -> tuple[list[str], "Standings", str | None]:
    from tiltyard.contest._evaluation import check_field, most_matches
    from tiltyard.contest._run_folder import claim_folder, play_missing
    from tiltyard.contest._starters import gather_individuals

    config, notes = config_from(arguments), console(stderr=True)
    rules = rules_from_flags(config, arguments)
    individuals = gather_individuals(arguments.individuals, config)
    check_field(len(individuals), rules)
    gc.freeze()  # or each full collection walks all of Numba and every tree
    total = most_matches(len(individuals), rules) * len(config.environments)
    facts = {"origin": arguments.config, "command": arguments.command_line}
    system = arguments.system or (rules.system if rules.quirks else BRADLEY_TERRY)
    with claim_folder(arguments.output, config, rules, individuals, system, **facts) as store:
        if arguments.system:  # a stored tournament otherwise keeps its own
            store.describe(ranked_by=system)
        ranked_by = store.about().get("ranked_by")
        if done := store.count_matches():
            notes.print(f"Resuming, with {done:,} of the matches stored.")
        with (
            resumable(notes, store.count_matches, "the matches"),
            progress_bar("Playing", total, done) as advance,
        ):
            standings = play_missing(
                store, individuals, workers_from(arguments), lambda: advance(1)
            )
    return [individual.name for individual in individuals], standings, ranked_by


def _print_leaderboard(board: "Leaderboard", evaluator: str) -> None:
    measure, has_points, has_rivals = (
        board.measure,
        evaluator == "tournament",
        evaluator != "simple",
    )
    headings = ["#", "Individual", *["Points"] * has_points, measure.title, "95% interval"]
    rows = []
    for row in board.rows[:MAX_PRINTED_ROWS]:
        own, estimate = row.standing, row.estimate
        cells = [str(row.rank), row.name, *[f"{own.points:g}"] * has_points]
        cells += measure.spell(estimate.value), measure.spell_interval(estimate) or "-"
        rows.append(cells + [f"{own.wins}-{own.draws}-{own.losses}"] * has_rivals)
    more = len(board.rows) - len(rows)
    caption = f"The report and --json have {more:,} more." if more else None
    print_table(headings + ["W-D-L"] * has_rivals, rows, text_columns=2, caption=caption)


def _print_forfeits(board: "Leaderboard") -> None:
    notes, rows = console(stderr=True), [row for row in board.rows if row.forfeits]
    for row in rows[:MAX_PRINTED_FORFEITS]:
        error = next(one.score.error for one in row.standing.appearances if one.score.error)
        notes.print(f"{row.name}, {plural(row.forfeits, 'forfeit')}: {error}", style="yellow")
    if len(rows) > MAX_PRINTED_FORFEITS:
        notes.print("The report lists the others that forfeited.", style="yellow")
