"""Disjunctive action landmarks: sets of steps, one of which is in every plan from a state.

Landmarks that share no step need a step each, which bounds a plan's length from below.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

from tiltyard.worlds.household._clauses import Y
from tiltyard.worlds.household._goal import Goal, GoalCondition
from tiltyard.worlds.household._knowledge import Mask, knowledge_of
from tiltyard.worlds.household._resolver import NEEDS_IT_HELD, VERB_FOR_STATE
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import PASSAGE_CLASSES
from tiltyard.worlds.household._verbs import SEEING_VERBS, VERBS, Act

Landmark: TypeAlias = frozenset[tuple[str, int]]  # verbs, each with its first argument

_ENTER = "ENTER"  # stands for any walk that ends in a room
_CLEANING_VERBS = ("WASH", "RINSE", "SCRUB", "WIPE")


class Landmarks:
    """The landmarks of a goal, in a scene's present state."""

    def __init__(self, scene: SceneState, goal: Goal) -> None:
        finder = _Finder(scene)
        self._forbidden, self._agent = scene.forbidden, scene.agent
        self._found = [(c, finder.to_meet(c)) for c in goal.conditions if not c.is_met(scene)]
        self._all = {landmark for _, landmarks in self._found for landmark in landmarks}
        for condition in goal.conditions:  # what must be opened on the way has to be shut again
            is_closing = condition.predicates == ("CLOSED",) and len(condition.subjects) == 1
            if is_closing and _any_of(["OPEN"], condition.subjects) in self._all:
                self._all.add(_any_of(["CLOSE"], condition.subjects))
        self._by_step: dict[tuple[str, int], list[Landmark]] = {}
        for landmark in self._all:
            for step in landmark:
                self._by_step.setdefault(step, []).append(landmark)

    def least_steps(self) -> int:
        """Return a length that no plan is shorter than."""
        count, used = 0, set[tuple[str, int]]()
        for landmark in sorted(self._all, key=lambda steps: (len(steps), sorted(steps))):
            if used.isdisjoint(landmark):
                count += 1
                used |= landmark
        return max(count, 1)

    def refute(self, steps_left: float = math.inf) -> tuple[str, tuple[int, ...]] | None:
        """Return why there is no plan, and the nodes that this is about."""
        for condition, landmarks in self._found:
            if frozenset() in landmarks:
                cause = "the scene has no tool for it"
            elif any(all(verb == self._forbidden for verb, _ in each) for each in landmarks):
                cause = f"it needs {VERBS[self._forbidden].spelling}, which is forbidden"
            else:
                continue
            return f"{condition.text} cannot be met: {cause}", condition.subjects
        if not steps_left:
            return "no steps are left", ()
        if (least := self.least_steps()) > steps_left:
            return f"the goal takes at least {least} steps, and the limit leaves {steps_left}", ()
        return None

    def needs(self, act: Act, others: Iterable[Act]) -> bool:
        """Tell whether some other steps are sure to miss the goal without this one."""
        landmarks = self._by_step.get((act.verb, act.ids[0] if act.ids else self._agent))
        if not landmarks:
            return False
        steps = {(verb, ids[0] if ids else self._agent) for verb, ids in others}
        return any(map(steps.isdisjoint, landmarks))


def _any_of(verbs: Iterable[str], nodes: Iterable[int]) -> Landmark:
    return frozenset([(verb, node) for node in nodes for verb in verbs])


def _common(alternatives: Iterable[set[Landmark]]) -> set[Landmark]:
    """Return what is needed whichever of some nodes is chosen."""
    first, *others = [*alternatives] or [set()]
    return first.intersection(*others)


