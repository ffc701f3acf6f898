"""From the objects that a program names to the nodes of a scene."""

from collections.abc import Iterator, Mapping
from itertools import groupby, product
from typing import NamedTuple

from tiltyard.core._errors import Problem
from tiltyard.core._task import VerdictKind
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._clauses import Test
from tiltyard.worlds.household._goal import Goal, candidates, no_such_class
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._program import Assertion, Program, ProgramError, Ref
from tiltyard.worlds.household._scene import Failure, SceneState
from tiltyard.worlds.household._terms import AGENT_CLASS
from tiltyard.worlds.household._verbs import SEEING_VERBS, VERBS, Act

DEFAULT_BUDGET = 200_000  # steps tried
GOAL_BUDGET = 5_000  # more, once a binding runs but misses the goal
MAX_LISTED = 8


class Binding(NamedTuple):
    """`acts` is the solution, or else the attempt that got furthest, up to its failing step."""

    kind: VerdictKind
    acts: list[Act]
    failure: Failure | None  # its step counts the program's, also those that were skipped


def bind_ids(
    program: Program, graph: Graph, catalogue: Catalogue, *, is_partial: bool = False
) -> list[Act]:
    """Take each number as a node's id, and check that the node is what the step calls it.

    A partial graph has only the nodes in sight.
    """
    acts, faults = [], []
    whole = "what is in sight" if is_partial else "the scene"
    for number, step in enumerate(program.steps, 1):
        ids = tuple(ref.number if ref.node_id is None else ref.node_id for ref in step.refs)
        acts.append(Act(step.verb, ids))
        for ref, node_id in zip(step.refs, ids, strict=True):
            node = graph.nodes.get(node_id)
            if node and catalogue.is_same(ref.name, node.class_name):
                continue
            kind, cause = "unknown_node", f"{whole} has no node {node_id}."
            if node:
                kind = "class_mismatch"
                cause = f"node {node_id} is a {node.class_name}, not a {ref.name}."
            message = f"{cause} {_offer(ref.name, graph, catalogue)}"
            faults.append((kind, number, Problem(message, program.path, step.line)))
        if len(faults) >= MAX_LISTED:
            break
    if faults:
        raise ProgramError(*(fault[2] for fault in faults), kind=faults[0][0], step=faults[0][1])
    return acts


def _offer(name: str, graph: Graph, catalogue: Catalogue) -> str:
    if ids := candidates(name, graph, catalogue):
        return f"Did you mean {' or '.join(str(graph.nodes[n]) for n in ids[:MAX_LISTED])}?"
    return f"It {no_such_class(name, graph)}"


def bind_by_search(
    program: Program,
    scene: SceneState,
    catalogue: Catalogue,
    budget: int | None = None,
    goal: Goal | None = None,
    given: Mapping[Ref, int] | None = None,
) -> Binding:
    """Look for distinct nodes with which a labelled program runs. The scene is left as it was.

    Given a goal, it looks a little further for a binding that also meets that. An object with no
    node at all raises a ProgramError. `given` has the objects whose nodes are known.
    """
    given = given or {}
    options = {ref: [node] for ref, node in given.items()}
    for number, step in enumerate(program.steps, 1):
        for ref in step.refs:
            if ref not in options:
                options[ref] = candidates(ref.name, scene.start, catalogue)
            if not options[ref]:
                message = f"the scene {no_such_class(ref.name, scene.start)}"
                problem = Problem(message, program.path, step.line)
                raise ProgramError(problem, kind="unknown_class", step=number)
    start = scene.mark()
    try:
        search = _Search(program, scene, catalogue, options, given)
        return search.run(budget or DEFAULT_BUDGET, goal)
    finally:
        scene.undo(start)


