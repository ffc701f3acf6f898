"""The expert plans in the home that the texts have described, and searches for what that lacks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tiltyard.core._text import ToolCall
from tiltyard.worlds.household._bounds import refute
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._goal import Goal, GoalCondition
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._knowledge import Mask, knowledge_of
from tiltyard.worlds.household._planner import find_plan
from tiltyard.worlds.household._resolver import PreconditionResolver
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._text import rules, tools
from tiltyard.worlds.household._text.belief import AGENT, Belief, guess
from tiltyard.worlds.household._text.goal import NamedCondition
from tiltyard.worlds.household._text.names import word_and_number
from tiltyard.worlds.household._verbs import Act

PLAN_BUDGET, MOVE_BUDGET = 10_000, 200  # steps tried

_REST = re.compile(r'^For the rest, describe "(.+)"\.$', re.MULTILINE)
_NEXT_PAGE = re.compile(r"^There is more on page (\d+)", re.MULTILINE)


class HouseholdExpert:
    """Is told the goal, by the names of its things, and reads all else from the texts."""

    def __init__(self, goal: Sequence[NamedCondition]) -> None:
        self._goal = goal
        self._belief: Belief
        self._plan: list[Act] = []
        self._is_final = False  # whether that plan meets the whole goal
        self._may_plan = True  # not until more is known, once planning has failed
        self._pending: list[Act] = []  # the last call's steps
        self._asked: list[str] = []  # of `describe`
        self._searched: set[int] = set()  # rooms and containers
        self._is_started = False

    def act(self, text: str) -> ToolCall:
        if not self._is_started:
            self._start(text)
        belief, is_refused = self._belief, text.startswith("Error:")
        if is_refused:
            belief.refused.update(self._pending[-1:])
        else:
            belief.steps += self._pending
        self._pending = []
        is_informed = belief.read(text)
        if is_refused or (is_informed and not self._is_final):
            self._plan, self._is_final, self._may_plan = [], False, True
        if question := self._question(text):
            return question
        self._plan = self._plan or self._next_plan()
        if not self._plan:  # it has given up, and lets its turns run out
            return ToolCall("describe", {"things": tools.GOAL})
        self._pending = self._plan[: 1 + _starts_with_approach(self._plan)]
        del self._plan[: len(self._pending)]
        verb, ids = self._pending[-1]
        return tools.call_for(verb, [belief.name(node) for node in ids])

    def _start(self, text: str) -> None:
        dialect = next(name for name, words in rules.BY_DIALECT.items() if words in text)
        self._hiding = next(key for key, words in rules.BY_HIDING.items() if words in text)
        self._belief, self._is_started = Belief(dialect, self._hiding), True

    def _question(self, text: str) -> ToolCall | None:
        """Ask once for all that is known but was not listed."""
        if found := _NEXT_PAGE.search(text):
            return ToolCall("describe", {"things": self._asked[-1], "page": int(found[1])})
        if not self._hiding.hide_other_rooms:
            topics = [tools.HOME]
        elif self._hiding.hide_enclosed:
            topics = [topic for topic in _REST.findall(text) if topic != tools.GOAL]
        else:
            topics = [*map(self._belief.name, self._belief.scene().targets(AGENT, "INSIDE"))]
        for topic in topics:
            if topic not in self._asked and not self._is_final:
                self._asked.append(topic)
                return ToolCall("describe", {"things": topic})
        return None

    def _next_plan(self) -> list[Act]:
        scene, conditions = self._belief.scene(), self._conditions()
        self._is_final = False
        if self._may_plan and len(conditions) == len(self._goal):
            plan = _plan_for(scene, conditions)
            if not self._belief.steps and all(each.is_met(scene) for each in conditions):
                # An episode is judged only after a step.
                plan = [Act("TURNTO", (room,)) for room in scene.targets(AGENT, "INSIDE")]
            self._may_plan = self._is_final = bool(plan)
            if plan:
                return plan
        return self._carrying(scene, conditions) or self._searching(scene)

    def _conditions(self) -> list[GoalCondition]:
        """Return those of the goal's conditions whose things have been found."""
        found: list[GoalCondition] = []
        for each in self._goal:
            subjects, targets = map(self._belief.matching, (each.subject, each.target))
            if (each.subject and not subjects) or (each.target and not targets):
                continue
            before = found[-1:] if each.follows else []
            follows = tuple(a for c in before for a in (*c.follows, replace(c, follows=())))
            found.append(
                GoalCondition(
                    kind=each.kind,
                    text=str(each),
                    predicates=each.predicates,
                    subjects=subjects,
                    targets=targets,
                    follows=follows,
                )
            )
        return found

    def _carrying(self, scene: SceneState, conditions: Sequence[GoalCondition]) -> list[Act]:
        """Pick up the finds that have only to be moved, and deliver them in pairs."""
        uses = [node for condition in conditions for node in condition.subjects]
        moves = [
            each
            for each in conditions
            if each.kind == "relation" and each.predicates[0] in ("ON", "INSIDE")
            if AGENT not in each.subjects and uses.count(each.subjects[0]) == 1
            if not each.is_met(scene)
        ]
        held = scene.held()
        carried = [each for each in moves if not set(held).isdisjoint(each.subjects)]
        if len(held) == 2:
            return _plan_for(scene, carried)
        for each in moves:
            if each not in carried and not scene.attempt(grab := Act("GRAB", each.subjects[:1])):
                scene.undo()
                return [grab]
        return []

    def _searching(self, scene: SceneState) -> list[Act]:
        """Return the steps that bring the most promising place into sight."""
        self._searched.update(scene.targets(AGENT, "INSIDE"))
        resolver = PreconditionResolver(scene, 0)
        for *_, act in sorted(self._places(scene)):
            resolver.tries_left = MOVE_BUDGET
            if resolver.do(act):
                steps = list(scene.history)
                scene.undo()
                return steps
        return []

    def _places(self, scene: SceneState) -> Iterator[tuple[int, bool, Act]]:
        """Yield the steps that would show something new, each after its rank."""
        here, nodes = scene.room(AGENT), scene.start.nodes
        names = dict.fromkeys(name for each in self._goal for name in (each.subject, each.target))
        lost = [name for name in names if name and not self._belief.matching(name)]
        things = [Node(0, *guess(word_and_number(name)[0], "")) for name in lost]
        opened = {act.ids[0] for act in self._belief.steps if act.verb == "OPEN"}
        for node in nodes.values():
            if node.is_room:
                if self._hiding.hide_other_rooms and node.id not in self._searched:
                    yield 2, here not in _neighbours(scene, node.id), Act("WALK", (node.id,))
            elif self._hiding.hide_enclosed and "CLOSED" in node.states and node.id not in opened:
                if scene.targets(node.id, "BETWEEN") or "GRABBABLE" in node.properties:
                    continue
                is_far = scene.room(node.id) != here
                yield _rank(node, things, is_far), is_far, Act("OPEN", (node.id,))


