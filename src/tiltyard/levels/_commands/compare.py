"""`tiltyard levels compare`."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.core._errors import InputError, plural, suggest
from tiltyard.core._files import FOLDER, check_output
from tiltyard.levels._choices import ALL_SCHEMES, ENCODINGS, FITNESSES, SCHEMES
from tiltyard.levels._commands.evolve import add_evolution_flags, shared_settings
from tiltyard.runtime._progress import console, progress_display, resumable
from tiltyard.terminal._console import print_row, print_table
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_seed_flag,
    add_seeds_flag,
    workers_from,
)

if TYPE_CHECKING:
    from tiltyard.levels._contrast import Contrast
    from tiltyard.levels._judge import Judge

SEEDS, MAX_SEEDS = 5, 1000

_GAME_OF = {scheme: game for game, schemes in SCHEMES.items() for scheme in schemes}


def add_commands(commands: Commands) -> None:
    compare = commands.add_parser(
        "compare",
        help="compare encodings over schemes and seeds",
        description="Evolve an archive for each scheme, encoding and seed, and compare the "
        "encodings. Repeat the command to resume it, or with more --seeds or --evals to go on.",
    )
    for flag, choices in (("--scheme", ALL_SCHEMES), ("--encoding", ENCODINGS)):
        compare.add_argument(
            flag,
            f"{flag}s",
            type=partial(_some_of, choices),
            nargs="+",
            action="extend",
            metavar=flag[2:].upper(),
            help=f"some of {', '.join(choices)} (all)",
        )
    add_seeds_flag(compare, SEEDS, "evolutions of each kind, with seeds counted up from --seed")
    add_evolution_flags(compare)
    add_seed_flag(compare)
    add_json_flag(compare, "a row for each scheme and encoding")
    compare.set_defaults(handler=_compare)


def _some_of(choices: tuple[str, ...], text: str) -> list[str]:
    words = text.lower().replace(",", " ").split()
    for word in words:
        if word not in choices:
            raise argparse.ArgumentTypeError(f"invalid choice {word!r}. {suggest(word, choices)}")
    return words


def _chosen(choices: tuple[str, ...], given: list[list[str]] | None) -> list[str]:
    return [word for word in choices if not given or any(word in words for words in given)]


def _compare(arguments: argparse.Namespace) -> int:
    from tiltyard.levels._comparison_page import PAGE_NAME, write_comparison_page
    from tiltyard.levels._contrast import read_contrasts
    from tiltyard.report._page import claim

    check_output(arguments.output, FOLDER)
    claim(arguments.output / PAGE_NAME)  # before the work, not after it
    _evolve_all(arguments)
    contrasts = read_contrasts(arguments.output)
    if arguments.json:
        for contrast in contrasts:
            for encoding in contrast.outcomes:
                print_row(_row(contrast, encoding, arguments.output))
    else:
        _print_summary(contrasts, arguments.seeds)
    page = write_comparison_page(arguments.output, contrasts=contrasts)
    console(stderr=arguments.json).print(f"Page: {page}")
    return 0


def _evolve_all(arguments: argparse.Namespace) -> None:
    from tiltyard.levels._comparison import open_comparison

    judges, notes = _judges(arguments), console(stderr=True)
    opening = open_comparison(arguments.output, judges, arguments.evals, arguments.command_line)
    with opening as comparison, progress_display(notes) as display:
        done = len(judges) - len(comparison.waiting)
        if done:
            notes.print(f"{done:,} of {plural(len(judges), 'evolution')} done already.")
        bar = display.add_task("Evolutions", total=len(judges), completed=done)
        with resumable(notes):
            for trial, last in comparison.advance(workers_from(arguments)):
                notes.print(f"{trial.name}: {plural(last.filled, 'cell')} filled.")
                display.advance(bar)


def _judges(arguments: argparse.Namespace) -> list["Judge"]:
    """Return one for each evolution, seed by seed, so that a comparison cut short is balanced."""
    from tiltyard.core._options import whole
    from tiltyard.levels._generator import load_generator
    from tiltyard.levels._judge import Judge
    from tiltyard.levels._settings import Settings

    schemes = _chosen(ALL_SCHEMES, arguments.scheme)
    encodings = _chosen(ENCODINGS, arguments.encoding)
    games = list(dict.fromkeys(_GAME_OF[scheme] for scheme in schemes))
    for game, flag in (("mario", "segments"), ("zelda", "rooms")):
        if getattr(arguments, flag) is not None and game not in games:
            raise InputError(f"--{flag} is for {game}, and none of its schemes is compared.")
    sizes = {"mario": arguments.segments, "zelda": arguments.rooms}
    common = shared_settings(arguments, sorted(arguments.output.glob("*-*-*")))
    shared: dict[str, dict[str, Any]] = {
        game: common | {"game": game, "size": sizes[game]} for game in games
    }
    for game in games:
        if len(games) > 1 and arguments.fitness not in FITNESSES[game]:
            shared[game]["fitness"] = None  # it was meant for the other game
    generators = {game: load_generator(game, _weights(arguments.generator, game)) for game in games}
    seeds = range(arguments.seed, arguments.seed + whole("seeds", arguments.seeds, 1, MAX_SEEDS))
    return [
        Judge(
            Settings(**shared[_GAME_OF[scheme]], scheme=scheme, encoding=encoding, seed=seed),
            generators[_GAME_OF[scheme]],
        )
        for seed in seeds
        for scheme in schemes
        for encoding in encodings
    ]


def _weights(given: Path | None, game: str) -> Path | None:
    """For both games at once, `--generator` names a folder that holds `mario` and `zelda`."""
    return given / game if given and (given / game).is_dir() else given


def _row(contrast: "Contrast", encoding: str, folder: Path) -> dict[str, Any]:
    from tiltyard.levels._contrast import FIGURES

    outcomes = contrast.outcomes[encoding]
    means: dict[str, Any] = {}
    for figure in FIGURES:
        mean = contrast.final(encoding, figure)
        means |= {figure: mean.value, f"{figure}_interval": mean.interval}
    return {
        "game": _GAME_OF[contrast.scheme],
        "scheme": contrast.scheme,
        "encoding": encoding,
        "evaluations": contrast.about["evaluations"],
        "seeds": len(outcomes),
        **means,
        "reached": len(contrast.reached(encoding)),
        "reached_alone": len(contrast.alone(encoding)),
        "beatable_alone": len(contrast.alone(encoding, beatable=True)),
        "cells_alone": sorted(contrast.alone(encoding)),
        "evolutions": [
            {"seed": o.trial.seed, "path": str(o.trial.folder_in(folder))} | o.curve[-1]._asdict()
            for o in outcomes
        ],
    }


def _print_summary(contrasts: Sequence["Contrast"], seeds: int) -> None:
    from tiltyard.levels._contrast import FIGURES

    rows = [
        (
            contrast.scheme if number == 0 else "",
            encoding,
            *(str(contrast.final(encoding, figure)) for figure in FIGURES),
            f"{len(contrast.alone(encoding)):,}",
        )
        for contrast in contrasts
        for number, encoding in enumerate(contrast.outcomes)
    ]
    means = f"Means of {seeds} seeds, with 95% intervals." if seeds > 1 else "One seed."
    print_table(
        ("scheme", "encoding", "filled", "beatable", "QD score", "alone"),
        rows,
        text_columns=2,
        caption=f"{means} Alone: cells that no other encoding reached with any seed.",
    )
