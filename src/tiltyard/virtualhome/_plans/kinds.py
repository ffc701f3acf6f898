"""Sorting failures into the kinds that Embodied Agent Interface reports."""

from tiltyard.virtualhome._plans.trial import OUT_OF_BUDGET, Trial
from tiltyard.worlds.household._clauses import Deed
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._verbs import VERBS, Act

BAD_INPUT, UNDECIDED = "bad input", "undecided"
INVALID_KINDS = ("parsing", "unknown name or action", "argument count")

_KIND_OF_REASON = {
    **dict.fromkeys(("syntax", "no_steps", "multi_agent", "too_large"), "parsing"),
    **dict.fromkeys(
        (
            "unknown_action",
            "unknown_class",
            "unknown_node",
            "class_mismatch",
            "no_room",
            "too_few_objects",
        ),
        "unknown name or action",
    ),
    "arity": "argument count",
    "affordance": "affordance",
    "max_steps": "too long",
    **dict.fromkeys(("bad_row", "bad_scene", "bad_setup", "bad_goal", "bad_task"), BAD_INPUT),
    OUT_OF_BUDGET: UNDECIDED,
}


def failure_kind(reason: str, trial: Trial | None) -> str:
    """Name a failure's kind. The trial's simulation is left as it was."""
    if reason in _KIND_OF_REASON:
        return _KIND_OF_REASON[reason]
    if trial is None or trial.failed is None:
        return "missing step"
    if _is_done_already(trial.simulation, trial.failed, reason):
        return "additional step"
    return "wrong order" if _worked_earlier(trial.simulation, trial.failed) else "missing step"


def _is_done_already(simulation: Simulation, act: Act, reason: str) -> bool:
    agent = simulation.agent
    match act.verb:
        case "GRAB":
            return act.ids[0] in simulation.held()
        case "STANDUP":
            return True  # it fails only on one's feet
        case "SIT" | "LIE":
            posture = "SITTING" if act.verb == "SIT" else "LYING"
            return simulation.is_in_state(agent, posture) and simulation.is_related(
                agent, "ON", act.ids[0]
            )
        case "PUTBACK" | "PUTIN":
            return simulation.is_related(
                act.ids[0], "ON" if act.verb == "PUTBACK" else "INSIDE", act.ids[1]
            )
    gains = [e.states[0] for e in VERBS[act.verb].effects if e.deed is Deed.ADD_STATE]
    return reason == "wrong_state" and simulation.is_in_state(act.ids[0], gains[0])


def _worked_earlier(simulation: Simulation, act: Act) -> bool:
    done = list(simulation.history)
    worked = False
    while simulation.history and not worked:
        mark = simulation.mark() - 1
        simulation.undo(mark)
        worked = simulation.step(act) is None
        simulation.undo(mark)
    simulation.run(done[simulation.mark() :])
    return worked