class _Search:
    """Depth first, binding each object at its first mention, in the order of its candidates."""

    def __init__(
        self,
        program: Program,
        scene: SceneState,
        catalogue: Catalogue,
        options: dict[Ref, list[int]],
        given: Mapping[Ref, int],
    ) -> None:
        self._steps, self._scene, self._options = program.steps, scene, options
        self._catalogue, self._given = catalogue, given
        self._objects = list(dict.fromkeys(ref for step in self._steps for ref in step.refs))
        first = {ref: n for n, step in reversed([*enumerate(self._steps)]) for ref in step.refs}
        # With k objects bound, the steps before `_reach[k]` can be taken.
        self._reach = [*(first[ref] for ref in self._objects), len(self._steps)]
        self._bound: dict[Ref, int] = {}
        self._start = scene.mark()
        self._marks = [self._start] * (len(self._reach) + 1)  # where each stretch of steps starts
        self._has_held: dict[Assertion, bool] = {}
        self._cost = 0
        self._best = Binding("impossible", [], Failure(0, "unbound"))

    def run(self, budget: int, goal: Goal | None) -> Binding:
        infeasible = self._first_infeasible_step()
        for has_run in self._attempts():
            if has_run:
                found = Binding("solvable", self._scene.history[self._start :], None)
                if goal is None or goal.is_met(self._scene):
                    return found
                if self._best.failure:
                    self._best, budget = found, self._cost + GOAL_BUDGET
            failure = self._best.failure
            if failure and failure.step == infeasible:
                break
            if self._cost > budget:
                is_open = failure and not infeasible
                return Binding("unknown", self._best.acts, failure) if is_open else self._best
        return self._best

    def _attempts(self) -> Iterator[bool]:
        """Yield after each attempt whether it ran to the last step."""
        choices: list[Iterator[int]] = []
        while True:
            has_run = self._advance()
            if has_run and len(choices) < len(self._objects):
                choices.append(self._free_nodes(self._objects[len(choices)]))
            else:
                yield has_run
            while choices:
                ref = self._objects[len(choices) - 1]
                self._bound.pop(ref, None)
                if (node := next(choices[-1], None)) is not None:
                    self._bound[ref] = node
                    break
                choices.pop()
            else:
                return

    def _free_nodes(self, ref: Ref) -> Iterator[int]:
        taken = set() if ref in self._given else set(self._bound.values())
        free = [node for node in self._options[ref] if node not in taken]
        if not free:
            done = self._reach[len(self._bound)]
            self._note([], Failure(done + 1, "too_few_objects"))
        return iter(free)

    def _advance(self) -> bool:
        """Take the steps that the newest binding allows."""
        count = len(self._bound)
        begin = self._reach[count - 1] if count else 0
        self._scene.undo(self._marks[count])
        steps, node_of = self._steps[begin : self._reach[count]], self._bound.__getitem__
        self._cost += max(len(steps), 1)
        for assertion, group in groupby(steps, lambda step: step.unless):
            acts = [Act(step.verb, tuple(map(node_of, step.refs))) for step in group]
            # An assertion is checked once, before the first of its recovery steps.
            if assertion and (begin == 0 or self._steps[begin - 1].unless is not assertion):
                self._has_held[assertion] = self._holds(assertion)
            is_skipped = assertion is not None and self._has_held[assertion]
            if not is_skipped and (failure := self._scene.run(acts)):
                self._note([acts[failure.step - 1]], Failure(begin + failure.step, failure.reason))
                return False
            begin += len(acts)
        self._marks[count + 1] = self._scene.mark()
        return True

    def _holds(self, assertion: Assertion) -> bool:
        scene, predicate = self._scene, assertion.predicate
        if predicate is None:
            return False
        subjects = self._nodes(assertion.subject)
        if assertion.target is None:
            holds = any(scene.is_in_state(node, predicate) for node in subjects)
        elif predicate == "CLOSE":
            holds = any(map(self._is_at, self._nodes(assertion.target)))
        else:
            pairs = product(subjects, self._nodes(assertion.target))
            holds = any(scene.is_related(node, predicate, target) for node, target in pairs)
        return holds != assertion.is_negated

    def _is_at(self, node: int) -> bool:
        """Tell whether the character is CLOSE to a node, and needs no Find to use it."""
        scene = self._scene
        is_found = scene.dialect != "v1" or any(node in act.ids for act in scene.history)
        return is_found and scene.is_related(scene.agent, "CLOSE", node) and scene.is_near(node)

    def _nodes(self, ref: Ref) -> list[int]:
        """Return the bound nodes of a name, or else all that it may stand for."""
        if ref.name == AGENT_CLASS:
            return [self._scene.agent]
        bound = [node for other, node in self._bound.items() if other.name == ref.name]
        return bound or candidates(ref.name, self._scene.start, self._catalogue)

    def _note(self, failing: list[Act], failure: Failure) -> None:
        if self._best.failure and failure.step > self._best.failure.step:
            acts = self._scene.history[self._start :] + failing
            self._best = Binding("impossible", acts, failure)

    def _first_infeasible_step(self) -> int | None:
        """Return a step that fails under every binding, which spares trying them all."""
        scene, dialect = self._scene, self._scene.dialect
        is_fresh = not scene.history and not scene.held()
        suitable = dict(self._options)
        done: dict[Test, set[Ref]] = {Test.SEEN: set(), Test.HELD: set()}
        for number, step in enumerate(self._steps, 1):
            verb = VERBS[step.verb]
            for subject, ref in enumerate(() if step.unless else step.refs):
                nodes = (scene.start.nodes[node] for node in suitable[ref])
                suitable[ref] = [node.id for node in nodes if verb.suits(node, subject, dialect)]
                if not suitable[ref]:
                    return number
            for condition in verb.conditions_in(dialect) if is_fresh and not step.unless else ():
                refs = done.get(condition.test)
                if refs is not None and step.refs[condition.subject] not in refs:
                    return number
            if step.verb in (*SEEING_VERBS, "GRAB"):
                done[Test.HELD if step.verb == "GRAB" else Test.SEEN].update(step.refs)
        return None