def _plan_for(scene: SceneState, conditions: Sequence[GoalCondition]) -> list[Act]:
    goal = Goal(tuple(conditions))
    return [] if refute(scene, goal) else find_plan(scene, goal, PLAN_BUDGET) or []


def _starts_with_approach(plan: Sequence[Act]) -> bool:
    """Tell whether the first step only goes to the second's thing, as a tool does unasked."""
    if len(plan) < 2 or plan[1].verb in ("WALK", "RUN", "FIND"):
        return False
    return plan[0].verb in ("WALK", "FIND") and plan[0].ids == plan[1].ids[-1:]


def _neighbours(scene: SceneState, room: int) -> set[int]:
    doors = scene.sources("BETWEEN", room)
    return {side for door in doors for side in scene.targets(door, "BETWEEN")}


def _rank(container: Node, things: Sequence[Node], is_far: bool) -> int:
    known = knowledge_of(container)
    fitting = [
        thing
        for thing in map(knowledge_of, things)
        if known.accepts(Mask.FITS_IN, thing) and known.accepts(Mask.GOES_IN, thing)
    ]
    if things and not fitting:
        return 5
    places = load_catalogue().places
    usual = {place.destination for each in fitting for place in places.get(each.class_name, ())}
    return (0 if known.class_name in usual else 1) + 3 * is_far
