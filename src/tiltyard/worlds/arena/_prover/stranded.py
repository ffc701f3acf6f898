"""Which goals the navigator sees a way to. It takes milliseconds, and proves nothing."""

from tiltyard.worlds.arena._batch import Batch, Snapshot
from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.rewards import has_other_rewards
from tiltyard.worlds.arena._prover.search import SearchConfig
from tiltyard.worlds.arena._prover.searcher import Searcher
from tiltyard.worlds.arena._rules.constants import FULL_HEALTH, RUNNING

_BY_TICK = {"decisionPeriod": 1, "hardTimeLimit": False}


def goals_in_reach(batch: Batch) -> dict[int, float]:
    """Return the value of each good goal that slot 0's agent has a way to, by body."""
    can_leap = "leaping" not in batch.links[0].without
    planner = Searcher(batch).planner(SearchConfig(nodes=0, can_leap=can_leap))
    ways = zip(planner.targets, planner.from_agent, strict=True)
    return {goal.body: goal.value for goal, way in ways if goal.value > 0 and way < NO_WAY}


def is_stranded(end: Snapshot) -> bool:
    """Tell whether an agent that ran out of time had lost its way to goals that a pass needs."""
    batch = Batch.resuming(end, _BY_TICK)
    sim = batch.slot_tables()
    rules, status = sim.rules[0], sim.status[0]
    if has_other_rewards(sim) or rules["body_count"] > rules["ball_end"]:
        return False  # a button or a block might yet help
    earned = status["reward"] + status["paid_ticks"] * rules["tick_cost"]
    status["outcome"], status["health"] = RUNNING, FULL_HEALTH
    in_reach = goals_in_reach(batch)
    if in_reach and earned + sum(in_reach.values()) >= rules["pass_mark"]:
        return False
    batch.start(0, end.link)
    was_in_reach = goals_in_reach(batch).keys() - in_reach.keys()
    return any(end.state.bodies[0, body]["is_present"] for body in was_in_reach)
