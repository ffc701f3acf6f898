"""Play without a whole plan, for arenas whose rewards come from devices or very many goals."""

from dataclasses import replace

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.attempts import Manner, Searcher
from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.routes import TICKS_PER_UNIT
from tiltyard.worlds.arena._prover.search import ARRIVED, GAVE_UP
from tiltyard.worlds.arena._prover.targets import trigger_targets
from tiltyard.worlds.arena._rules.constants import RUNNING

PLANNING_EFFORT = 1000  # what a fresh survey costs, in nodes
PATIENCE = 8  # searches' worth of effort without any gain
FEW_TARGETS = 12  # planning routes through more at every stop would take too long


def forage(batch: Batch, manner: Manner, budget: int) -> tuple[list[int], int]:
    """Take the nearest food or else set off a trigger, and look again, until a route passes.

    Return the actions and the effort. The batch is left as it was found.
    """
    start = batch.snapshot()
    actions: list[int] = []
    effort, failed = 0, set()
    best_reward, patience = batch.status()["reward"], PATIENCE * manner.nodes
    while effort < min(patience, budget) and batch.status()["outcome"] == RUNNING:
        searcher = Searcher(batch)
        outlook = searcher.outlook(manner)
        effort += PLANNING_EFFORT * (searcher.node_cost + len(outlook.targets) // FEW_TARGETS)
        can_plan = actions and len(outlook.targets) <= FEW_TARGETS
        if can_plan and outlook.routes and not outlook.routes[0].doubts:
            outcome = searcher.follow_route(replace(manner, route=0))
            effort += outcome.effort
            if outcome.result != GAVE_UP:
                actions += outcome.actions
                break
        tick = int(batch.status()["tick"])
        food = {
            index: max(target.due - tick, TICKS_PER_UNIT * outlook.from_agent[index])
            for index, target in enumerate(outlook.targets)
            if not target.ends_episode and outlook.from_agent[index] < NO_WAY
        }
        triggers = [t for t in trigger_targets(batch.slot_tables()) if t.latch not in failed]
        if food:
            target = outlook.targets[min(food, key=food.__getitem__)]
        elif triggers:
            # The least used; each manner breaks ties from a different one.
            turn = manner.route % len(triggers)
            target = min(triggers[turn:] + triggers[:turn], key=lambda target: target.count)
        else:
            break
        outcome = searcher.visit(target, manner)
        effort += outcome.effort
        if outcome.result == GAVE_UP:
            if food:
                break
            failed.add(target.latch)
            continue
        actions += outcome.actions
        if outcome.result != ARRIVED:
            break
        batch.roll_out(outcome.actions)
        if batch.status()["reward"] > best_reward:
            best_reward, patience = batch.status()["reward"], effort + PATIENCE * manner.nodes
    batch.restore(start)
    return actions, effort
