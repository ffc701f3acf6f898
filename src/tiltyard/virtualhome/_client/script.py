"""Unity's scripts: reading them, binding their objects, and running each whole or not at all."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tiltyard.core._errors import InputError
from tiltyard.virtualhome._client.simulation import Simulation
from tiltyard.worlds.household._binding import bind_by_search, bind_ids
from tiltyard.worlds.household._camera.positions import Pose, Positions
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._explain import explain_violation, name_of
from tiltyard.worlds.household._program import (
    MAX_STEPS,
    NumberedLine,
    Program,
    ProgramError,
    Ref,
    Step,
    looks_like_step,
    make_step,
    parse_lines,
)
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import Act

STRIDE_M, TURN_DEGREES = 1.0, 30.0

_MOTIONS = {"WALKTOWARDS": 1, "WALKFORWARD": 0, "TURNLEFT": 0, "TURNRIGHT": 0}  # and their arities
_NUMBER = r"\s*+([-+]?\d{1,6}(?:\.\d++)?)\s*+"
_POSITION = re.compile(rf"<position>{_NUMBER},(?:{_NUMBER},)?{_NUMBER}$", re.IGNORECASE)


class ScriptStep(NamedTuple):
    character: int
    step: Step
    text: str
    position: tuple[float, float] | None  # x and z, for a put


class Refusal(NamedTuple):
    character: int
    progress: int  # how many steps had succeeded
    message: str


def read_script(lines: Sequence[str]) -> list[ScriptStep]:
    """Raise an InputError for a line that is no step. A dataset file's heading is skipped."""
    texts = [line.strip() for line in lines]
    has_heading = texts[2:4] == ["", ""] and not any(map(looks_like_step, texts[:2]))
    steps = [
        _read_step(NumberedLine(number, text.strip()))
        for number, line in enumerate(texts, 1)
        if line and not line.startswith("#") and (number > 2 or not has_heading)
        for text in line.split("|")
    ]
    if len(steps) > MAX_STEPS:
        raise InputError(f"a script may have {MAX_STEPS:,} steps. Split it.")
    return steps


def _read_step(line: NumberedLine) -> ScriptStep:
    at = _POSITION.search(line.text)
    program = parse_lines([line._replace(text=_POSITION.sub("", line.text))], any_verb=True)
    step = program.steps[0]
    try:
        if step.verb not in _MOTIONS:
            make_step(step.verb.title(), step.refs)
        elif len(step.refs) != _MOTIONS[step.verb]:
            raise InputError(f"this verb takes {('no', 'one')[_MOTIONS[step.verb]]} object.")
    except InputError as error:
        raise InputError(f"line {line.number}: {line.text}: {error}") from None
    return ScriptStep(program.agent, step, line.text, (float(at[1]), float(at[3])) if at else None)


