"""A worker's part of a build: the files of one program, alone or in one scene."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.runtime._user_files import pack
from tiltyard.virtualhome._dataset import layout
from tiltyard.virtualhome._dataset.store import create_file
from tiltyard.virtualhome._execution import run_acts
from tiltyard.virtualhome._graph_writer import EncodedGraph
from tiltyard.virtualhome._preconditions import Fact, InferenceError, facts_from_json, infer_facts
from tiltyard.virtualhome._preparation import PreparedProgram, SceneEditor, prepare
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._dialects import default_dialect
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._program import Program, ProgramError, Ref, Step, parse_program
from tiltyard.worlds.household._resolver import repair
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import Act

Files = dict[str, Iterable[bytes]]  # by folder, in the order of writing


@dataclass(frozen=True, slots=True)
class BuildSettings:
    """What decides a program's files, besides its scene and the catalogue."""

    seed: int
    dialect: str | None  # None if the scenes differ, and each has its own
    clutter: bool
    repair: bool
    state_lists: bool


@dataclass(kw_only=True)
class BuildOutcome:
    """A program's result in a scene. `step` and `line` count in the program as it was given."""

    parses: bool = False
    executable: bool = False
    step: int | None = None
    line: int | None = None
    reason: str | None = None
    message: str | None = None
    rejected: str | None = None  # why inference gave no facts
    inserted: list[int] = field(default_factory=list)  # steps, counted in the repaired program


@dataclass(frozen=True, slots=True)
class BuildJob:
    program: layout.ProgramFile
    scene: str  # empty for the program's own files
    folders: Sequence[str]  # those that are to be filled
    scene_hash: str | None


@dataclass(frozen=True, slots=True)
class DatasetWorker:
    root: Path | None  # None where it cannot be reached: the files then go back with the results
    scenes: Mapping[str, Graph]
    catalogue: Catalogue
    settings: BuildSettings
    _loaded: dict[str, tuple[SceneEditor, EncodedGraph]] = field(default_factory=dict)

    def do(self, job: BuildJob) -> dict[str, Any]:
        """Return a result for the `DatasetStore`. A file that was not written is there, packed."""
        outcome = BuildOutcome()
        contents: Files = {}
        try:
            text = job.program.file.text()
            contents[layout.PROGRAMS] = [text.encode()]
            # Even a program with a verb that has no rule gets facts.
            facts = self._facts(job.program, outcome)
            if facts is not None:
                contents[layout.FACTS] = [json.dumps([fact.to_json() for fact in facts]).encode()]
            program = parse_program(text, job.program.file.path)
            outcome.parses = True
            if job.scene:
                contents |= self._execute(job, program, facts or [], outcome)
        except ProgramError as error:
            outcome.reason, outcome.message = error.kind, error.problems[0].message
            outcome.step, outcome.line = error.step, error.line
        except InputError as error:
            # Of the facts' file only the name is kept, so the record is the same in any folder.
            place = job.program.facts.path.name if job.program.facts and contents else None
            outcome.reason = "unreadable"
            outcome.message = str(replace(error.problems[0], path=place))
        files = {}
        for folder in filter(job.folders.__contains__, contents):
            name, chunks = layout.file_name(folder, job.program.name, job.scene), contents[folder]
            files[name] = create_file(self.root / name, chunks) if self.root else pack(chunks)
        hashes = {"program_hash": job.program.digest, "scene_hash": job.scene_hash}
        return hashes | {"outcome": vars(outcome), "files": files}

    def close(self) -> None:
        self._loaded.clear()

    def _facts(self, source: layout.ProgramFile, outcome: BuildOutcome) -> list[Fact] | None:
        if source.facts:
            return facts_from_json(source.facts.json(), source.facts.path)
        program = parse_program(source.file.text(), source.file.path, any_verb=True)
        try:
            # A program has one file of facts, which without a common dialect are VirtualHome's.
            return infer_facts(program, self.catalogue, self.settings.dialect or "v1")
        except InferenceError as error:
            outcome.rejected = str(error)
            return None

    def _execute(
        self, job: BuildJob, program: Program, facts: list[Fact], outcome: BuildOutcome
    ) -> Files:
        settings = self.settings
        dialect = settings.dialect or default_dialect(self.scenes[job.scene])
        if job.scene not in self._loaded:
            editor = SceneEditor(self.scenes[job.scene], self.catalogue)
            self._loaded[job.scene] = editor, EncodedGraph(editor.graph)
        editor, encoded_scene = self._loaded[job.scene]
        seed = derive_seed(settings.seed, job.program.name, job.scene)
        prepared = prepare(editor, program, facts, seed, clutter=settings.clutter, dialect=dialect)
        scene = SceneState(prepared.graph, dialect, program.agent)
        plan = [(act, False) for act in prepared.acts]  # with whether it was inserted
        if settings.repair and scene.run(prepared.acts):
            scene.undo()
            plan = repair(scene, prepared.acts)
        execution = run_acts(scene, [act for act, _ in plan])
        if execution.failure:
            outcome.reason, step, outcome.message = execution.failure
            outcome.step = sum(not is_inserted for _, is_inserted in plan[:step])
            outcome.line = program.steps[outcome.step - 1].line
            return {}
        outcome.executable = True
        outcome.inserted = [n for n, (_, is_inserted) in enumerate(plan, 1) if is_inserted]
        start, changes = encoded_scene.encode(prepared.graph), execution.changes()
        return {
            layout.GRAPHS: start.pair_chunks(changes),
            layout.STATE_LISTS: start.state_list_chunks(changes),
            # Last, so that a program in this folder always has its graphs.
            layout.BOUND: [_bound_text(program, prepared, plan).encode()],
        }


def _bound_text(program: Program, prepared: PreparedProgram, plan: list[tuple[Act, bool]]) -> str:
    """Give inserted steps the program's labels, and the next free one where it has none."""
    refs = {ref.node_id: ref for step in prepared.steps for ref in step.refs}

    def ref_of(node: int) -> Ref:
        if node not in refs:
            name = prepared.graph.nodes[node].class_name
            labels = (ref.number for ref in refs.values() if ref.name == name)
            refs[node] = Ref(name, max(labels, default=0) + 1, node)
        return refs[node]

    lines, originals = [program.title, program.description, "", ""], iter(prepared.steps)
    agent = f"<char{program.agent}> " if program.agent else ""
    for act, is_inserted in plan:
        step = Step(act.verb, tuple(map(ref_of, act.ids))) if is_inserted else next(originals)
        lines.append(f"{agent}{step}{layout.INSERTED_MARK * is_inserted}")
    return "".join(f"{line}\n" for line in lines)
