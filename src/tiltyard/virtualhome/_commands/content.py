"""`tiltyard household list`, `apartment` and `tasks`."""

import argparse
import json
import shutil
import textwrap
from collections.abc import Mapping
from typing import Any

from tiltyard.core._errors import plural
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row, print_rows, print_table
from tiltyard.virtualhome._commands import add_rule_flags

TOPICS = ("objects", "states", "properties", "relations", "actions", "preconditions")
_FIELD_WIDTH = 16


def add_commands(commands: flags.Commands) -> None:
    listing = flags.add_command(
        commands,
        "list",
        _list,
        "list the objects, states, actions and other words of the world",
        "List the words that programs, graphs and datasets use.",
    )
    flags.add_choice(listing, "topic", TOPICS, "what to list")
    add_rule_flags(listing, "strict")
    flags.add_json(listing, "a row for each entry")

    apartment = flags.add_command(
        commands,
        "apartment",
        _apartment,
        "generate an apartment, or write out a shipped one",
        "Write an apartment as a scene graph in VirtualHome's format.",
    )
    which = apartment.add_mutually_exclusive_group()
    which.add_argument(
        "name", nargs="?", metavar="NAME", help="a shipped one: apartment1 to apartment7"
    )
    flags.add_seed(which)
    flags.add_output(apartment, "FILE", "a file to write, in place of printing the graph")

    tasks = flags.add_command(
        commands,
        "tasks",
        _tasks,
        "list the shipped goal tasks, or copy them to a folder",
        "List the shipped goal tasks, or copy them to a folder to check, run or edit.",
    )
    flags.add_output(tasks, "DIR", "where to copy them")
    flags.add_json(tasks, "a row for each task")


def _list(arguments: argparse.Namespace) -> int:
    from tiltyard.worlds.household._catalogue import load_catalogue
    from tiltyard.worlds.household._listings import LISTINGS

    catalogue = load_catalogue(arguments.resources)
    for row in LISTINGS[arguments.topic](catalogue, arguments.dialect):
        if arguments.json:
            print_row(row)
        else:
            _print_entry(row)
    return 0


def _print_entry(row: Mapping[str, Any]) -> None:
    """Print the row's name, and under it each field that says something more."""
    (_, name), *fields = row.items()
    print(name)
    for key, value in fields:
        if not value or value == name:
            continue
        if key in ("conditions", "effects"):
            lines = value
        else:
            lines = [", ".join(map(_words, value)) if isinstance(value, list) else value]
        for number, line in enumerate(lines):
            heading = "" if number else f"  {key.replace('_', ' ')}"
            print(_wrapped(heading, line))


def _words(item: str | Mapping[str, str | None]) -> str:
    if isinstance(item, str):
        return item
    room = f" in {item['room']}" if item["room"] else ""
    return f"{item['relation']} {item['destination']}{room}"


def _wrapped(heading: str, text: str) -> str:
    return textwrap.fill(
        text,
        max(shutil.get_terminal_size((100, 24)).columns, 3 * _FIELD_WIDTH),
        initial_indent=heading.ljust(_FIELD_WIDTH),
        subsequent_indent=" " * _FIELD_WIDTH,
        break_on_hyphens=False,
    )


def _apartment(arguments: argparse.Namespace) -> int:
    from tiltyard.virtualhome._graph_writer import check_graph_output, write_graph
    from tiltyard.worlds.household._generator import generate_apartment
    from tiltyard.worlds.household._shipped import load_scene

    graph = load_scene(arguments.name) if arguments.name else generate_apartment(arguments.seed)
    if arguments.output is None:
        print(json.dumps(graph.to_json()))
        return 0
    check_graph_output(arguments.output, [arguments.name] if arguments.name else [])
    write_graph(arguments.output, graph)
    rooms = sum(node.is_room for node in graph.nodes.values())
    print(f"Wrote {arguments.output}: {plural(rooms, 'room')}, {plural(len(graph.nodes), 'node')}.")
    return 0


def _tasks(arguments: argparse.Namespace) -> int:
    from tiltyard.worlds.household._shipped import TASKS, copy_tasks, describe_tasks

    folder = arguments.output or TASKS
    if arguments.output:
        copy_tasks(folder)
    rows = describe_tasks(folder)
    if arguments.json:
        print_rows(rows)
        return 0
    cells = ([row["name"], row["scene"], row["title"]] for row in rows)
    print_table(("Task", "Scene", "Title"), cells, text_columns=3)
    print(f"\n{plural(len(rows), 'task')} in {folder}")
    return 0
