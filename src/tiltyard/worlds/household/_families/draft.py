"""A task in the making: its goal, its instruction, and the steps that are sure to be enough."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tiltyard.core._family import StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.household._families.apartment import ROOMS, Apartment, pieces
from tiltyard.worlds.household._families.wording import instruction
from tiltyard.worlds.household._goal import Goal, GoalCondition, Sentence
from tiltyard.worlds.household._task import generated_task
from tiltyard.worlds.household._terms import AGENT_CLASS, Hiding

PUT_DOWN_STEPS = 2  # to a table, and onto it


class Draft:
    """Counts the steps of a plan that meets one condition at a time, and walks before each.

    Args:
        values: A family's parameters, among them `rooms`, `closed_doors` and `spare_steps`.
        rooms: Rooms that the apartment must have, even if that makes more than `values` say.
    """

    def __init__(
        self, values: Mapping[str, Any], rng: StableRandom, rooms: Sequence[str] = ()
    ) -> None:
        self.rng, self._values = rng, values
        names = list(dict.fromkeys([*rooms, *rng.shuffled(ROOMS)]))
        self.home = Apartment(rng, rng.shuffled(names[: max(values["rooms"], len(set(rooms)))]))
        self.steps = 0
        self.clauses: list[str] = []  # of the instruction
        self._goal: list[Sentence] = []
        self._visited: list[str] = []  # furniture

    def say(self, *wordings: str) -> None:
        """Add a clause to the instruction, in one of these wordings."""
        self.clauses.append(self.rng.choice(wordings))

    def require(self, subject: str, predicate: str, target: str = "") -> None:
        """Add a condition, and the step that meets it."""
        self._goal.append(Sentence(subject, (predicate,), target, is_action=predicate == "CUT"))
        self.steps += 1

    def walk_to(self, place: str) -> None:
        self.home.furnish(place)
        self._visited.append(place)
        self.steps += 1

    def reach_into(self, place: str) -> None:
        """Walk to a piece of furniture, and open it if that is still to be done."""
        self.steps += place not in self._visited and self.home.is_closed(place)
        self.walk_to(place)

    def take(self, thing: str, place: str) -> None:
        """Add a thing, and the steps that get it. The first may start in a hand."""
        if self._values.get("starts_in_hand") and not self.home.places:
            self.home.put(thing, AGENT_CLASS)
            self.steps += 2 * PUT_DOWN_STEPS  # it may have to be put down, and fetched again
            return
        self.home.put(thing, place)
        self.reach_into(place)
        self.steps += 1

    def deliver(self, thing: str, place: str) -> None:
        self.reach_into(place)
        self.require(thing, pieces()[place].relation, place)

    def close_doors(self) -> int:
        """Close doors, first those on the plan's way. Return how many are on it."""
        home, shuffled = self.home, self.rng.shuffled
        ways = (home.way_to(pieces()[place].room) for place in self._visited)
        passed = dict.fromkeys(room for way in ways for room in way)
        doors = [*shuffled(passed), *(room for room in home.doors if room not in passed)]
        home.closed_doors = doors[: self._values["closed_doors"]]
        count = min(len(passed), len(home.closed_doors))
        self.steps += 2 * count
        return count

    def task(
        self, openings: Sequence[str], *, hides: bool = False, left_out: Collection[str] = ()
    ) -> Task:
        """Add clutter, but not the furniture that is `left_out`, and return the task."""
        self.home.add_clutter(left_out)
        graph, ids = self.home.graph()
        conditions = (
            GoalCondition(
                kind="action" if each.is_action else "relation" if each.target else "state",
                text=str(each),
                predicates=each.predicates,
                subjects=(ids[each.subject],),
                targets=(ids[each.target],) if each.target else (),
            )
            for each in self._goal
        )
        title = instruction(self.rng, self.clauses, self.rng.choice(openings))
        max_steps = self.steps + self._values["spare_steps"]
        return generated_task(
            graph, Goal(tuple(conditions)), title, max_steps, Hiding(hides, hides)
        )
