"""Verdicts on household tasks, and what their authors may have missed."""

from collections.abc import Iterable, Iterator, Sequence

from tiltyard.core._errors import Problem
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.household._bounds import refute
from tiltyard.worlds.household._goal import Goal
from tiltyard.worlds.household._hiding import PartlyHiddenScene, hidden_flags
from tiltyard.worlds.household._landmarks import Landmarks
from tiltyard.worlds.household._planner import DEFAULT_BUDGET, find_plan, tidied
from tiltyard.worlds.household._replay import play, to_compact
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._task import HouseholdTask
from tiltyard.worlds.household._terms import HANDS, Hiding
from tiltyard.worlds.household._verbs import Act, action_number

_IDLE = Act("WAKEUP")  # changes no graph, whether it succeeds or not
FEATURE_BUDGET = 10_000


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    return prove_from(task, options, (), budget)


def prove_from(
    task: Task, options: Options, actions: Sequence[Action], budget: int | None
) -> Verdict:
    acts, (steps_left, has_passed, page) = play(task, options, actions)
    if has_passed:
        spare = {"steps": steps_left}
        return Verdict(kind="solvable", reason="the goal is met", solution=(), spare=spare)
    scene, goal = start_of(task, options), task.content.goal
    scene.go_to(acts)
    scene.commit()
    landmarks = Landmarks(scene, goal)
    if refutation := refute(scene, goal) or landmarks.refute(steps_left):
        return Verdict(kind="impossible", reason=refutation[0])
    plan = find_plan(scene, goal, budget, landmarks)
    if plan is None:
        tried = f"{budget or DEFAULT_BUDGET:,} tried steps"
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
    scene = _scene(content, options["dialect"] or content.dialect, content.hiding_under(options))
    scene.forbidden = options.get("forbid", "").upper()
    return scene


def _scene(content: HouseholdTask, dialect: str, hiding: Hiding) -> SceneState:
    if any(hiding):
        return PartlyHiddenScene(content.graph, dialect, hiding)
    return SceneState(content.graph, dialect)


def _numbers(scene: SceneState, plan: list[Act]) -> Iterator[int]:
    for act in plan:
        hands = (hand for hand in HANDS if scene.is_related(scene.agent, hand, act.ids[0]))
        node = act.ids[-1] if act.ids else scene.agent
        yield action_number(scene.index[node], act.verb, next(hands) if act.ids[1:] else "")
        scene.step(act)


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
    content: HouseholdTask = task.content
    scene, goal = _scene(content, content.dialect, content.hiding), content.goal
    features = {"goal conditions": float(len(goal.conditions))}
    if any(content.hiding):
        is_hidden = hidden_flags(scene, content.hiding)
        features["hidden goal objects"] = sum(is_hidden.item(scene.index[n]) for n in goal.nodes())
    if plan := _quick_plan(scene, goal):
        rooms = {scene.room(scene.agent)}
        for act in plan:
            scene.step(act)
            rooms.add(scene.room(scene.agent))
        opened = [content.graph.nodes[act.ids[0]] for act in plan if act.verb == "OPEN"]
        features |= {
            "rooms to visit": len(rooms),
            "things to open": len(opened),
            "doors to open": sum(node.class_name == "door" for node in opened),
            "plan (steps)": len(plan),
            "slack (steps)": content.max_steps - len(plan),
        }
    return features


def _quick_plan(scene: SceneState, goal: Goal) -> list[Act] | None:
    landmarks = Landmarks(scene, goal)
    if refute(scene, goal) or landmarks.refute():
        return None
    return find_plan(scene, goal, FEATURE_BUDGET, landmarks)
