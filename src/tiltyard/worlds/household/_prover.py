"""Verdicts on household tasks, and what their authors may have missed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tiltyard.core._errors import Problem
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.household._bounds import refute
from tiltyard.worlds.household._hiding import PartlyHiddenScene, hidden_flags
from tiltyard.worlds.household._landmarks import Landmarks
from tiltyard.worlds.household._planner import DEFAULT_BUDGET, find_plan, tidied
from tiltyard.worlds.household._replay import play, to_compact
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._task import HouseholdTask
from tiltyard.worlds.household._terms import Hiding
from tiltyard.worlds.household._verbs import SEEING_VERBS, Act

_IDLE = Act("WAKEUP")  # changes no graph, whether it succeeds or not
SURVEY_BUDGET = 10_000


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    return prove_from(task, options, (), budget)


def prove_from(
    task: Task, options: Options, actions: Sequence[Action], budget: int | None
) -> Verdict:
    acts, (steps_left, has_passed, page) = play(task, options, actions)
    if has_passed:
        spare = {"steps": steps_left}
        return Verdict(kind="solvable", reason="the goal is met", solution=(), spare=spare)
    scene, goal, tries = start_of(task, options), task.content.goal, budget or DEFAULT_BUDGET
    scene.go_to(acts)
    scene.commit()
    if not acts and _has_own_rules(task.content, options) and tries >= SURVEY_BUDGET:
        landmarks, plan, _ = _survey(task)
    else:
        landmarks, plan = Landmarks(scene, goal), None
    if refutation := refute(scene, goal) or landmarks.refute(steps_left):
        return Verdict(kind="impossible", reason=refutation[0])
    plan = plan or find_plan(scene, goal, tries, landmarks)
    if plan is None:
        tried = f"{tries:,} tried steps"
        return Verdict(kind="unknown", reason=f"no plan was found within the budget of {tried}")
    limit = steps_left - (page > 0)  # turning back to the first page takes a step
    if len(plan) > limit:
        left = f"{limit} are left" if actions else f"max_steps is {limit}"
        return Verdict(kind="unknown", reason=f"the plan found has {len(plan)} steps, and {left}")
    tidy = tidied(scene, goal, plan, landmarks) if len(plan) < limit else plan
    plan = (tidy if len(tidy) <= limit else plan) or [_IDLE]
    solution: Iterable[Action] = _numbers(scene, plan)
    if options["actions"] == "text":
        solution = map(scene.spell, plan)
    elif options["view"] == "compact":
        solution = to_compact(task, options, actions, solution)
    return Verdict(
        kind="solvable",
        reason=f"a plan reaches the goal under {scene.dialect}",
        solution=tuple(solution),
        spare={"steps": limit - len(plan)},
    )


def start_of(task: Task, options: Options) -> SceneState:
    """Return the first state, in which only the steps that the simulator allows succeed."""
    content: HouseholdTask = task.content
    scene = _scene(
        task, options["dialect"] or content.dialect, content.hiding_under(options)
    ).fork()
    scene.forbidden = options.get("forbid", "").upper()
    return scene


@lru_cache(maxsize=1)  # a task's lint, survey and proof follow each other
def _scene(task: Task, dialect: str, hiding: Hiding) -> SceneState:
    """Return a first state, to be forked."""
    graph = task.content.graph
    return PartlyHiddenScene(graph, dialect, hiding) if any(hiding) else SceneState(graph, dialect)


def _numbers(scene: SceneState, plan: list[Act]) -> Iterator[int]:
    for place, act in enumerate(plan):
        if len(act.ids) == 2:
            scene.go_to(plan[:place])
        yield scene.number(act)


def lint(task: Task, options: Options) -> list[Problem]:
    scene, goal = start_of(task, options), task.content.goal
    nodes, messages = scene.start.nodes, []
    if goal.conditions and goal.is_met(scene):
        messages.append("the goal is met before the first step. Change it, or the setup.")
    for node in dict.fromkeys((scene.agent, *goal.nodes())):
        if scene.room(node) is None:
            messages.append(f"{nodes[node]} is in no room. Put it INSIDE one.")
    if len(nodes) > options["max_nodes"] and options["view"] == "full":
        messages.append(f"the scene has {len(nodes)} nodes. To play it, raise max_nodes to that.")
    return [Problem(message, task.path) for message in messages]


def features(task: Task) -> dict[str, float]:
    return _survey(task).features


class _Survey(NamedTuple):
    """What a short search finds under the task's own rules."""

    landmarks: Landmarks
    plan: list[Act] | None
    features: dict[str, float]


@lru_cache(maxsize=4)  # commands ask for a task's proof and its features in turn
def _survey(task: Task) -> _Survey:
    content: HouseholdTask = task.content
    scene, goal = _scene(task, content.dialect, content.hiding).fork(), content.goal
    landmarks, features = Landmarks(scene, goal), {"goal conditions": float(len(goal.conditions))}
    if any(content.hiding):
        is_hidden = hidden_flags(scene, content.hiding)
        features["hidden goal objects"] = sum(is_hidden.item(scene.index[n]) for n in goal.nodes())
    is_refuted = refute(scene, goal) or landmarks.refute()
    plan = None if is_refuted else find_plan(scene, goal, SURVEY_BUDGET, landmarks)
    if plan:
        rooms = {scene.room(scene.agent)}
        for place, act in enumerate(plan, 1):
            if act.verb in SEEING_VERBS:
                scene.go_to(plan[:place])
                rooms.add(scene.room(scene.agent))
        opened = [content.graph.nodes[act.ids[0]] for act in plan if act.verb == "OPEN"]
        features |= {
            "rooms to visit": len(rooms),
            "things to open": len(opened),
            "doors to open": sum(node.class_name == "door" for node in opened),
            "plan (steps)": len(plan),
            "slack (steps)": content.max_steps - len(plan),
        }
    return _Survey(landmarks, plan, features)


def _has_own_rules(content: HouseholdTask, options: Options) -> bool:
    is_same = options["dialect"] in (None, content.dialect) and not options.get("forbid")
    return is_same and content.hiding_under(options) == content.hiding
