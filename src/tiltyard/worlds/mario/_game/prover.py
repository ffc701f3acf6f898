"""Verdicts under the game's physics: a search finds wins, and a bound rules them out."""

import math
from collections.abc import Sequence

from tiltyard.core._errors import plural
from tiltyard.core._task import Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.bound import SNAP, farthest_column, reachable_cells, top_speed
from tiltyard.worlds.mario._game.endings import death
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._game.search import SearchConfig, search
from tiltyard.worlds.mario._game.ticks import GameState, start_game, step_limit

DEFAULT_BUDGET = 500_000
QUICK_NODES, QUICK_NODES_PER_COLUMN = 1_000, 8
MAX_NODES = 2_000_000  # of one search, which takes up to 1 kB for each

# Most levels fall to the quick search, which costs no more than the bound.
_QUICK = SearchConfig(
    hold=4, action_count=6, resolution=8.0, revisit_penalty=16.0, step_cost=2.0, sight=0.0
)
_THOROUGH = (  # each with its share of the budget that is left
    (SearchConfig(4, 6, 8.0, 64.0, 0.1, 100.0), 0.35),
    (SearchConfig(3, 10, 6.0, 64.0, 0.5, 160.0), 0.35),
    (SearchConfig(2, 10, 3.0, 64.0, 0.5, 0.0), 0.2),  # for exact jumps
    (SearchConfig(1, 6, 2.0, 8.0, 9.0, 0.0), 0.1),  # for a short clock
)


def prove(
    level: GameLevel, options: Options, budget: int | None = None, played: Sequence[int] = ()
) -> Verdict:
    """Return the verdict on the state after the `played` actions."""
    played = played[: step_limit(options)]
    start, limit = start_game(level, options), step_limit(options) - len(played)
    start.advance(played)
    if start.headers[0]["status"] == st.WIN:
        return _replayed(start, [], options, limit)
    if too_late := _why_over(start, limit) or _lack_of_time(start, limit, bool(len(played))):
        return Verdict(kind="impossible", reason=too_late)
    quick = QUICK_NODES + QUICK_NODES_PER_COLUMN * level.cells.shape[1]
    budget = budget or max(DEFAULT_BUDGET, 2 * quick)
    quick = min(quick, budget, MAX_NODES)
    if actions := search(start, _QUICK, quick, limit):
        return _replayed(start, actions, options, limit)
    if (farthest := farthest_column(reachable_cells(start))) < level.exit[0]:
        means = "at top speed, and with every bounce, hidden block and broken brick"
        reason = f"Mario gets no farther than column {farthest + 1}, even {means}"
        return Verdict(kind="impossible", reason=reason)
    for config, share in _THOROUGH:
        nodes = min(int(share * (budget - quick)), MAX_NODES)
        if nodes and (actions := search(start, config, nodes, limit)):
            return _replayed(start, actions, options, limit)
    reason = f"no win was found with a budget of {plural(budget, 'node')}, and none is ruled out"
    return Verdict(kind="unknown", reason=reason)


def _why_over(state: GameState, limit: int) -> str:
    header = state.headers[0]
    if header["status"] == st.LOSE:
        return f"the episode is over: {death(header)}"
    return (
        "the episode is over: out of time" if header["status"] == st.TIME_OUT or not limit else ""
    )


def _lack_of_time(state: GameState, limit: int, is_under_way: bool) -> str:
    header = state.headers[0]
    pixels = 16 * int(header["exit_x"]) - float(state.bodies[0]["x"]) - SNAP
    ticks, clock_ms = max(math.ceil(pixels / top_speed(header)), 1), int(header["clock_ms"])
    need = f"the exit is {plural(ticks, 'tick')} away even at top speed"
    if 0 < clock_ms <= ticks * st.TICK_MS:
        return f"{need}, and the clock allows {(clock_ms - 1) // st.TICK_MS:,}"
    allowed = "max_steps leaves" if is_under_way else "max_steps is"
    return f"{need}, and {allowed} {limit:,}" if ticks > limit else ""


def _replayed(state: GameState, actions: list[int], options: Options, limit: int) -> Verdict:
    state.advance(actions)
    end = state.headers[0]
    if end["status"] != st.WIN:
        raise AssertionError("the search's solution does not win when it is replayed")
    spare = {"seconds": int(end["clock_ms"]) / 1000} if options["seconds"] else {}
    spare |= {"steps": limit - len(actions)} if options["max_steps"] else {}
    reason = f"beatable under the game's physics: a search won in {plural(len(actions), 'tick')}"
    return Verdict(kind="solvable", reason=reason, solution=tuple(actions), spare=spare)
