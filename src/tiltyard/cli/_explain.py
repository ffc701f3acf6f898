"""`tiltyard explain`."""

import argparse
import sys
from collections.abc import Mapping
from typing import Any

from tiltyard.core._errors import plural
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_rows


def add_commands(commands: flags.Commands) -> None:
    explain = flags.add_command(
        commands,
        "explain",
        _explain,
        "find the step at which each failed episode was lost",
        "For each failed episode of a solvable task, find the last step from which a pass is "
        "still found, that rescue, and the first step after which a pass is proved impossible. "
        "The run keeps the results, and its report shows them.",
    )
    flags.add_path(explain, "folder", "RUN", "a run or probe")
    flags.add_agent_name(explain, "whose episodes; may be repeated", action="append")
    meaning = "search nodes for each state that is tried (20,000, or an exact prover's default)"
    flags.add_budget(explain, meaning=meaning)
    flags.add_workers(explain)
    flags.add_json(explain, "a row for each failed episode")


def _explain(arguments: argparse.Namespace) -> int:
    from tiltyard.api._explain import execute_explain
    from tiltyard.evaluation._runs.request import Request

    request = Request.read(flags.keywords(arguments))
    rows, report, faults = execute_explain(arguments.folder, request)
    if arguments.json:
        print_rows(rows)
    else:
        for row in rows:
            print(f"{row['task']}, {row['agent']}, episode {row['episode']}: {_spell(row)}")
    out = sys.stderr if arguments.json else sys.stdout
    rescued = sum(row["rescue"] is not None for row in rows)
    exact = sum(map(_is_exact, rows))
    counts = f": {rescued:,} with a rescue, {exact:,} traced to one step" if rows else ""
    print(f"{plural(len(rows), 'failed episode')} of solvable tasks{counts}.", file=out)
    if report:
        print(f"Report: {report}", file=out)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


def _is_exact(row: Mapping[str, Any]) -> bool:
    return row["lost_at"] is not None and bool(row["lost_at"] == row["winnable_until"] + 1)


def _spell(row: Mapping[str, Any]) -> str:
    ending = f"{(row['ending'] or 'failed').rstrip('.')}."
    if row["rescue"] is None:
        return f"{ending} Not explained: {row['note']}"
    length, lost_at = len(row["actions"]), row["lost_at"]
    if _is_exact(row):
        found = f"Lost at step {lost_at:,} of {length:,}"
    else:
        found = f"Winnable until step {row['winnable_until']:,} of {length:,}"
        found += "" if lost_at is None else f", and lost by step {lost_at:,}"
    reason = f" ({row['reason'].rstrip('.')})" if row["reason"] else ""
    note = f" Note: {row['note']}" if row["note"] else ""
    return f"{ending} {found}{reason}. The rescue takes {plural(len(row['rescue']), 'step')}.{note}"
