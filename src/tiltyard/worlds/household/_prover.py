"""Verdicts on household tasks, and what their authors may have missed."""

from tiltyard.core._errors import Problem
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.household._actions import encode
from tiltyard.worlds.household._bounds import refute
from tiltyard.worlds.household._episode import Episode
from tiltyard.worlds.household._options import read_options
from tiltyard.worlds.household._planner import DEFAULT_BUDGET, find_plan
from tiltyard.worlds.household._verbs import Act

_IDLE = Act("WAKEUP")  # changes nothing, whether it succeeds or not
FEATURE_BUDGET = 10_000


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    episode = Episode(task, options)
    simulation, goal = episode.simulation, episode.chore.goal
    if refutation := refute(simulation, goal):
        return Verdict(kind="impossible", reason=refutation[0])
    plan = find_plan(simulation, goal, budget)
    if plan is None:
        tried = f"{budget or DEFAULT_BUDGET:,} tried steps"
        return Verdict(kind="unknown", reason=f"no plan was found within the budget of {tried}")
    if len(plan) > episode.max_steps:
        reason = f"the plan found has {len(plan)} steps, and max_steps is {episode.max_steps}"
        return Verdict(kind="unknown", reason=reason)
    solution: list[Action] = []
    for act in plan or [_IDLE]:
        is_text = options["actions"] == "text"
        solution.append(simulation.spell(act) if is_text else encode(simulation, act))
        simulation.step(act)
    return Verdict(
        kind="solvable",
        reason=f"a plan reaches the goal under {simulation.dialect}",
        solution=tuple(solution),
        spare={"steps": episode.max_steps - len(solution)},
    )


def lint(task: Task, options: Options) -> list[Problem]:
    episode = Episode(task, options)
    simulation, nodes = episode.simulation, episode.chore.graph.nodes
    messages = []
    if episode.met and all(episode.met):
        messages.append("the goal is met before the first step. Change it, or the setup.")
    for node in dict.fromkeys((simulation.agent, *episode.chore.goal.nodes())):
        if simulation.room(node) is None:
            messages.append(f"{nodes[node]} is in no room. Put it INSIDE one.")
    if len(nodes) > options["max_nodes"]:
        messages.append(f"the scene has {len(nodes)} nodes. To play it, raise max_nodes to that.")
    return [Problem(message, task.path) for message in messages]


def measure(task: Task) -> dict[str, float]:
    episode = Episode(task, read_options({}))
    simulation, goal = episode.simulation, episode.chore.goal
    features = {"goal conditions": float(len(goal.conditions))}
    if not refute(simulation, goal) and (plan := find_plan(simulation, goal, FEATURE_BUDGET)):
        rooms = {simulation.room(simulation.agent)}
        for act in plan:
            simulation.step(act)
            rooms.add(simulation.room(simulation.agent))
        opened = sum(act.verb == "OPEN" for act in plan)
        features |= {"rooms to visit": len(rooms), "things to open": opened}
    return features