class ScriptRun:
    """`frames` has the positions after each step of the last attempt, if they are wanted."""

    def __init__(self, simulation: Simulation, *, has_labels: bool, is_recorded: bool) -> None:
        self._simulation, self._has_labels, self._is_recorded = simulation, has_labels, is_recorded
        self._mark, self._positions = simulation.state(0).mark(), simulation.positions
        self.frames: list[Positions] = []

    def run(self, steps: list[ScriptStep]) -> Refusal | None:
        """Take all the steps, or none. A label that is the id of a fitting node is tried first."""
        refusal = self._attempt(steps)
        if refusal and self._has_labels:
            try:
                second = self._attempt(self._searched(steps))
            except ProgramError as error:
                return Refusal(steps[0].character, 0, str(error))
            return second and max(second, refusal, key=lambda each: each.progress)
        return refusal

    def undo(self) -> None:
        self._simulation.state(0).undo(self._mark)
        self._simulation.positions = self._positions

    def _attempt(self, steps: list[ScriptStep]) -> Refusal | None:
        simulation, self.frames = self._simulation, []
        simulation.positions = self._positions.copy()
        for number, each in enumerate(steps):
            state, progress = simulation.state(each.character), number
            try:
                act = bind_ids(Program((each.step,)), state.start, load_catalogue())[0]
                cause = self._take(state, act, each)
            except ProgramError as error:
                cause, progress = error.problems[0].message, -1
            if cause:
                self.undo()
                message = f"line {each.step.line}: {each.text}: {cause}"
                return Refusal(each.character, progress, message)
            if self._is_recorded:
                self.frames.append(simulation.positions.copy())
        return None

    def _searched(self, steps: list[ScriptStep]) -> list[ScriptStep]:
        """Give the labels the nodes with which each character's steps get furthest."""
        nodes: dict[tuple[int, Ref], int] = {}
        for character in {each.character for each in steps}:
            program = [*_as_rules(each.step for each in steps if each.character == character)]
            state = self._simulation.state(character)
            binding = bind_by_search(Program(tuple(program)), state, load_catalogue())
            for step, act in zip(program, binding.acts, strict=False):
                nodes |= {(character, r): n for r, n in zip(step.refs, act.ids, strict=True)}
            if binding.failure and len(binding.acts) < binding.failure.step:
                step = program[binding.failure.step - 1]
                raise ProgramError(f"line {step.line}: {step}: the scene has too few such objects.")
        bound = []
        for each in steps:
            refs = (replace(r, node_id=nodes.get((each.character, r))) for r in each.step.refs)
            bound.append(each._replace(step=replace(each.step, refs=tuple(refs))))
        return bound

    def _take(self, state: SceneState, act: Act, step: ScriptStep) -> str | None:
        """Take a step, or return why not."""
        positions, agent = self._simulation.positions, state.arrays.agent
        pose = positions.poses[agent]
        if act.verb in ("TURNLEFT", "TURNRIGHT"):
            turn = TURN_DEGREES if act.verb == "TURNRIGHT" else -TURN_DEGREES
            positions.set_pose(agent, Pose.at(pose.eye, pose.yaw + turn))
            return None
        if act.verb == "WALKFORWARD":
            end = positions.ahead(agent, STRIDE_M)
            return arrive(state, positions, end) if end else "something is in the way: turn first"
        if cause := self._unity_objection(state, act):
            return cause
        is_partial, mark = act.verb == "WALKTOWARDS", state.mark()
        act = act._replace(verb="WALK") if is_partial else act
        if violation := state.attempt(act):
            return explain_violation(state, act, violation)
        if is_partial:
            trial = positions.copy()
            trial.follow(state, act)
            if end := positions.on_the_way(agent, trial.poses[agent].eye, STRIDE_M):
                state.undo(mark)
                return arrive(state, positions, end)
        near = step.position and np.array([step.position[0], pose.y, step.position[1]])
        positions.follow(state, act, near)
        return None

    def _unity_objection(self, state: SceneState, act: Act) -> str | None:
        """Return what Unity refuses although the graph's rules allow it."""
        is_walk = act.verb in ("WALK", "RUN", "WALKTOWARDS") and not self._has_labels
        if not (is_walk or act.verb == "GRAB"):
            return None
        holders = state.sources("HOLDS", act.ids[0])
        if holders and (is_walk or state.agent not in holders):
            return "a character is holding it"
        place = self._simulation.positions.place
        for row in place.chain(state.index[act.ids[0]])[:-1] if is_walk else ():
            host = place.nodes[place.things["host"][row]]
            if place.things["is_inside"][row] and state.is_in_state(host.id, "CLOSED"):
                return f"it is shut in the {name_of(host)}: walk there and open it"
        return None


def arrive(state: SceneState, positions: Positions, pose: Pose) -> str | None:
    """Move a character to a pose. To the rules that is a walk to the nearest piece of furniture."""
    agent = state.arrays.agent
    act = Act("WALK", (state.ids[positions.landmark(pose)],))
    if violation := state.attempt(act):
        return explain_violation(state, act, violation)
    positions.set_pose(agent, pose)
    return None


def _as_rules(steps: Iterator[Step]) -> Iterator[Step]:
    for step in steps:
        if step.verb == "WALKTOWARDS":
            yield replace(step, verb="WALK")
        elif step.verb not in _MOTIONS:
            yield step
