"""One prepared program, run on its scene and repaired if need be."""

from collections.abc import Sequence
from dataclasses import dataclass

from tiltyard.core._errors import Problem
from tiltyard.virtualhome._dataset.preparation import Prepared
from tiltyard.worlds.household._explain import explain
from tiltyard.worlds.household._graph import Change, Graph
from tiltyard.worlds.household._program import Program, ProgramError, Ref, Step
from tiltyard.worlds.household._remedies import repair
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._verbs import Act

# VirtualHome's parser ignores text after a step, and a line still is a step.
INSERTED_MARK = "  # inserted"


@dataclass(frozen=True, slots=True)
class Trial:
    """The steps that ran, each with its change."""

    steps: list[Step]
    changes: list[Change]
    inserted: list[int]  # the numbers, from 1, of the steps that repair added

    def text(self, program: Program) -> str:
        """Return the file for `executable_programs`."""
        inserted = set(self.inserted)
        lines = [program.title, program.description, "", ""]
        agent = f"<char{program.agent}> " if program.agent else ""
        for number, step in enumerate(self.steps, 1):
            lines.append(f"{agent}{step}{INSERTED_MARK if number in inserted else ''}")
        return "".join(f"{line}\n" for line in lines)


def run_prepared(
    prepared: Prepared, program: Program, dialect: str, *, may_repair: bool = False
) -> Trial:
    """Run every step, or raise a ProgramError whose kind is the reason code."""
    simulation = Simulation(prepared.graph, dialect, program.agent)
    plan = [(act, False) for act in prepared.acts]
    if may_repair and simulation.run(prepared.acts):
        simulation.undo()
        plan = repair(simulation, prepared.acts)
    simulation.undo()
    changes, number = [], 0
    for act, is_inserted in plan:
        number += not is_inserted
        mark = simulation.mark()
        if reason := simulation.step(act):
            line = program.steps[number - 1].line
            problem = Problem(explain(simulation, act, reason), program.path, line)
            raise ProgramError(problem, kind=reason, step=number)
        changes.append(simulation.change(mark))
    inserted = [number for number, (_, is_inserted) in enumerate(plan, 1) if is_inserted]
    return Trial(_spelt(plan, prepared.steps, prepared.graph), changes, inserted)


def _spelt(plan: Sequence[tuple[Act, bool]], own: Sequence[Step], graph: Graph) -> list[Step]:
    """Give inserted steps the program's labels, and the next free one where it has none."""
    refs = {ref.node_id: ref for step in own for ref in step.refs}

    def ref_of(node: int) -> Ref:
        if node not in refs:
            name = graph.nodes[node].class_name
            labels = (ref.number for ref in refs.values() if ref.name == name)
            refs[node] = Ref(name, max(labels, default=0) + 1, node)
        return refs[node]

    originals = iter(own)
    return [
        Step(act.verb, tuple(map(ref_of, act.ids))) if is_inserted else next(originals)
        for act, is_inserted in plan
    ]
