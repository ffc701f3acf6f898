"""Binding a program to a scene's nodes, and running it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, Problem
from tiltyard.virtualhome._dataset.inference import Rejected, infer_facts
from tiltyard.virtualhome._dataset.preparation import prepare
from tiltyard.worlds.household._apartments import load_scene
from tiltyard.worlds.household._binding import bind_by_search, bind_ids
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._explain import explain
from tiltyard.worlds.household._goal_reader import read_goal
from tiltyard.worlds.household._graph import Change, Graph
from tiltyard.worlds.household._program import Program, ProgramError
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._verbs import Act

OUT_OF_BUDGET = "budget"
MAX_USUAL_LABEL = 9  # the crowd's programs go up to 5
SPARE_ID_GAP = 100_000  # so that a wrong id in a goal does not hit a spare node


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    catalogue: Catalogue
    dialect: str = "v1"
    is_dialect_given: bool = False  # so it holds even for a plan whose task has its own
    bind: str | None = None  # ids, search or prepare; None to tell from each program's numbers
    seed: int = 0
    budget: int | None = None


class Fault(NamedTuple):
    """Why a plan is not known to be executable."""

    reason: str
    step: int | None  # from 1
    message: str


@dataclass(frozen=True, slots=True)
class Trial:
    """A program's run. It holds until the next trial on the same scene."""

    simulation: Simulation  # stands after the last step that succeeded
    fault: Fault | None = None
    failed: Act | None = None  # the step at fault, if it was bound

    def changes(self) -> list[Change]:
        """Return what each successful step changed."""
        simulation, changes = self.simulation, []
        acts = list(simulation.history)
        simulation.undo()
        for mark, act in enumerate(acts):
            simulation.step(act)
            changes.append(simulation.change(mark))
        return changes


class Scene:
    """A graph that is loaded once and serves many programs."""

    def __init__(self, source: str | Path | Graph, settings: Settings) -> None:
        self.graph = source if isinstance(source, Graph) else load_scene(source)
        self._settings = settings
        self._simulation = lru_cache(2)(
            lambda agent: Simulation(self.graph, settings.dialect, agent)
        )

    def binding_for(self, program: Program) -> str:
        settings = self._settings
        uses_ids = settings.bind is None and _uses_ids(program, self.graph, settings.catalogue)
        return settings.bind or ("ids" if uses_ids else "search")

    def _at_start(self, agent: int = 0) -> Simulation:
        simulation = self._simulation(agent)
        simulation.undo()
        return simulation

    def start_for(self, goal: Any) -> Graph:
        """Return the graph in which to read the goal of a plan that could not be started."""
        is_prepared = self._settings.bind == "prepare"
        return (
            _with_goal_objects(self.graph, goal, self._settings.catalogue)
            if is_prepared
            else self.graph
        )

    def run(self, program: Program, goal: Any = None) -> Trial:
        """Raise a ProgramError if a step names what the scene cannot supply."""
        if program.agent >= len(self.graph.characters()):
            message = f"the scene has no <char{program.agent}>. Use <char0>, or add a character."
            problem = Problem(message, program.path, program.steps[0].line)
            raise ProgramError(problem, kind="unknown_node", step=1)
        match self.binding_for(program):
            case "ids":
                acts = bind_ids(program, self.graph, self._settings.catalogue)
                return _run(self._at_start(program.agent), acts)
            case "search":
                return self._search(program, goal)
            case _:
                return self._prepare(program, goal)

    def _search(self, program: Program, goal_data: Any) -> Trial:
        settings = self._settings
        simulation = self._at_start(program.agent)
        goal = None
        if goal_data is not None:
            with suppress(InputError):  # the scorer reports a faulty goal
                goal = read_goal(goal_data, self.graph, settings.catalogue)
        binding = bind_by_search(program, simulation, settings.catalogue, settings.budget, goal)
        trial = _run(self._at_start(program.agent), list(binding.acts))
        if binding.kind == "unknown":
            message = (
                "the search for a binding ran out of budget, which is not a no. Raise --budget."
            )
            return replace(trial, fault=Fault(OUT_OF_BUDGET, None, message))
        if binding.failure and not trial.fault:
            step, reason = binding.failure
            names = " or ".join(dict.fromkeys(ref.name for ref in program.steps[step - 1].refs))
            message = f"the scene has no further {names}: use fewer labels, or --bind prepare"
            return replace(trial, fault=Fault(reason, step, message))
        return trial

    def _prepare(self, program: Program, goal: Any) -> Trial:
        settings = self._settings
        try:
            facts = infer_facts(program, settings.catalogue)
        except Rejected:
            facts = []
        # No clutter: it is random, and may fill a seat or stand between the plan and its verdict.
        prepared = prepare(
            self.graph,
            program,
            facts,
            settings.catalogue,
            settings.seed,
            clutter=False,
            dialect=settings.dialect,
        )
        graph = _with_goal_objects(prepared.graph, goal, settings.catalogue)
        return _run(Simulation(graph, settings.dialect), prepared.acts)


def _run(simulation: Simulation, acts: list[Act]) -> Trial:
    failure = simulation.run(acts)
    if failure is None:
        return Trial(simulation)
    act = acts[failure.step - 1]
    fault = Fault(failure.reason, failure.step, explain(simulation, act, failure.reason))
    return Trial(simulation, fault, act)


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
    return Graph(
        graph.nodes | added, graph.edges | {(n, "INSIDE", r) for n in added for r in rooms}
    )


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
