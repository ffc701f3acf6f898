"""Running bound steps, and sorting failures into the kinds of Embodied Agent Interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tiltyard.worlds.household._clauses import Update
from tiltyard.worlds.household._explain import describe_change, explain
from tiltyard.worlds.household._graph import Change
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import VERBS, Act

BAD_INPUT, UNDECIDED = "bad input", "undecided"
INVALID_KINDS = ("parsing", "unknown name or action", "argument count")

_REASONS_BY_KIND = {
    "parsing": "syntax no_steps multi_agent too_large",
    "unknown name or action": "unknown_action unknown_class unknown_node class_mismatch no_room "
    "too_few_objects",
    "argument count": "arity",
    "affordance": "affordance",
    "too long": "max_steps",
    BAD_INPUT: "bad_row bad_scene bad_setup bad_goal bad_task",
    UNDECIDED: "budget",
}
_KINDS = {reason: kind for kind, reasons in _REASONS_BY_KIND.items() for reason in reasons.split()}


class PlanFailure(NamedTuple):
    """Why a plan is not known to be executable."""

    reason: str
    step: int | None  # from 1
    message: str


@dataclass(frozen=True, slots=True)
class Execution:
    """A program's run. It is valid until its scene is used again."""

    scene: SceneState  # stands after the last step that succeeded
    failure: PlanFailure | None = None
    failed_act: Act | None = None  # if the failing step was bound
    skipped: int = 0  # recovery steps before the failing one that were not needed

    def changes(self) -> list[Change]:
        """Return what each successful step changed."""
        scene, changes = self.scene, []
        acts = list(scene.history)
        scene.undo()
        for mark, act in enumerate(acts):
            scene.step(act)
            changes.append(scene.change(mark))
        return changes

    def step_rows(self) -> list[dict[str, Any]]:
        """Return each successful step's `action`, `effects` and `change`."""
        graph, rows = self.scene.start.copy(), []
        for change, act in zip(self.changes(), self.scene.history, strict=True):
            action, effects = self.scene.spell(act), describe_change(graph, change)
            rows.append({"action": action, "effects": effects, "change": change.to_json()})
            graph.apply(change)
        return rows


def run_acts(scene: SceneState, acts: Sequence[Act]) -> Execution:
    """Run steps from the scene's start, up to the first that fails."""
    scene.undo()
    if (failure := scene.run(acts)) is None:
        return Execution(scene)
    step, reason = failure
    act = acts[step - 1]
    return Execution(scene, PlanFailure(reason, step, explain(scene, act, reason)), act)


def failure_kind(reason: str, execution: Execution | None) -> str:
    """Name a failure's kind. The scene is left as it was."""
    if reason in _KINDS or execution is None or execution.failed_act is None:
        return _KINDS.get(reason, "missing step")
    scene, act = execution.scene, execution.failed_act
    if _is_done_already(scene, act, reason):
        return "additional step"
    return "wrong order" if _worked_earlier(scene, act) else "missing step"


def _is_done_already(scene: SceneState, act: Act, reason: str) -> bool:
    agent = scene.agent
    match act.verb:
        case "GRAB":
            return act.ids[0] in scene.held()
        case "STANDUP":
            return True  # it fails only on one's feet
        case "SIT" | "LIE":
            posture = "SITTING" if act.verb == "SIT" else "LYING"
            return scene.is_in_state(agent, posture) and scene.is_related(agent, "ON", act.ids[0])
        case "PUTBACK" | "PUTIN":
            relation = "ON" if act.verb == "PUTBACK" else "INSIDE"
            return scene.is_related(act.ids[0], relation, act.ids[1])
    gains = [e.states[0] for e in VERBS[act.verb].effects if e.update is Update.ADD_STATE]
    return reason == "wrong_state" and scene.is_in_state(act.ids[0], gains[0])


def _worked_earlier(scene: SceneState, act: Act) -> bool:
    done = list(scene.history)
    worked = False
    while scene.history and not worked:
        mark = scene.mark() - 1
        scene.undo(mark)
        worked = scene.step(act) is None
        scene.undo(mark)
    scene.run(done[scene.mark() :])
    return worked
