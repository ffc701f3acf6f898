"""Binding a program's objects to a scene's nodes, and running it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.virtualhome._execution import Execution, PlanFailure, run_acts
from tiltyard.virtualhome._preconditions import InferenceError, infer_facts
from tiltyard.virtualhome._preparation import PreparedProgram, SceneEditor, prepare
from tiltyard.worlds.household._binding import bind_by_search, bind_ids
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._dialects import default_dialect
from tiltyard.worlds.household._goal import read_goal
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._program import Program, ProgramError, Ref
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import Act

MAX_USUAL_LABEL = 9  # the crowd's programs go up to 5
SPARE_ID_GAP = 100_000  # so that a wrong id in a goal does not hit a spare node


@dataclass(frozen=True, slots=True)
class BindingSettings:
    catalogue: Catalogue
    bind: str | None  # ids, search or prepare; None to tell from each program's numbers
    seed: int
    budget: int | None


class ProgramRunner:
    """Runs many programs on one scene, which is loaded once."""

    def __init__(self, graph: Graph, dialect: str | None, settings: BindingSettings) -> None:
        self.graph, self._settings = graph, settings
        self.dialect = dialect or default_dialect(graph)
        self._catalogue = settings.catalogue
        self._scene = lru_cache(2)(lambda agent: SceneState(graph, self.dialect, agent))

    @cached_property
    def strict(self) -> "ProgramRunner":
        """The same scene under the rules that decide whether a plan is sensible."""
        return ProgramRunner(self.graph, "strict", self._settings)

    def binding_for(self, program: Program) -> str:
        bind = self._settings.bind
        if program.has_bare_names and bind != "prepare":
            return "search"
        return bind or ("ids" if _uses_ids(program, self.graph, self._catalogue) else "search")

    def run(self, program: Program, bind: str, goal: Any = None) -> Execution:
        """Raise a ProgramError if a step names what the scene cannot supply."""
        if program.agent >= len(self.graph.characters()):
            message = f"the scene has no <char{program.agent}>. Use <char0>, or add a character."
            problem = Problem(message, program.path, program.steps[0].line)
            raise ProgramError(problem, kind="unknown_node", step=1)
        if bind == "search":
            return self._search(program, self._scene(program.agent), goal, self._ids(program))
        if bind == "ids":
            acts = bind_ids(program, self.graph, self._catalogue)
            return run_acts(self._scene(program.agent), acts)
        prepared = self._prepare(program)
        graph = _with_goal_objects(prepared.graph, goal, self._catalogue)
        scene = SceneState(graph, self.dialect, program.agent)
        if any(step.unless for step in program.steps):
            return self._search(program, scene, None, _nodes_by_ref(program, prepared.acts))
        return run_acts(scene, prepared.acts)

    def start(self, goal: Any, program: Program | None = None) -> Graph:
        """Return the graph that `run` starts from, also for a plan that it cannot start."""
        if self._settings.bind != "prepare":
            return self.graph
        graph = self.graph
        with suppress(ProgramError):
            graph = self._prepare(program).graph if program else graph
        return _with_goal_objects(graph, goal, self._catalogue)

    def _ids(self, program: Program) -> dict[Ref, int]:
        """Return the nodes of the objects that have ids in a program whose others have none."""
        if not program.has_bare_names:
            return {}
        steps = (
            replace(step, refs=tuple(ref for ref in step.refs if ref.node_id is not None))
            for step in program.steps
        )
        with_ids = replace(program, steps=tuple(steps))
        return _nodes_by_ref(with_ids, bind_ids(with_ids, self.graph, self._catalogue))

    def _search(
        self, program: Program, scene: SceneState, goal_data: Any, given: dict[Ref, int]
    ) -> Execution:
        goal, budget = None, self._settings.budget
        scene.undo()
        if goal_data is not None:
            with suppress(InputError):  # the scorer reports a faulty goal
                goal = read_goal(goal_data, self.graph, self._catalogue)
        binding = bind_by_search(program, scene, self._catalogue, budget, goal, given)
        execution = run_acts(scene, binding.acts)
        if binding.kind == "unknown":
            cause = "the search for a binding ran out of budget, which is not a no."
            failure = PlanFailure("budget", None, f"{cause} Raise --budget.")
            return replace(execution, failure=failure)
        if binding.failure and not execution.failure:
            step, reason = binding.failure
            names = " or ".join(dict.fromkeys(ref.name for ref in program.steps[step - 1].refs))
            message = f"the scene has no further {names}: use fewer labels, or --bind prepare"
            execution = replace(execution, failure=PlanFailure(reason, scene.mark() + 1, message))
        if binding.failure:
            return replace(execution, skipped=binding.failure.step - scene.mark() - 1)
        return execution

    @cached_property
    def _editor(self) -> SceneEditor:
        return SceneEditor(self.graph, self._catalogue)

    def _prepare(self, program: Program) -> PreparedProgram:
        facts, steps = [], tuple(step for step in program.steps if not step.unless)
        with suppress(InferenceError):
            facts = infer_facts(replace(program, steps=steps), self._catalogue, self.dialect)
        # No clutter: it is random, and may fill a seat or stand between the plan and its verdict.
        return prepare(self._editor, program, facts, self._settings.seed, clutter=False)


def _nodes_by_ref(program: Program, acts: Sequence[Act]) -> dict[Ref, int]:
    pairs = zip(program.steps, acts, strict=True)
    return {ref: node for step, act in pairs for ref, node in zip(step.refs, act.ids, strict=True)}


def _with_goal_objects(graph: Graph, goal: Any, catalogue: Catalogue) -> Graph:
    """Add the classes that only the goal names, so that a plan which forgets one just misses it."""
    if goal is None:
        return graph
    present = {catalogue.canonical(node.class_name) for node in graph.nodes.values()}
    absent = (name for name in catalogue.properties if catalogue.canonical(name) not in present)
    spare = {
        n: catalogue.new_node(n, name)
        for n, name in enumerate(absent, max(graph.nodes) + SPARE_ID_GAP)
    }
    try:
        named = read_goal(goal, Graph(graph.nodes | spare, graph.edges), catalogue).nodes()
    except InputError:
        return graph  # whoever judges the goal says why
    added = {node: spare[node] for node in named if node in spare}
    rooms = [node.id for node in graph.nodes.values() if node.is_room][:1]
    edges = {(node, "INSIDE", room) for node in added for room in rooms}
    return Graph(graph.nodes | added, graph.edges | edges)


def _uses_ids(program: Program, graph: Graph, catalogue: Catalogue) -> bool:
    """Let the objects vote, so that a wrong id is reported and not hidden by a search.

    The label 1 is often a node's id too, so a match there says nothing.
    """
    ids = labels = 0
    for ref in {ref for step in program.steps for ref in step.refs}:
        if ref.node_id is not None:
            return True
        node = graph.nodes.get(ref.number)
        if node and catalogue.is_same(ref.name, node.class_name):
            ids += ref.number != 1
        elif ref.number > MAX_USUAL_LABEL:
            ids += 1
        else:
            labels += 1
    return ids >= labels