class _Finder:
    """Chains back from a condition to the step that meets it, and under `strict` further."""

    def __init__(self, scene: SceneState) -> None:
        self._scene, self._is_strict = scene, scene.dialect == "strict"
        self._room, self._held = scene.room(scene.agent), scene.held()
        self._passages = [[scene.ids[n] for n in row] for row in scene.arrays.passages.tolist()]
        self._to_enter, self._is_in_place = cache(self._way_into), cache(self._rests_on_fixtures)

    def to_meet(self, condition: GoalCondition) -> set[Landmark]:
        find = {"state": self._for_state, "relation": self._for_relation}
        parts = find.get(condition.kind, self._for_action)(condition)
        last_step = next(parts, set())
        return last_step.union(*parts) if self._is_strict else last_step

    def _for_state(self, condition: GoalCondition) -> Iterator[set[Landmark]]:
        state, nodes = condition.predicates[0], condition.subjects
        if state == "CLEAN":
            washers = self._having(arrays.WASHER)
            yield {_any_of(_CLEANING_VERBS, nodes) | _any_of(["SWITCHON"], washers)}
            yield _common(map(self._to_clean, nodes))
        elif state in VERB_FOR_STATE:
            yield {_any_of([VERB_FOR_STATE[state], *["PLUGOUT"] * (state == "OFF")], nodes)}
            yield _common(map(self._to_start if state == "ON" else self._to_touch, nodes))

    def _for_relation(self, condition: GoalCondition) -> Iterator[set[Landmark]]:
        scene, relation = self._scene, condition.predicates[0]
        things, places = condition.subjects, condition.targets
        if things == (scene.agent,) and relation.startswith("HOLDS"):
            yield {_any_of(["GRAB"], places)}
            yield _common(map(self._to_hold, places))
            return
        is_carried_there = any(scene.is_a(place, arrays.ROOM) for place in places)
        if relation not in ("ON", "INSIDE") or is_carried_there or scene.agent in things + places:
            return
        puts = _any_of(["PUTBACK" if relation == "ON" else "PUTIN", "PUTOBJBACK"], things)
        recipients = (VERBS["POUR"].suits(scene.start.nodes[n], Y, scene.dialect) for n in places)
        if relation == "INSIDE" and any(recipients):  # a bowl's whole load goes in one step
            puts |= _any_of(["POUR"], scene.ids)
        yield {puts}
        yield (fetching := _common(map(self._to_hold, things)))
        has_left = any(verb == _ENTER for each in fetching for verb, _ in each)
        yield _common(self._to_deliver(place, relation, has_left) for place in places)

    def _for_action(self, condition: GoalCondition) -> Iterator[set[Landmark]]:
        verbs, nodes = condition.predicates, condition.subjects
        if not set(verbs).isdisjoint(SEEING_VERBS):
            return  # it may be the walk into a room, which is counted already
        yield {_any_of(verbs, nodes or self._scene.ids)}
        yield _common(map(self._to_hold if {*verbs} <= NEEDS_IT_HELD else self._to_reach, nodes))
        for verb, mask in ("CUT", Mask.CUT_BY), ("WIPE", Mask.WIPED_BY):
            if verbs == (verb,):
                yield _common(self._to_equip(n, mask) | self._to_touch(n) for n in nodes)

    def _to_clean(self, node: int) -> set[Landmark]:
        """Furniture that is far from any tap or washer takes a cloth."""
        scene, needed = self._scene, self._to_reach(node)
        if scene.is_a(node, arrays.PORTABLE | arrays.BODY_PART) or not self._is_in_place(node):
            return needed
        waters = self._having(arrays.TAP | arrays.WASHER)
        room = scene.room(node)
        if any(scene.room(n) == room or not self._is_fixed(n) for n in waters):
            return needed
        return needed | self._to_equip(node, Mask.WIPED_BY, Mask.SCRUBBED_BY)

    def _to_start(self, node: int) -> set[Landmark]:
        scene, needed = self._scene, self._to_touch(node)
        has = knowledge_of(scene.start.nodes[node]).properties
        for trait, state, verb in (
            ("NEEDS_MAINS", "PLUGGED_OUT", "PLUGIN"),
            ("STARTS_CLOSED", "OPEN", "CLOSE"),
        ):
            if trait in has and scene.is_in_state(node, state):
                needed.add(_any_of([verb], [node]))
        return needed

    def _to_deliver(self, place: int, relation: str, has_left: bool) -> set[Landmark]:
        scene, needed = self._scene, self._to_reach(place)
        if has_left and self._is_fixed(place) and (room := scene.room(place)) is not None:
            needed.add(_any_of([_ENTER], [room]))
        is_shut = scene.is_a(place, arrays.CAN_OPEN) and scene.is_in_state(place, "CLOSED")
        if relation == "INSIDE" and is_shut:
            needed.add(_any_of(["OPEN"], [place]))
        return needed

    def _to_equip(self, node: int, *masks: Mask) -> set[Landmark]:
        scene = self._scene
        table, row = scene.arrays.capacities[:, arrays.MASKS :], scene.index[node]
        kinds = 0
        for mask in masks:
            kinds |= table.item(row, mask)
        tools = [
            scene.ids[n] for n in (table[:, Mask.OWN] & kinds).nonzero()[0].tolist() if n != row
        ]
        if any(tool in self._held for tool in tools):
            return set()
        tools = [tool for tool in tools if scene.is_a(tool, arrays.PORTABLE)]
        return {_any_of(["GRAB"], tools)} | _common(map(self._to_hold, tools))

    def _to_hold(self, node: int) -> set[Landmark]:
        if node in self._held or not self._is_in_place(node):
            return set()
        return {_any_of(["GRAB"], [node])} | self._to_touch(node)

    def _to_touch(self, node: int) -> set[Landmark]:
        scene, needed = self._scene, self._to_reach(node)
        is_loose = scene.is_a(node, arrays.PORTABLE) and node not in self._held
        if is_loose and self._is_in_place(node) and (closed := scene.enclosure(node)) is not None:
            needed.add(_any_of(["OPEN"], [closed]))
        return needed

    def _to_reach(self, node: int) -> set[Landmark]:
        room = self._scene.room(node)
        if room is None or room == self._room or node in self._held or not self._is_in_place(node):
            return set()
        return set(self._to_enter(room))

    def _way_into(self, room: int) -> list[Landmark]:
        """Return the walk, and the opening of each door that no route avoids."""
        closed = [door for door, *_ in self._passages if self._scene.is_in_state(door, "CLOSED")]
        doors = [door for door in closed if room not in self._rooms_without(door)]
        return [_any_of([_ENTER], [room]), *(_any_of(["OPEN"], [door]) for door in doors)]

    def _rooms_without(self, door: int) -> list[int | None]:
        rooms = [self._room]
        for room in rooms:
            for passage, *sides in self._passages:
                if passage != door and room in sides:
                    rooms += [side for side in sides if side not in rooms]
        return rooms

    def _rests_on_fixtures(self, node: int) -> bool:
        """Tell whether a node is in one room, and stays where it is until it is itself grabbed."""
        scene, chain = self._scene, [node]
        if (
            scene.is_a(node, arrays.BODY_PART)
            or scene.start.nodes[node].class_name in PASSAGE_CLASSES
        ):
            return False
        for each in chain:
            row = scene.arrays.cells[scene.index[each], : len(scene.ids)]
            bearers = (row & (arrays.ON | arrays.INSIDE | arrays.POURED)).nonzero()[0].tolist()
            for bearer in map(scene.ids.__getitem__, bearers):
                if bearer == scene.agent or scene.is_a(bearer, arrays.PORTABLE | arrays.BODY_PART):
                    return False
                if bearer not in chain and not scene.is_a(bearer, arrays.ROOM):
                    chain.append(bearer)
        return True

    def _is_fixed(self, node: int) -> bool:
        is_loose = self._scene.is_a(node, arrays.PORTABLE) or node in self._held
        return not is_loose and self._is_in_place(node)

    def _having(self, traits: int) -> list[int]:
        scene = self._scene
        return [scene.ids[n] for n in (scene.arrays.traits & traits).nonzero()[0].tolist()]
