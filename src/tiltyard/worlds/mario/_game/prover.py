"""Verdicts under the game's physics: a search finds wins, and a bound rules them out."""

import math

from tiltyard.core._errors import plural
from tiltyard.core._task import Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.bound import SNAP, farthest_column, reachable_cells
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._game.moves import TOP_SPEED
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


def prove(level: GameLevel, options: Options, budget: int | None = None) -> Verdict:
    columns, limit = level.cells.shape[1], step_limit(options)
    quick = QUICK_NODES + QUICK_NODES_PER_COLUMN * columns
    budget = budget or max(DEFAULT_BUDGET, 2 * quick)
    quick, start = min(quick, budget, MAX_NODES), start_game(level, options)
    if too_late := _lack_of_time(level, start, limit):
        return Verdict(kind="impossible", reason=too_late)
    if actions := search(start, _QUICK, quick, limit):
        return _replayed(start, actions, options)
    reached = reachable_cells(level, starts_tall=options["mode"] != "small")
    if (farthest := farthest_column(reached)) < level.exit[0]:
        means = "at top speed, and with every bounce, hidden block and broken brick"
        reason = f"Mario gets no farther than column {farthest + 1}, even {means}"
        return Verdict(kind="impossible", reason=reason)
    for config, share in _THOROUGH:
        nodes = min(int(share * (budget - quick)), MAX_NODES)
        if nodes and (actions := search(start, config, nodes, limit)):
            return _replayed(start, actions, options)
    reason = f"no win was found with a budget of {plural(budget, 'node')}, and none is ruled out"
    return Verdict(kind="unknown", reason=reason)


def _lack_of_time(level: GameLevel, start: GameState, limit: int) -> str:
    ticks = math.ceil((16 * level.exit[0] - float(start.bodies[0]["x"]) - SNAP) / TOP_SPEED)
    clock_ms = int(start.headers[0]["clock_ms"])
    need = f"the exit is {ticks:,} ticks away even at top speed"
    if 0 < clock_ms <= ticks * st.TICK_MS:
        return f"{need}, and the clock allows {(clock_ms - 1) // st.TICK_MS:,}"
    return f"{need}, and max_steps is {limit:,}" if ticks > limit else ""


def _replayed(start: GameState, actions: list[int], options: Options) -> Verdict:
    end = start.play(actions).headers[-1]
    if end["status"] != st.WIN:
        raise AssertionError("the search's solution does not win when it is replayed")
    spare = {"seconds": int(end["clock_ms"]) / 1000} if options["seconds"] else {}
    spare |= {"steps": options["max_steps"] - len(actions)} if options["max_steps"] else {}
    reason = f"beatable under the game's physics: a search won in {plural(len(actions), 'tick')}"
    return Verdict(kind="solvable", reason=reason, solution=tuple(actions), spare=spare)
