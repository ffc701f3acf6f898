"""`tiltyard levels evolve`."""

import argparse
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._errors import InputError, plural
from tiltyard.core._files import FOLDER, check_output
from tiltyard.levels._choices import (
    ALL_FITNESSES,
    ALL_SCHEMES,
    BATCH,
    ENCODINGS,
    EPISODES,
    EVALUATIONS,
    INITIAL,
    MUTATIONS,
    SCHEMES,
)
from tiltyard.runtime._executor import Workers
from tiltyard.runtime._progress import console, progress_display, resumable
from tiltyard.terminal._console import print_row
from tiltyard.terminal._flags import (
    Commands,
    add_env_flag,
    add_episodes_flag,
    add_json_flag,
    add_output_flag,
    add_seed_flag,
    add_timeout_flag,
    add_workers_flag,
    at_least,
    workers_from,
)

if TYPE_CHECKING:
    from tiltyard.levels._archive import Progress
    from tiltyard.levels._judge import Judge

SUITE_NAME = "suite"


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
        help="how a genome describes a level (hybrid)",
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
    _add_opponent_flags(evolve)
    evolve.set_defaults(handler=_evolve)


def _add_opponent_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        metavar="[NAME=]AGENT",
        help=f"find beatable levels that this agent loses, and write them to DIR/{SUITE_NAME}; "
        "any agent that `run` takes",
    )
    add_episodes_flag(
        parser, f"episodes on each level, all of which the agent must lose ({EPISODES})"
    )
    add_timeout_flag(parser)
    add_env_flag(parser)


def add_evolution_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that a comparison shares. `shared_settings` reads them."""
    add = parser.add_argument
    add_output_flag(parser, "DIR", "the folder to write", required=True)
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
        "--bins",
        metavar="N[,N,N]",
        help="bins for all axes or for each (10; a count has one per value)",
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
        action=argparse.BooleanOptionalAction,
        help="use the statistics and activations that CPPN2GAN intended; --no-corrected "
        "reproduces its papers (corrected, but a folder keeps its own setting)",
    )
    add(
        "--generator",
        type=Path,
        metavar="PATH",
        help="a generator from `levels train` (the shipped one)",
    )
    add(
        "--initial",
        type=at_least(1),
        default=INITIAL,
        metavar="N",
        help=f"random genomes to start from ({INITIAL})",
    )
    add(
        "--batch",
        type=at_least(1),
        default=BATCH,
        metavar="N",
        help=f"offspring at a time ({BATCH})",
    )
    add_workers_flag(parser)


def shared_settings(arguments: argparse.Namespace, archives: Iterable[Path]) -> dict[str, Any]:
    """`archives` are the folders that the command would resume."""
    from tiltyard.levels._store import choose_corrected

    names = ("fitness", "mutation", "bins", "initial", "batch")
    corrected = choose_corrected(arguments.corrected, archives)
    return {name: getattr(arguments, name) for name in names} | {"corrected": corrected}


def size_for(game: str, segments: Any, rooms: Any) -> Any:
    """Return the size that was given for this game, and refuse the other game's."""
    name = str(game).strip().lower()
    if name == "mario" and rooms is not None:
        raise InputError("--rooms is not for mario. Use --segments.")
    if name == "zelda" and segments is not None:
        raise InputError("--segments is not for zelda. Use --rooms.")
    return rooms if segments is None else segments


def _evolve(arguments: argparse.Namespace) -> int:
    from tiltyard.levels._generator import load_generator
    from tiltyard.levels._judge import Judge
    from tiltyard.levels._settings import Settings

    game = arguments.game
    size = size_for(game, arguments.segments, arguments.rooms)
    check_output(arguments.output, FOLDER)
    if arguments.against is not None and arguments.fitness is not None:
        raise InputError("with --against, the agent's losses are the fitness. Leave --fitness out.")
    chosen = {name: getattr(arguments, name) for name in ("encoding", "scheme", "seed")}
    shared = shared_settings(arguments, [arguments.output])
    settings = Settings(**shared, **chosen, game=game, size=size)
    judge = Judge(settings, load_generator(game, arguments.generator))
    judge = with_opponent(
        judge, arguments.against, dict(arguments.env), arguments.episodes, arguments.timeout
    )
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
    done = plural(last.evaluations, "evaluation")
    if judge.opponent is None:
        out.print(f"{done}: {counts}, QD score {last.qd_score:,.1f}.")
    elif last.lost:
        lost = f"{plural(last.lost, 'beatable level')} that {judge.opponent.name} loses"
        out.print(f"{done}: {lost}, each in {plural(judge.opponent.episodes, 'episode')}.")
        out.print(f"Suite: {arguments.output / SUITE_NAME}")
    else:
        out.print(f"{done}: found no beatable level that {judge.opponent.name} loses.")
        out.print("No suite was written. Go on with more --evals, or try another --scheme.")
    out.print(f"Page: {page}")
    return 0


def with_opponent(
    judge: "Judge",
    agent: Any,
    env: Mapping[str, Any],
    episodes: int | None,
    timeout_s: float | None,
) -> "Judge":
    """Return a judge that plays this agent, if one is given."""
    if agent is None:
        if env or episodes is not None or timeout_s is not None:
            raise InputError("--env, --episodes and --timeout are for an agent. Add --against.")
        return judge
    from tiltyard.levels._agent_opponent import AgentOpponent

    episodes = EPISODES if episodes is None else episodes
    timeout_s = DEFAULT_TIMEOUT_S if timeout_s is None else timeout_s
    opponent = AgentOpponent(agent, judge.sample(), env=env, episodes=episodes, timeout_s=timeout_s)
    return replace(judge, opponent=opponent)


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
    """Evolve, and write the page and the suite of levels that an opponent loses.

    `on_point` hears the whole curve, also when resuming.
    """
    from tiltyard.levels._archive_page import PAGE_NAME, write_archive_page
    from tiltyard.levels._export import export_archive, withdraw_export
    from tiltyard.levels._map_elites import open_evolution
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
            with resumable(notes):
                for point in evolution.advance(workers):
                    tell(point)
                    found = (
                        f"{point.lost:,} lost" if judge.opponent else plural(point.filled, "cell")
                    )
                    display.update(bar, completed=point.evaluations, description=found)
            curve, (errors, first, _) = evolution.store.curve(), evolution.store.errors()
            never_acted = evolution.store.about().get("has_acted") is False
        display.update(bar, description="Writing the page")
        page = write_archive_page(folder)
        if curve[-1].lost and not never_acted:
            export_archive(folder, folder / SUITE_NAME)
        elif judge.opponent:
            withdraw_export(folder / SUITE_NAME)
        if never_acted:
            cause = "the agent gave no valid action in any episode, so no suite was written."
            raise InputError(f"{cause} Mend it, and name another folder. The first error: {first}")
        if errors:
            cause = "The agent had an error on %s. Each such episode counts as lost. The first: %s"
            logging.getLogger("tiltyard").warning(cause, plural(errors, "level"), first)
        return curve, page
