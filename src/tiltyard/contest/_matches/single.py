"""Matches outside a tournament: that of `contest play`, and those that count a tree's ticks."""

import gc
import re
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers.individual import Compiled, Individual, Keyboard
from tiltyard.contest._controllers.outline import OutlineRow, outline
from tiltyard.contest._games.game import GameConfig, load_game
from tiltyard.contest._games.picture import FrameRecorder
from tiltyard.contest._matches.match import Match, MatchResult, MatchSpec, draw_match
from tiltyard.contest._matches.pool import play_match
from tiltyard.contest._starters import gather_individuals
from tiltyard.core._errors import InputError, plural
from tiltyard.core._identity import derive_seed
from tiltyard.core._imports import require_extra
from tiltyard.core._picture import INK, check_target, render, save_gif

_ACTIONS = {
    "moveForwardDirection": "drive",
    "moveSideDirection": "step sideways",
    "rotateDirection": "turn",
    "rotateTurretDirection": "aim",
    "shootMissile": "fire",
}
_MAX_STEM = 120  # bytes, well within what file systems allow
_ARROWS = {"up": "W", "down": "S", "left": "A", "right": "D"}


def play_and_draw(
    given: Sequence[str], config: GameConfig, seed: int | None, output: Path | None, size: int
) -> list[dict[str, Any]]:
    """Play one match and write its GIF. Return the rows of `contest play --json`."""
    teams, environment = _teams(given, config), config.environments[0]
    spec = MatchSpec(environment, teams, config.initial_seed if seed is None else seed)
    caption = " v ".join(" + ".join(member.name for member in team) for team in teams)
    stem = re.sub(r"\W+", "-", f"{config.game} {caption}").encode()[:_MAX_STEM]
    output = output or Path(f"{stem.decode(errors='ignore').strip('-')}.gif")
    check_target(output, (".gif",))
    if spec.has(Keyboard):
        result = _play_live(config, spec, caption, size)
    else:
        result = play_match(config, spec, record=True)
    drawing = draw_match(config, environment, spec.seed, result.actions)
    save_gif(drawing, output, size=size, caption=caption, unit="decision")
    shared = {"environment": environment, "seed": spec.seed, "steps": result.steps}
    return [
        {"individual": member.name, "seat": seat, "fitness": score.value}
        | {"terms": dict(score.terms), "error": score.error, **shared, "path": str(output)}
        for seat, team in enumerate(teams)
        for member, score in zip(team, result.scores[seat], strict=True)
    ]


def _teams(given: Sequence[str], config: GameConfig) -> tuple[tuple[Individual, ...], ...]:
    individuals, environment = gather_individuals(given, config), config.environments[0]
    count, size, _ = config.lineup(environment)
    if given and len(individuals) not in (1, seats := count * size):
        fix = f"Give {seats}, or one to fill every seat." if seats > 1 else "Give one."
        raise InputError(
            f"a match of {config.game} {environment} takes {plural(seats, 'individual')}, "
            f"not {len(individuals):,}. {fix} FILE#0 picks the first of a file."
        )
    queue = cycle(individuals)
    return tuple(tuple(islice(queue, size)) for _ in range(count))


def _play_live(config: GameConfig, spec: MatchSpec, caption: str, size: int) -> MatchResult:
    """Start at the first key, and play until the match is over or the player quits."""
    require_extra("play")
    from tiltyard.report._play import Window

    bindings, held = load_game(config.game).keys, set[str]()
    teams = tuple(
        tuple(member.with_keys(bindings, lambda: held) for member in team) for team in spec.teams
    )
    spec = spec._replace(teams=teams)
    Match(config, spec).advance()  # so that compiling does not freeze the game at its first key
    match, is_started = Match(config, spec, record=True), False
    controls = _controls(config)
    with Window() as window:
        gc.freeze()  # or each full collection walks all of Numba, and costs several frames
        while not match.is_over:
            clock = f"step {match.game.steps} of {config.steps}" if is_started else "Press a key."
            lines = [(text, INK) for text in (caption, clock, controls)]
            window.show(render(FrameRecorder(match.game).drawing(), size=size), lines)
            keys = window.next_frame(1 / config.decision_s)
            if "quit" in keys.pressed:
                break
            if is_started := is_started or bool(keys.pressed):
                held = keys.held
                match.advance()
    return match.result()


def _controls(config: GameConfig) -> str:
    by_slot: dict[str, list[str]] = {}
    for key, (slot, _) in load_game(config.game).keys.items():
        by_slot.setdefault(slot, []).append(_ARROWS.get(key, key.capitalize()))
    actions = (f"{'/'.join(keys)}: {_ACTIONS.get(slot, slot)}" for slot, keys in by_slot.items())
    return "     ".join([*actions, "Esc: stop"])


def outline_individual(
    source: str, config: GameConfig | None, opponents: Sequence[str], seed: int | None, seeds: int
) -> tuple[str, list[OutlineRow], str]:
    """Return an individual's name, the outlines of its controllers, and a summary.

    With a configuration it plays first, and the rows have the ticks of its nodes.
    """
    individual, *others = gather_individuals([source], config)
    if others:
        raise InputError(f"{source} holds {1 + len(others)} individuals. Pick one: {source}#0")
    compiled = [c for c in individual.controllers if isinstance(c, Compiled)]
    if not compiled:
        raise InputError(f"{individual.name} has no nodes. Name a tree or a state machine.")
    options = config.compile_options if config else None
    rows = [row for controller in compiled for row in outline(controller, options)]
    nodes = plural(len(rows), "node")
    if config is None:
        return individual.name, rows, nodes
    first = config.initial_seed if seed is None else seed
    starts = [first, *(derive_seed(first, index) % 2**31 for index in range(1, seeds))]
    rivals = gather_individuals(opponents, config) if opponents else []
    matches = list(_count_ticks(config, individual, rivals, starts))
    ticks = list(map(sum, zip(*matches, strict=True)))
    rows = [row._replace(ticks=count) for row, count in zip(rows, ticks, strict=True)]
    played = f"{len(matches):,} {'match' if len(matches) == 1 else 'matches'} of {config.game}"
    return individual.name, rows, f"ticks in {played}; {ticks.count(0):,} of {nodes} never ran"


def _count_ticks(
    config: GameConfig,
    individual: Individual,
    opponents: Sequence[Individual],
    seeds: Sequence[int],
) -> Iterator[list[int]]:
    """Yield the ticks of each match, in which it fills the first team and meets one opponent."""
    rivals = opponents if opponents and config.teams_per_match > 1 else [individual]
    for environment, rival, seed in product(config.environments, rivals, seeds):
        sides = [individual] + [rival] * (config.teams_per_match - 1)
        teams = tuple((side,) * config.team_size for side in sides)
        scores = play_match(config, MatchSpec(environment, teams, seed)).scores
        for side, team in zip(sides, scores, strict=True):
            for error in filter(None, (score.error for score in team)):
                raise InputError(f"{side.name} forfeited with {error}")
        yield [count for controller in scores[0][0].node_counts for count in controller]
