"""Verdicts on household tasks, and what their authors may have missed."""

from tiltyard.core._errors import Problem
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.household._bounds import refute
from tiltyard.worlds.household._planner import DEFAULT_BUDGET, find_plan
from tiltyard.worlds.household._sim import encode_plan
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._verbs import Act

_IDLE = Act("WAKEUP")  # changes nothing, whether it succeeds or not
FEATURE_BUDGET = 10_000


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    simulation, goal = _start(task, options["dialect"]), task.content.goal
    max_steps = options["max_steps"] or task.content.max_steps
    if refutation := refute(simulation, goal):
        return Verdict(kind="impossible", reason=refutation[0])
    plan = find_plan(simulation, goal, budget)
    if plan is None:
        tried = f"{budget or DEFAULT_BUDGET:,} tried steps"
        return Verdict(kind="unknown", reason=f"no plan was found within the budget of {tried}")
    plan = plan or [_IDLE]
    is_text = options["actions"] == "text"
    solution = [*map(simulation.spell, plan)] if is_text else encode_plan(task, options, plan)
    if len(solution) > max_steps:
        reason = f"the plan found has {len(solution)} steps, and max_steps is {max_steps}"
        return Verdict(kind="unknown", reason=reason)
    return Verdict(
        kind="solvable",
        reason=f"a plan reaches the goal under {simulation.dialect}",
        solution=tuple(solution),
        spare={"steps": max_steps - len(solution)},
    )


def lint(task: Task, options: Options) -> list[Problem]:
    simulation, goal = _start(task, options["dialect"]), task.content.goal
    nodes, messages = simulation.start.nodes, []
    if goal.conditions and goal.is_met(simulation):
        messages.append("the goal is met before the first step. Change it, or the setup.")
    for node in dict.fromkeys((simulation.agent, *goal.nodes())):
        if simulation.room(node) is None:
            messages.append(f"{nodes[node]} is in no room. Put it INSIDE one.")
    if len(nodes) > options["max_nodes"] and options["view"] == "full":
        messages.append(f"the scene has {len(nodes)} nodes. To play it, raise max_nodes to that.")
    return [Problem(message, task.path) for message in messages]


def measure(task: Task) -> dict[str, float]:
    simulation, goal = _start(task), task.content.goal
    features = {"goal conditions": float(len(goal.conditions))}
    if not refute(simulation, goal) and (plan := find_plan(simulation, goal, FEATURE_BUDGET)):
        rooms = {simulation.room(simulation.agent)}
        for act in plan:
            simulation.step(act)
            rooms.add(simulation.room(simulation.agent))
        opened = sum(act.verb == "OPEN" for act in plan)
        features |= {"rooms to visit": len(rooms), "things to open": opened}
    return features


def _start(task: Task, dialect: str | None = None) -> Simulation:
    return Simulation(task.content.graph, dialect or task.content.dialect)
