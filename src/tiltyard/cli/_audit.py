"""`tiltyard audit`."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from tiltyard.core._errors import plural
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_rows, print_table

MAX_LISTED = 10  # with more flagged tasks than this, findings are counted instead


def add_commands(commands: flags.Commands) -> None:
    audit = flags.add_command(
        commands,
        "audit",
        _audit,
        "find tasks that can be passed without their skill",
        "Play trivial agents on each task, prove it again without each thing that could "
        "matter, and find duplicates. With -o, repeat the command to resume it.",
    )
    flags.add_sources(audit)
    flags.add_output(audit, "DIR", "a folder for the page, which replays each shortcut")
    flags.add_labels(audit)
    audit.add_argument("--by", metavar="LABEL", help="count findings by this (family or folder)")
    flags.add_proof_flags(audit)
    flags.add_json(audit, "a row for each task")


def _audit(arguments: argparse.Namespace) -> int:
    from tiltyard.api._audit import execute_audit
    from tiltyard.evaluation._runs.request import Request

    rows, page = execute_audit(Request.read(flags.keywords(arguments)), arguments.by)
    if arguments.json:
        print_rows(rows)
    audited = [row for row in rows if "error" not in row]
    _print_summary(audited, arguments.by, stderr=arguments.json)
    if page:
        console(stderr=arguments.json).print(f"Report: {page}")
    elif any(row["shortcuts"] for row in audited) and not arguments.json:
        print("Add -o DIR for a page that replays each shortcut.")
    for row in rows:
        if "error" in row:
            print(row["error"], file=sys.stderr)
    return 1 if len(audited) < len(rows) else 0


def _print_summary(rows: Sequence[dict[str, Any]], by: str | None, *, stderr: bool) -> None:
    from tiltyard.evaluation._audit import findings

    out, tally = console(stderr=stderr), findings.Tally.of(rows)

    def table(headings: Sequence[str], lines: Sequence[Sequence[Any]], texts: int = 1) -> None:
        cells = [[f"{c:,}" if isinstance(c, int) else c for c in line] for line in lines]
        print_table(headings, cells, text_columns=texts, stderr=stderr)
        out.print()

    if tally.flagged > MAX_LISTED:
        names = {findings.describe_flag(flag): tally.names[flag] for flag in tally.flags()}
        lines = [[words, ", ".join(some[:2]), len(some)] for words, some in names.items()]
        table(["Finding", "Such as", "Tasks"], lines, texts=2)
    elif tally.flagged:
        for row in rows:
            if row["findings"]:
                out.print(f"{row['task']}: {' '.join(row['findings'])}")
        out.print()
    if (by or tally.flagged > MAX_LISTED) and (grouped := findings.tally_by_label(rows, by)):
        label, groups = grouped
        shown = [name for name in findings.CATEGORIES if tally.categories[name]]
        table(
            [label, "Tasks", "Flagged", *map(str.capitalize, shown)],
            [[v, g.tasks, g.flagged, *(g.categories[n] for n in shown)] for v, g in groups.items()],
        )
    if tally.without:
        kinds = "impossible", "solvable", "unknown"
        table(
            ["In solvable tasks", "Needed", "Not needed", "Unknown"],
            [[what, *(counts[kind] for kind in kinds)] for what, counts in tally.without.items()],
        )
    verdicts = ", ".join(f"{count:,} {kind}" for kind, count in tally.verdicts.most_common())
    found = f"Findings on {tally.flagged:,} of" if tally.flagged else "No findings on"
    if rows:
        out.print(f"{found} {plural(tally.tasks, 'task')} ({verdicts}).")
