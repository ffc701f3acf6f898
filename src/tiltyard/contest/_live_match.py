"""A match in a window, in real time, with a person at the keys."""

import gc

from tiltyard.contest._games.config import Config
from tiltyard.contest._games.picture import Film
from tiltyard.contest._games.registry import load_game
from tiltyard.contest._match import Fixture, Match, MatchResult
from tiltyard.core._picture import INK, render
from tiltyard.report._window import Window

_ACTIONS = {
    "moveForwardDirection": "drive",
    "moveSideDirection": "step sideways",
    "rotateDirection": "turn",
    "rotateTurretDirection": "aim",
    "shootMissile": "fire",
}
_ARROWS = {"up": "W", "down": "S", "left": "A", "right": "D"}


def play_live(config: Config, fixture: Fixture, caption: str, size: int) -> MatchResult:
    """Start at the first key, and play until the match is over or the player quits."""
    bindings, held = load_game(config.game).keys, set[str]()
    teams = tuple(
        tuple(member.with_keys(bindings, lambda: held) for member in team) for team in fixture.teams
    )
    fixture = fixture._replace(teams=teams)
    Match(config, fixture).advance()  # so that compiling does not freeze the game at its first key
    match, is_started = Match(config, fixture, record=True), False
    controls = _controls(config)
    with Window() as window:
        gc.freeze()  # or each full collection walks all of Numba, and costs several frames
        while not match.is_over:
            clock = f"step {match.game.steps} of {config.steps}" if is_started else "Press a key."
            lines = [(text, INK) for text in (caption, clock, controls)]
            window.show(render(Film(match.game).drawing(), size=size), lines)
            keys = window.next_frame(1 / config.decision_s)
            if "quit" in keys.pressed:
                break
            if is_started := is_started or bool(keys.pressed):
                held = keys.held
                match.advance()
    return match.result()


def _controls(config: Config) -> str:
    by_slot: dict[str, list[str]] = {}
    for key, (slot, _) in load_game(config.game).keys.items():
        by_slot.setdefault(slot, []).append(_ARROWS.get(key, key.capitalize()))
    actions = (f"{'/'.join(keys)}: {_ACTIONS.get(slot, slot)}" for slot, keys in by_slot.items())
    return "     ".join([*actions, "Esc: stop"])
