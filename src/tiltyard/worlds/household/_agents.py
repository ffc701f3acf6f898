"""The household's built-in agents. All see observations only."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from gymnasium import Space

from tiltyard.core._identity import derive_seed
from tiltyard.worlds.household._observations import PREDICATES
from tiltyard.worlds.household._resolver import VERB_FOR_STATE
from tiltyard.worlds.household._terms import HANDS, PROPERTIES, RELATIONS, STATES
from tiltyard.worlds.household._verbs import IDLE_ACTION, VERBS, action_number


class RandomAgent:
    """Draws evenly from the steps that the mask allows."""

    env_options: ClassVar[dict[str, Any]] = {"actions": "numbers", "text": False}

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._rng = np.random.default_rng(derive_seed(seed, "random agent"))

    def act(self, observation: dict[str, Any]) -> int:
        return int(self._rng.choice(np.flatnonzero(observation["action_mask"])))


class HeuristicAgent(RandomAgent):
    """Works on one unmet condition at a time: fetches, opens containers, puts and switches.

    It searches rooms at random for what is hidden. It knows nothing of doors, plugs or full hands,
    and acts at random when it is stuck.
    """

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._last = -1

    def act(self, observation: dict[str, Any]) -> int:
        action = self._next_step(observation)
        if action is None:
            action = self._search()
        self._last = super().act(observation) if action is None else action
        return self._last

    def _next_step(self, observation: dict[str, Any]) -> int | None:
        self._seen = observation
        unmet = [row for row in observation["goal"].tolist() if row[3] == 0]
        wishes = (
            action
            for predicate, subject, target, _ in sorted(unmet, key=self._turn)
            for action in self._pursue(predicate, subject, target)
        )
        mask = observation["action_mask"]
        return next((a for a in wishes if a >= 0 and mask[a] and a != self._last), None)

    def _search(self) -> int | None:
        """If part of a relation is hidden, open what is closed here, or else try another room."""
        seen = self._seen
        hidden = [
            subject < 0
            for number, subject, target, is_met in seen["goal"].tolist()
            if is_met == 0 and PREDICATES[number][0] == "relation" and min(subject, target) < 0
        ]
        if not hidden or "room" not in seen:
            return None
        is_closed = seen["states"][:, STATES.index("CLOSED")]
        closed = np.flatnonzero(is_closed & seen["properties"][:, PROPERTIES.index("CONTAINERS")])
        rooms = np.flatnonzero((seen["room"] < 0) & (seen["id"] >= 0))
        wishes = [a for node in closed.tolist() if all(hidden) for a in self._do("OPEN", node)]
        wishes += [action_number(room, "WALK") for room in self._rng.permutation(rooms).tolist()]
        return next((a for a in wishes if seen["action_mask"][a] and a != self._last), None)

    def _turn(self, condition: list[int]) -> int:
        """Put first what could undo the rest: use things, put them away, then shut and settle."""
        (kind, _), subject = PREDICATES[condition[0]], condition[1]
        is_own = subject in (-1, self._seen["agent"][0])
        return 3 if is_own else ("action", "relation", "state").index(kind)

    def _pursue(self, number: int, subject: int, target: int) -> Iterator[int]:
        (kind, predicate), agent = PREDICATES[number], self._seen["agent"][0]
        if kind == "state" and predicate in VERB_FOR_STATE:
            yield from self._do(VERB_FOR_STATE[predicate], subject)
            if predicate == "ON":
                yield action_number(subject, "CLOSE")
        elif kind == "action" and VERBS[predicate].arity == 0:
            yield action_number(agent, predicate)
        elif kind == "action" and VERBS[predicate].arity == 1 and subject >= 0:
            yield action_number(subject, predicate)
            if self._is("HOLDS_RH", subject) or self._is("HOLDS_LH", subject):
                yield action_number(subject, "OPEN")
            yield from self._fetch(subject)
            yield action_number(subject, "TURNTO")
        elif kind == "relation" and subject == agent:
            verb = {"ON": "SIT", "FACING": "TURNTO"}.get(predicate, "WALK")
            yield from self._fetch(target) if "HOLDS" in predicate else self._do(verb, target)
        elif kind == "relation":
            yield from self._put(subject, predicate, target)

    def _put(self, thing: int, relation: str, target: int) -> Iterator[int]:
        hand = next((hand for hand in HANDS if self._is(hand, thing)), None)
        if hand is None:
            yield from self._fetch(thing)
        elif target == self._seen["agent"][0]:
            yield action_number(thing, "PUTON")
        else:
            yield action_number(target, "PUTIN" if relation == "INSIDE" else "PUTBACK", hand)
            yield from self._do("OPEN", target)

    def _fetch(self, thing: int) -> Iterator[int]:
        yield from self._do("GRAB", thing)
        container = self._seen["inside"][thing]
        if container >= 0 and self._seen["states"][container, STATES.index("CLOSED")]:
            yield action_number(container, "OPEN")
            yield action_number(container, "FIND")

    def _do(self, verb: str, node: int) -> Iterator[int]:
        yield action_number(node, verb)
        if not self._is("CLOSE", node):
            yield action_number(node, "WALK")
            yield action_number(self._seen["agent"][0], "STANDUP")
        elif self._last != action_number(node, "WALK") and verb not in ("GRAB", "SWITCHON"):
            yield action_number(node, "FIND")

    def _is(self, relation: str, node: int) -> bool:
        return bool(self._seen["relations"][node, RELATIONS.index(relation)])


class MemorylessAgent(HeuristicAgent):
    """Works on the part of the goal that it can see at present, and never looks for the rest."""

    def act(self, observation: dict[str, Any]) -> int:
        action = self._next_step(observation)
        return IDLE_ACTION if action is None else action


class BlindAgent(RandomAgent):
    """Ignores the goal. It walks to each thing in turn, and switches, opens or closes it."""

    _VERBS = ("SWITCHON", "SWITCHOFF", "OPEN", "CLOSE")
    _STATES: ClassVar = [STATES.index(state) for state in ("ON", "OFF", "OPEN", "CLOSED")]

    def reset(self, seed: int) -> None:
        self._row, self._has_walked = -1, False

    def act(self, observation: dict[str, Any]) -> int:
        if self._has_walked:
            self._has_walked = False
            actions = (action_number(self._row, verb) for verb in self._VERBS)
            return next((a for a in actions if observation["action_mask"][a]), IDLE_ACTION)
        rows = np.flatnonzero(observation["states"][:, self._STATES].any(axis=1)).tolist()
        if not rows:
            return IDLE_ACTION
        self._row, self._has_walked = next((row for row in rows if row > self._row), rows[0]), True
        return action_number(self._row, "WALK")
