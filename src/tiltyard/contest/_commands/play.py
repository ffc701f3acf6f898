"""`tiltyard contest play`."""

import argparse
import re
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.contest._commands.flags import add_config_flags, config_from
from tiltyard.contest._commands.tournament import add_individuals_argument
from tiltyard.core._errors import InputError, plural
from tiltyard.core._imports import require_extra
from tiltyard.runtime._progress import console
from tiltyard.terminal._console import print_row, print_table
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_output_flag,
    add_seed_flag,
    add_size_flag,
)

if TYPE_CHECKING:
    from tiltyard.contest._controllers.individual import Individual
    from tiltyard.contest._games.config import Config
    from tiltyard.contest._match import Fixture, MatchResult

SIZE = 480

_MAX_STEM = 120  # bytes, well within what file systems allow


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "play",
        help="play one match, and write it as a GIF",
        description="Play one match, print its fitness terms and write an animation. Individuals "
        "fill the seats in order, and one alone plays itself. Name `keyboard` to take a seat.",
    )
    add_individuals_argument(parser)
    add_config_flags(parser)
    add_seed_flag(parser, otherwise="InitialSeed")
    add_output_flag(parser, "FILE.gif", "where to write (GAME-NAMES.gif)")
    add_size_flag(parser, f"of the picture ({SIZE})")
    add_json_flag(parser, "a row for each individual, in seat order")
    parser.set_defaults(handler=_play)


def _play(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._controllers.individual import Keyboard
    from tiltyard.contest._match import Fixture, draw_match, play_match
    from tiltyard.core._picture import check_target, save_gif

    config, size = config_from(arguments), arguments.size or SIZE
    seed = config.initial_seed if arguments.seed is None else arguments.seed
    teams = _teams(arguments.individuals, config)
    fixture = Fixture(config.environments[0], teams, seed)
    caption = " v ".join(" + ".join(member.name for member in team) for team in teams)
    output = arguments.output or _file_name(f"{config.game} {caption}")
    check_target(output, (".gif",))
    controllers = (each for team in teams for member in team for each in member.controllers)
    if any(isinstance(controller, Keyboard) for controller in controllers):
        require_extra("play")
        from tiltyard.contest._live_match import play_live

        result = play_live(config, fixture, caption, size)
    else:
        result = play_match(config, fixture, record=True)
    if arguments.json:
        _print_rows(fixture, result, output)
    else:
        _print_terms(fixture, result)
    drawing = draw_match(config, fixture.environment, seed, result.actions)
    save_gif(drawing, output, size=size, caption=caption, unit="decision")
    console(stderr=arguments.json).print(f"Animation: {output}")
    return 0


def _teams(given: Sequence[str], config: "Config") -> tuple[tuple["Individual", ...], ...]:
    from tiltyard.contest._starters import gather_individuals

    individuals, environment = gather_individuals(given, config), config.environments[0]
    count, size, _ = config.lineup(environment)
    if given and len(individuals) not in (1, count * size):
        fix = (
            f"Give {count * size}, or one to fill every seat." if count * size > 1 else "Give one."
        )
        raise InputError(
            f"a match of {config.game} {environment} takes {plural(count * size, 'individual')}, "
            f"not {len(individuals):,}. {fix} FILE#0 picks the first of a file."
        )
    queue = cycle(individuals)
    return tuple(tuple(islice(queue, size)) for _ in range(count))


def _file_name(title: str) -> Path:
    stem = re.sub(r"\W+", "-", title).encode()[:_MAX_STEM].decode(errors="ignore")
    return Path(f"{stem.strip('-')}.gif")


def _print_rows(fixture: "Fixture", result: "MatchResult", output: Path) -> None:
    shared = {"environment": fixture.environment, "seed": fixture.seed, "steps": result.steps}
    for seat, team in enumerate(fixture.teams):
        for member, score in zip(team, result.scores[seat], strict=True):
            own = {"fitness": score.value, "terms": dict(score.terms), "error": score.error}
            print_row(
                {"individual": member.name, "seat": seat, **own, **shared, "path": str(output)}
            )


def _print_terms(fixture: "Fixture", result: "MatchResult") -> None:
    from tiltyard.contest._rules import DRAW_TOLERANCE

    names = [member.name for team in fixture.teams for member in team]
    scores = [score for team in result.scores for score in team]
    terms = dict.fromkeys(term for score in scores for term in score.terms)
    rows = [[term, *(f"{score.terms.get(term, 0):z.2f}" for score in scores)] for term in terms]
    rows.append(["Fitness", *(f"{score.value:z.2f}" for score in scores)])
    print_table(["Term", *names], rows)
    totals = [sum(score.value for score in team) for team in result.scores]
    best = [seat for seat, total in enumerate(totals) if total - min(totals) <= DRAW_TOLERANCE]
    winners = " + ".join(member.name for member in fixture.teams[best[0]])
    outcome = f"{winners} won in seat {best[0]}" if len(best) == 1 else "A draw"
    lead = f"{outcome}, after" if len(totals) > 1 else "It took"
    console().print(f"{lead} {plural(result.steps, 'step')}. Lower fitness is better.")
    for name, score in zip(names, scores, strict=True):
        if score.error:
            console(stderr=True).print(f"{name} forfeited: {score.error}", style="yellow")
