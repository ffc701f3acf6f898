"""`tiltyard families`, `check`, `draw` and `play`."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, plural
from tiltyard.core._imports import require_extra
from tiltyard.core._task import Task
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row, print_rows, print_table

_VERDICTS = ("solvable", "impossible", "unknown")


def add_commands(commands: flags.Commands) -> None:
    _add_families(commands)
    _add_check(commands)
    _add_draw(commands)
    _add_play(commands)


def _add_families(commands: flags.Commands) -> None:
    families = flags.add_command(
        commands,
        "families",
        _families,
        "list the built-in generators of graded tasks",
        "List the families. Each makes endless solvable tasks that test one skill, at a "
        "difficulty from 1 to 10, and works wherever a task file does. WORLD:all mixes a world's.",
    )
    flags.add_world(families, "list only this world's")
    flags.add_json(families, "a row for each family")


def _families(arguments: argparse.Namespace) -> int:
    from tiltyard.api._tasks import families

    rows = families(arguments.world)
    if arguments.json:
        print_rows(rows)
        return 0
    cells = ([row["name"], row["skill"], row["summary"]] for row in rows)
    print_table(["Family", "Skill", "Task"], cells, text_columns=3)
    return 0


def _add_check(commands: flags.Commands) -> None:
    check = flags.add_command(
        commands,
        "check",
        _check,
        "lint tasks and prove them solvable or impossible",
        "Lint tasks, and prove each solvable or impossible. With --seed N, a solution "
        "replays after reset(seed=N).",
    )
    flags.add_sources(check)
    flags.add_proof_flags(check)
    flags.add_choice(check, "--require", ["solvable"], "exit 1 unless every task has this verdict")
    flags.add_json(check, "a row for each task")


def _check(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._runs.check import check_rows
    from tiltyard.evaluation._runs.request import Request

    counts: Counter[str] = Counter()
    with closing(check_rows(Request.read(flags.keywords(arguments)))) as rows:
        for row in _after_a_spinner(rows):
            counts[row.get("verdict", "error")] += 1
            counts["warning"] += len(row.get("warnings", ()))
            if "error" in row:
                print(row["error"], file=sys.stderr)
            if arguments.json:
                print_row(row)
            elif "error" not in row:
                print(_describe(row), flush=True)
    print(_count(counts), file=sys.stderr if arguments.json else sys.stdout, flush=True)
    unproved = counts["impossible"] + counts["unknown"]
    if arguments.require and unproved:
        print(f"--require solvable is not met by {plural(unproved, 'task')}.", file=sys.stderr)
        return 1
    return 1 if counts["error"] else 0


def _after_a_spinner(rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Show a sign of life until the first row, for which kernels may have to be compiled."""
    if sys.stderr.isatty():
        with console(stderr=True).status("Checking. The first time, this includes compiling."):
            first = list(islice(rows, 1))
        yield from first
    yield from rows


def _describe(row: dict[str, Any]) -> str:
    is_whole_file = row["task"].rpartition("/")[2] == Path(row["path"]).stem
    place = row["path"] if is_whole_file else "{path} [{task}]".format(**row)
    if row["verdict"] == "solvable":
        spare = " and ".join(f"{round(left, 2):g} {unit}" for unit, left in row["spare"].items())
        finding = f"solvable in {plural(row['steps'], 'step')}"
        finding += f", with {spare} to spare." if spare else "."
        if notes := row["reason"].partition(". ")[2]:  # the first sentence only tells of the pass
            finding += f" {notes}"
    else:
        finding = f"{row['verdict']}. {row['reason']}"
    return "\n  warning: ".join([f"{place}: {finding}", *row["warnings"]])


def _count(counts: Counter[str]) -> str:
    tasks = plural(sum(counts[kind] for kind in _VERDICTS), "task")
    parts = [f"{tasks}: " + ", ".join(f"{counts[kind]:,} {kind}" for kind in _VERDICTS)]
    parts += [plural(counts[noun], noun) for noun in ("warning", "error") if counts[noun]]
    return "; ".join(parts) + "."


def _add_draw(commands: flags.Commands) -> None:
    draw = flags.add_command(
        commands,
        "draw",
        _draw,
        "draw a task, or a contact sheet of many",
        "Draw a task as a picture (.png, .jpg) or an animation (.gif) of what happens "
        "when the agent does nothing. Several tasks make a contact sheet.",
    )
    flags.add_sources(draw)
    flags.add_output(draw, "FILE", "the picture", required=True)
    shown = draw.add_mutually_exclusive_group()
    flags.add_switch(shown, "--solution", "prove it, and show the solution or why none exists")
    flags.add_switch(shown, "--idle", "show what moves when the agent does nothing")
    flags.add_first_person(draw)
    flags.add_size(draw, "of each task (640; less on a sheet)")
    flags.add_task_flags(draw)
    flags.add_budget(draw)


def _draw(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._runs.request import Request
    from tiltyard.report._pictures import PictureOptions, write_pictures
    from tiltyard.tasks._sources import expand

    request, tasks, unread = Request.read(flags.keywords(arguments)), [], None
    try:
        for _, task in expand(request.sources, **request.selection):
            tasks.append(task)
    except InputError as error:
        unread = error
    if tasks:
        names = ("seed", "budget", "size", "solution", "idle", "first_person")
        options = PictureOptions(env=request.env, **{n: getattr(arguments, n) for n in names})
        print(*write_pictures(tasks, options, arguments.output), sep="\n")
    if unread:
        raise unread
    return 0


def _add_play(commands: flags.Commands) -> None:
    play = flags.add_command(
        commands,
        "play",
        _play,
        "play a task with the keyboard",
        "Play in a window. The arrow keys or WASD move, R restarts, N goes to the next "
        "task and Esc quits. Each finished episode's result is printed.",
    )
    flags.add_sources(play, sampled=False)
    flags.add_size(play, "of each view (480)")
    flags.add_task_flags(play)


def _play(arguments: argparse.Namespace) -> int:
    require_extra("play")
    from tiltyard.evaluation._runs.request import Request
    from tiltyard.report._play import SIZE, play
    from tiltyard.tasks._sources import MAX_UNSAMPLED, scan

    status, request = 0, Request.read(flags.keywords(arguments) | {"sample": MAX_UNSAMPLED})

    def readable_tasks() -> Iterator[Task]:
        """Read tasks as they are asked for. A bad file does not end a game of the others."""
        nonlocal status
        for _, task in scan(request.sources, **request.selection):
            if isinstance(task, InputError):
                print(task, file=sys.stderr)
                status = 1
            else:
                yield task

    size = arguments.size or SIZE
    for result in play(readable_tasks(), seed=request.seed, env=request.env, size=size):
        print(result, flush=True)
    return status
