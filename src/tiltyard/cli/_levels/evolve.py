"""`tiltyard levels evolve`."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.cli._console import console, plural, print_row, progress_display
from tiltyard.cli._options import (
    Commands,
    add_json_flag,
    add_seed_flag,
    add_workers_flag,
    at_least,
    workers_from,
)
from tiltyard.core._executor import Workers
from tiltyard.evolution._choices import (
    ALL_FITNESSES,
    ALL_SCHEMES,
    BATCH,
    ENCODINGS,
    EVALUATIONS,
    INITIAL,
    MUTATIONS,
    SCHEMES,
)

if TYPE_CHECKING:
    from tiltyard.evolution._archive import Progress
    from tiltyard.evolution._judge import Judge


def add_commands(commands: Commands) -> None:
    evolve = commands.add_parser(
        "evolve",
        help="fill an archive with varied levels",
        description="Evolve levels with MAP-Elites, and write the archive with its page. Repeat "
        "the command to resume it, or with more --evals to go on.",
    )
    evolve.add_argument("game", type=str.lower, choices=SCHEMES, help="whose levels to evolve")
    evolve.add_argument(
        "--encoding",
        type=str.lower,
        choices=ENCODINGS,
        default="hybrid",
        help="of genomes (hybrid)",
    )
    evolve.add_argument(
        "--scheme",
        type=str.lower,
        choices=ALL_SCHEMES,
        help="the archive's axes: the first two for mario, the others for zelda (sum-dsl, wwr)",
    )
    add_evolution_flags(evolve)
    add_seed_flag(evolve)
    add_json_flag(evolve, "a row for every 100 evaluations, and one at the end")
    evolve.set_defaults(handler=_evolve)


def add_evolution_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that a comparison shares. `shared_settings` reads them."""
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add(
        "--evals",
        type=at_least(1),
        default=EVALUATIONS,
        metavar="N",
        help=f"levels to evaluate, the first random ones included ({EVALUATIONS:,})",
    )
    add(
        "--fitness",
        type=str.lower,
        choices=ALL_FITNESSES,
        help="what is maximised (mario: path-length; zelda: room-ratio)",
    )
    add("--segments", type=at_least(1), metavar="N", help="the length of a Mario level (10)")
    add("--rooms", metavar="WxH", help="the grid of a Zelda dungeon (5x5)")
    add(
        "--bins", metavar="N[,N,N]", help="for all axes or for each (10; a count has one per value)"
    )
    add(
        "--mutation",
        type=str.lower,
        choices=MUTATIONS,
        default=MUTATIONS[0],
        help="of direct genes: gaussian is unbounded, polynomial stays within -1 and 1 (gaussian)",
    )
    add(
        "--corrected",
        action="store_true",
        help="use the statistics and activations that CPPN2GAN intended, not those it had",
    )
    add("--generator", type=Path, metavar="PATH", help="from `levels train` (the shipped one)")
    add(
        "--initial",
        type=at_least(1),
        default=INITIAL,
        metavar="N",
        help=f"random genomes ({INITIAL})",
    )
    add(
        "--batch",
        type=at_least(1),
        default=BATCH,
        metavar="N",
        help=f"offspring at a time ({BATCH})",
    )
    add_workers_flag(parser)


def shared_settings(arguments: argparse.Namespace, game: str) -> dict[str, Any]:
    names = ("fitness", "mutation", "bins", "corrected", "initial", "batch")
    size = arguments.segments if game == "mario" else arguments.rooms
    return {"game": game, "size": size} | {name: getattr(arguments, name) for name in names}


def _evolve(arguments: argparse.Namespace) -> int:
    from tiltyard.core._errors import InputError
    from tiltyard.evolution._generator import load_generator
    from tiltyard.evolution._judge import Judge
    from tiltyard.evolution._settings import Settings

    game = arguments.game
    own, other = ("segments", "rooms") if game == "mario" else ("rooms", "segments")
    if getattr(arguments, other) is not None:
        raise InputError(f"--{other} is not for {game}. Use --{own}.")
    chosen = {name: getattr(arguments, name) for name in ("encoding", "scheme", "seed")}
    settings = Settings(**shared_settings(arguments, game), **chosen)
    judge = Judge(settings, load_generator(game, arguments.generator))
    curve, page = evolve_with_progress(
        arguments.output,
        judge,
        arguments.evals,
        workers_from(arguments),
        arguments.command_line,
        on_point=(lambda point: print_row(point._asdict())) if arguments.json else None,
    )
    last, out = curve[-1], console(stderr=arguments.json)
    counts = f"{plural(last.filled, 'cell')} filled, {last.beatable:,} beatable"
    counts += f", {last.unknown:,} unknown" * bool(last.unknown)
    out.print(f"{plural(last.evaluations, 'evaluation')}: {counts}, QD score {last.qd_score:,.1f}.")
    out.print(f"Page: {page}")
    return 0


def evolve_with_progress(
    folder: Path,
    judge: "Judge",
    evaluations: int,
    workers: Workers,
    command: Sequence[str],
    *,
    on_point: Callable[["Progress"], None] | None = None,
    quiet: bool = False,
) -> tuple[list["Progress"], Path]:
    """Evolve, and write the page. `on_point` hears the whole curve, also when resuming."""
    from tiltyard.evolution._map_elites import open_evolution
    from tiltyard.report._archive_page import PAGE_NAME, write_archive_page
    from tiltyard.report._page import claim

    claim(folder / PAGE_NAME)  # before the work, not after it
    notes, tell = console(stderr=True, quiet=quiet), on_point or (lambda point: None)
    with progress_display(notes) as display:
        with open_evolution(folder, judge, evaluations, command) as evolution:
            if evolution.done:
                notes.print(f"Resuming after {plural(evolution.done, 'evaluation')}.")
            for point in evolution.store.curve():
                tell(point)
            bar = display.add_task("Evolving", total=evolution.total, completed=evolution.done)
            try:
                for point in evolution.advance(workers):
                    tell(point)
                    filled = plural(point.filled, "cell")
                    display.update(bar, completed=point.evaluations, description=filled)
            except KeyboardInterrupt:
                notes.print("Repeat the command to resume.")
                raise
            curve = evolution.store.curve()
        display.update(bar, description="Writing the page")
        return curve, write_archive_page(folder)
