"""`tiltyard contest draw`."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from tiltyard.contest._commands.flags import add_config_flags, config_from, locate_shipped
from tiltyard.core._errors import InputError, plural
from tiltyard.terminal._console import print_row
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_output_flag,
    add_seed_flag,
    add_seeds_flag,
)

if TYPE_CHECKING:
    from tiltyard.contest._controllers.individual import Individual
    from tiltyard.contest._controllers.outline import Entry
    from tiltyard.contest._games.config import Config


def add_commands(commands: Commands) -> None:
    draw = commands.add_parser(
        "draw",
        help="show a tree or state machine, and how often each node ran",
        description="Show a behaviour tree or state machine as an outline, printed or as a "
        "picture. With --config it plays matches first, and shows how often each node ran.",
    )
    draw.add_argument(
        "individual",
        metavar="INDIVIDUAL",
        help="a file, FILE#3 for one of many, or the name of one that ships",
    )
    draw.add_argument(
        "opponents", nargs="*", metavar="OPPONENT", help="whom it meets in the matches (itself)"
    )
    add_output_flag(draw, "FILE", "a picture (.png, .jpg)")
    add_config_flags(draw, required=False)
    add_seeds_flag(draw, 1, "matches with each opponent")
    add_seed_flag(draw, otherwise="InitialSeed")
    add_json_flag(draw, "each node with its level and ticks")
    draw.set_defaults(handler=_draw)


def _draw(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._controllers.outline import draw_outline
    from tiltyard.core._picture import STILL_SUFFIXES, check_target, render, save_picture

    if arguments.output:
        check_target(arguments.output, STILL_SUFFIXES)
    config = config_from(arguments) if arguments.config else None
    if config and arguments.seed is not None:
        config = replace(config, initial_seed=arguments.seed)
    individual = _only_individual(arguments.individual, config)
    entries, counts, note = _measure(individual, config, arguments)
    if arguments.output:
        drawing = draw_outline(entries, counts, individual.name, note)
        save_picture(render(drawing, size=round(drawing.width)), arguments.output)
    if arguments.json:
        for place, entry in enumerate(entries):
            print_row({**entry._asdict(), "ticks": counts[place] if counts else None})
    elif arguments.output:
        print(arguments.output)
    else:
        print(f"{individual.name}: {note}")
        for place, entry in enumerate(entries):
            print((f"{counts[place]:>9,}  " if counts else "") + "  " * entry.level + entry.label)
    return 0


def _only_individual(source: str, config: "Config | None") -> "Individual":
    from tiltyard.contest._controllers.reading import read_individuals
    from tiltyard.contest._starters import gather_individuals

    if config:
        individuals = gather_individuals([source], config)
    else:
        individuals = read_individuals([locate_shipped(source)])
    if len(individuals) > 1:
        raise InputError(f"{source} holds {len(individuals)} individuals. Pick one: {source}#0")
    return individuals[0]


def _measure(
    individual: "Individual", config: "Config | None", arguments: argparse.Namespace
) -> tuple[list["Entry"], list[int] | None, str]:
    """Return the outlines of its controllers, one after another, their ticks and a summary."""
    from tiltyard.contest._controllers.individual import Machine, Tree
    from tiltyard.contest._controllers.outline import outline

    drawn = [c for c in individual.controllers if isinstance(c, Tree | Machine)]
    if not drawn:
        raise InputError(f"{individual.name} has no nodes. Name a tree or a state machine.")
    if config is None:
        if arguments.opponents or arguments.env or arguments.seed is not None:
            raise InputError("matches need a game. Add --config, as in --config robostrike.")
        entries = [entry for controller in drawn for entry in outline(controller)]
        return entries, None, plural(len(entries), "node")

    from tiltyard.contest._node_use import count_ticks
    from tiltyard.contest._starters import gather_individuals

    opponents = gather_individuals(arguments.opponents, config) if arguments.opponents else []
    ticks, matches = count_ticks(config, individual, opponents, arguments.seeds)
    entries = [e for c in drawn for e in outline(c, config.targets, config.by_side)]
    counts = [count for controller in ticks for count in controller]
    played = f"{matches:,} {'match' if matches == 1 else 'matches'} of {config.game}"
    note = f"ticks in {played}; {counts.count(0):,} of {plural(len(entries), 'node')} never ran"
    return entries, counts, note
